// Package guard turns a panic in a user's code into an error.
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

// OneLine returns an error's message in one line, without a panic's stack.
func OneLine(err error) string {
	text, _, _ := strings.Cut(err.Error(), stackMark)
	return strings.Join(strings.Fields(text), " ")
}
