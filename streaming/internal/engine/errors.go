package engine

import (
	"errors"
	"fmt"
)

// Package streaming exports these, and describes them.
var (
	ErrInvalid     = errors.New("invalid argument")
	ErrLimit       = errors.New("limit exceeded")
	ErrNotResident = errors.New("chunk is not resident")
	ErrCorrupt     = errors.New("corrupt record")
	ErrRefused     = errors.New("the store refuses the record")
	ErrStale       = errors.New("chunk is out of date")
	ErrNotReady    = errors.New("chunk is not ready yet")
	ErrClosed      = errors.New("streamer is closed")
)

// Reentry returns the error for a call that a callback must not make.
func Reentry(call, inside string) error {
	return fmt.Errorf("%w: %s was called from a callback inside %s; call it after that returns", ErrInvalid, call, inside)
}
