package embedded

import (
	"fmt"
	"log/slog"
)

// logger passes the server's warnings and errors to the user.
type logger struct {
	to *slog.Logger
	// fatal gets the reason why the server could not start, which it only ever logs.
	fatal chan<- string
}

func (l *logger) Warnf(format string, args ...any) {
	l.to.Warn("NATS: " + fmt.Sprintf(format, args...))
}
func (l *logger) Errorf(format string, args ...any) {
	l.to.Error("NATS: " + fmt.Sprintf(format, args...))
}

func (l *logger) Fatalf(format string, args ...any) {
	l.Errorf(format, args...)
	select {
	case l.fatal <- fmt.Sprintf(format, args...):
	default:
	}
}

func (*logger) Noticef(string, ...any) {}
func (*logger) Debugf(string, ...any)  {}
func (*logger) Tracef(string, ...any)  {}
