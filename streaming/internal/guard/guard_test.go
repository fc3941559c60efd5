package guard

import (
	"errors"
	"io"
	"strings"
	"testing"
)

func caught(value any) (err error) {
	defer Catch(&err)
	if value != nil {
		panic(value)
	}
	return io.EOF
}

func TestAPanicKeepsItsCauseAndItsStackButOneLineDropsTheStack(t *testing.T) {
	if err := caught(nil); !errors.Is(err, io.EOF) {
		t.Errorf("with no panic the error became %v", err)
	}
	if err := caught(io.ErrClosedPipe); !errors.Is(err, io.ErrClosedPipe) || !strings.Contains(err.Error(), "guard.caught") {
		t.Errorf("the cause or the stack is missing from %v", err)
	}
	if got := OneLine(caught("two\nlines")); got != "panic: two lines" {
		t.Errorf("got %q", got)
	}
}
