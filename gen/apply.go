package gen

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Apply carries out the changes from [Plan]. It writes every new file beside its
// place before it moves any, so a full disk or a read-only folder leaves the old
// files as they were.
func Apply(changes []Change) error {
	temps := make([]string, len(changes))
	targets := make([]string, len(changes))
	defer func() {
		for _, temp := range temps {
			if temp != "" {
				_ = os.Remove(temp) // after an error, which matters more
			}
		}
	}()
	for i, c := range changes {
		if c.New == nil {
			continue
		}
		var err error
		if targets[i], err = filepath.EvalSymlinks(c.Path); err != nil {
			targets[i] = c.Path
		}
		if temps[i], err = stage(targets[i], c.New); err != nil {
			return cannot("write", c.Path, err)
		}
	}
	for i, c := range changes {
		if c.New == nil {
			if err := os.Remove(c.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return cannot("remove", c.Path, err)
			}
		} else if err := os.Rename(temps[i], targets[i]); err != nil {
			return cannot("write", c.Path, err)
		}
		temps[i] = ""
	}
	return nil
}

// stage writes data to a new file in path's folder. Its name starts with a dot,
// so that a build running meanwhile ignores it.
func stage(path string, data []byte) (temp string, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".statsgen-*")
	if err != nil {
		return "", err
	}
	_, err = f.Write(data)
	return f.Name(), errors.Join(err, f.Close(), os.Chmod(f.Name(), 0o644))
}

// cannot names the output rather than a temporary file.
func cannot(verb, path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: cannot %s it: %w", path, verb, err)
}
