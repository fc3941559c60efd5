// Package guard turns a panic or a [runtime.Goexit] in a user's code into an error.
package guard

import (
	"fmt"
	"runtime/debug"
	"strings"
)

const stackMark = "\n\ngoroutine "

// Catch stores a panic in *err, and must be deferred. The message ends with the stack.
func Catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case error:
		*err = fmt.Errorf("panic: %w\n\n%s", r, debug.Stack())
	default:
		*err = fmt.Errorf("panic: %v\n\n%s", r, debug.Stack())
	}
}

// Exited returns the error for a goroutine that is ending without having returned,
// as after t.Fatal in a test's fake. Call it from a deferred function, for the stack.
func Exited() error {
	return fmt.Errorf("runtime.Goexit was called\n\n%s", debug.Stack())
}

// Apart calls f on a goroutine of its own and waits for it. So the caller gets
// an error and goes on, even if f panics or ends its goroutine.
func Apart(f func() error) error {
	result := make(chan error)
	go func() {
		var err error
		returned := false
		defer func() {
			if !returned && err == nil {
				err = Exited()
			}
			result <- err
		}()
		defer Catch(&err)
		err, returned = f(), true
	}()
	return <-result
}

// OneLine returns an error's message in one line, without a panic's stack.
func OneLine(err error) string {
	text, _, _ := strings.Cut(err.Error(), stackMark)
	return strings.Join(strings.Fields(text), " ")
}
