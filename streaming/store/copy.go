//go:build unix || windows

package store

import (
	"bytes"
	"context"
	"io/fs"
	"maps"
	"slices"
)

// A copier makes a draft equal to a file that is in use. It walks the records once,
// and then copies again those that saves changed meanwhile. Only the last round of
// that stops saves, and its end is the moment that the copy shows.
type copier struct {
	ctx     context.Context
	from    *DB
	to      *draft
	changed *keySet
}

const (
	// Saves wait while the last so many changed records are copied.
	lastRoundRecords = 256
	// After so many rounds saves are taken to be faster than the copy, and wait anyway.
	maxRounds = 8
)

// copy fills a draft for path, and calls finish while no save can change the file.
func (db *DB) copy(ctx context.Context, path string, progress Progress, finish func(*draft) error) error {
	var total int
	var mode fs.FileMode
	err := db.file.read(func(in *contents) error {
		total = int(in.tally.count)
		return nil
	})
	if err != nil {
		return inFile(db.path, err)
	}
	c := copier{ctx: ctx, from: db, changed: new(keySet)}
	db.file.whileNoSaves(func() {
		db.file.watchers = append(db.file.watchers, c.changed)
		mode = db.file.identity.Mode().Perm() // a private file's copy is private too
	})
	defer db.file.whileNoSaves(func() {
		db.file.watchers = slices.DeleteFunc(db.file.watchers, func(s *keySet) bool { return s == c.changed })
	})
	if c.to, err = newDraft(path, db.header, mode); err != nil {
		return inFile(path, err)
	}
	defer c.to.discard()

	if err := c.everything(progress, total); err != nil {
		return err
	}
	for round, done := 1, false; !done; round++ {
		var keys []string
		db.file.whileNoSaves(func() {
			keys = c.changed.take()
			if done = len(keys) <= lastRoundRecords || round == maxRounds; done {
				err = c.lastRound(keys, finish)
			}
		})
		if !done {
			err = c.again(keys)
		}
		if err != nil {
			return err
		}
	}
	progress.report(total, total)
	return nil
}

func (c *copier) everything(progress Progress, total int) error {
	for w, done := (walk{file: c.from.file}), 0; !w.ended; {
		progress.report(done, total)
		var entries []entry
		err := w.step(c.ctx, func(key []byte, r record) { entries = append(entries, entry{bytes.Clone(key), bytes.Clone(r)}) })
		if err != nil {
			return inFile(c.from.path, err)
		}
		if err := c.write(entries); err != nil {
			return err
		}
		done += len(entries)
	}
	return nil
}

// again copies the records at the given keys, and deletes those that are gone.
func (c *copier) again(keys []string) error {
	for len(keys) > 0 {
		var entries []entry
		err := c.from.file.read(func(in *contents) error {
			for size := 0; len(keys) > 0 && size < stepBytes; keys = keys[1:] {
				key := []byte(keys[0])
				r := bytes.Clone(in.chunks.Get(key))
				entries, size = append(entries, entry{key, r}), size+len(key)+len(r)
			}
			return c.ctx.Err()
		})
		if err != nil {
			return inFile(c.from.path, err)
		}
		if err := c.write(entries); err != nil {
			return err
		}
	}
	return nil
}

// write stores records byte for byte, damaged ones too. A nil record is deleted.
func (c *copier) write(entries []entry) error {
	return inFile(c.to.name, c.to.change(func(in *contents) error {
		in.chunks.FillPercent = 1 // the keys come in order, so pages need no room to spare
		for _, e := range entries {
			if err := in.set(e.key, e.record); err != nil {
				return err
			}
		}
		return nil
	}))
}

// lastRound runs while saves wait. It also copies the records that are set aside,
// which are few, and the number of the last save.
func (c *copier) lastRound(keys []string, finish func(*draft) error) error {
	if err := c.again(keys); err != nil {
		return err
	}
	var writeErr error
	err := c.from.file.read(func(from *contents) error {
		var copied tally
		writeErr = c.to.change(func(to *contents) error {
			to.save, copied = from.save, to.tally
			return from.aside.ForEach(to.aside.Put)
		})
		if writeErr == nil && copied != from.tally {
			return c.from.file.fail(errRecordsLost)
		}
		return c.ctx.Err()
	})
	if err != nil {
		return inFile(c.from.path, err)
	}
	if writeErr != nil {
		return inFile(c.to.name, writeErr)
	}
	return finish(c.to)
}

// keySet is the keys that saves have changed. It is guarded by file.writing.
type keySet struct{ keys map[string]struct{} }

func (s *keySet) add(key []byte) {
	if s.keys == nil {
		s.keys = map[string]struct{}{}
	}
	s.keys[string(key)] = struct{}{}
}

// take empties the set, and returns its keys in order.
func (s *keySet) take() []string {
	keys := slices.Sorted(maps.Keys(s.keys))
	s.keys = nil
	return keys
}
