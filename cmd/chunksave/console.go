package main

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/chunkstream/chunkstream/streaming/store"
)

// console is where a command writes: results to stdout, and progress to stderr.
type console struct {
	mu             sync.Mutex // for the logger, which other goroutines use
	stdout, stderr io.Writer
	terminal       bool          // progress rewrites one line
	interval       time.Duration // before the first report of progress, and between two
	shown          int           // the width of the progress line on the terminal
}

func newConsole(stdout io.Writer, stderr *os.File) *console {
	c := &console{stdout: stdout, stderr: stderr, interval: 2 * time.Second}
	if info, err := stderr.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
		c.terminal, c.interval = true, 200*time.Millisecond
	}
	return c
}

func (c *console) printf(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endProgress()
	fmt.Fprintf(c.stdout, format, args...)
}

// logger writes to stderr what NATS and the cluster have to say. Any goroutine may use it.
func (c *console) logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(logWriter{c}, nil))
}

type logWriter struct{ *console }

func (w logWriter) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.endProgress()
	return w.stderr.Write(line)
}

// progress reports on one job, such as "copying". A quick job prints nothing.
func (c *console) progress(job string) store.Progress {
	last := time.Now()
	return func(done, total int) {
		if total <= 0 || time.Since(last) < c.interval {
			return
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		last = time.Now()
		line := fmt.Sprintf("%s: %d%%", job, 100*int64(done)/int64(total))
		if !c.terminal {
			fmt.Fprintln(c.stderr, line)
			return
		}
		c.shown = max(c.shown, len(line))
		fmt.Fprintf(c.stderr, "\r%-*s", c.shown, line)
	}
}

// endProgress wipes the progress line off the terminal.
func (c *console) endProgress() {
	if c.shown > 0 {
		fmt.Fprintf(c.stderr, "\r%*s\r", c.shown, "")
		c.shown = 0
	}
}

// count returns such as "1 chunk" or "12,000 chunks".
func count(n int, noun string) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	if n != 1 {
		noun += "s"
	}
	return digits + " " + noun
}

// size returns such as "512 B" or "1.5 MiB".
func size(bytes int64) string {
	value, unit := float64(bytes), -1
	const units = "KMGT"
	for ; value >= 1024 && unit+1 < len(units); unit++ {
		value /= 1024
	}
	if unit < 0 {
		return fmt.Sprintf("%d B", bytes)
	}
	return fmt.Sprintf("%.1f %ciB", value, units[unit])
}

// fileSize returns the size of a file, for a message.
func fileSize(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return "unknown size"
	}
	return size(info.Size())
}
