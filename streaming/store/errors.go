//go:build unix || windows

package store

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store/internal/boltpage"
)

// ErrReplaced means that the open file was deleted, moved or renamed over, so the
// next [Open] would not find what is saved to it. Saves fail until it is back.
var ErrReplaced = errors.New("save file is no longer at its path")

func replaced(how string) error {
	return fmt.Errorf("%w: %s while it was open; put it back, or copy it with DB.Backup while it is open", ErrReplaced, how)
}

var (
	errZeroDB    = fmt.Errorf("%w: a store.DB must come from store.Open", fs.ErrInvalid)
	errReadOnly  = fmt.Errorf("%w: it was opened with OpenReadOnly", fs.ErrPermission)
	errEmptyPath = fmt.Errorf("%w: the save file's path is empty", streaming.ErrInvalid)

	errLocked      = fmt.Errorf("%w; close the program that has it open", ErrInUse)
	errRecordsLost = damaged("records were lost from it while it was open")
)

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s; restore a backup, or copy what is left with store.SalvageWithReport or \"chunksave salvage\"", ErrDamaged, fmt.Sprintf(format, args...))
}

func notSaveFile(what string) error {
	return fmt.Errorf("%w (%s); choose another path", ErrNotSaveFile, what)
}

// pageError turns what boltpage found into one of this package's errors.
func pageError(err error) error {
	if damage, ok := errors.AsType[boltpage.Damage](err); ok {
		return damaged("%s", damage)
	}
	if errors.Is(err, boltpage.ErrForeign) {
		return notSaveFile("it does not start like one")
	}
	return err
}

// inFile puts the path before a message, once.
func inFile(path string, err error) error {
	if err == nil || path == "" {
		return err
	}
	if pe, ok := errors.AsType[*fs.PathError](err); ok && pe.Path == path {
		return err
	}
	return fmt.Errorf("%s: %w", path, err)
}
