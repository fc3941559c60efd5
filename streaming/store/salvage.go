//go:build unix || windows

package store

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store/internal/boltpage"
)

// salvageBatch is how many bytes of records Salvage gathers before it writes them.
const salvageBatch = 16 << 20

// Salvage copies what can be read of the save file at from into a new one at
// to, and returns the number of chunks in the copy, over all layers. It never
// changes from, and refuses a to that exists. grid and worldID are as for
// [Open]; they are taken on trust only if the file's own header is lost.
//
// It searches every page rather than follow the file's index, and takes the
// latest record of each chunk that passes its checksum. Where the last save of
// a chunk is destroyed, the copy has an earlier one, or none. Records that were
// set aside are not copied, but an earlier save of their chunk may return.
func Salvage(from, to string, grid streaming.Grid, worldID string) (chunks int, err error) {
	h, err := newHeader(grid, worldID)
	if err != nil {
		return 0, inFile(from, err)
	}
	if _, err := os.Lstat(to); err == nil {
		return 0, fmt.Errorf("%s: %w; salvage into a new file", to, fs.ErrExist)
	}
	source, size, err := openRegular(from)
	if err != nil {
		return 0, inFile(from, err)
	}
	defer source.Close()
	s := salvager{header: h, latest: map[string]uint64{}}
	var searchErr error
	err = create(to, h, func(f *file) error {
		s.to = f
		searchErr = s.search(source, size)
		return searchErr
	})
	if searchErr != nil {
		return 0, fmt.Errorf("salvaging %s: %w", from, searchErr)
	}
	if err != nil {
		return 0, inFile(to, err)
	}
	syncFolder(to)
	return len(s.latest), nil
}

type salvager struct {
	header    header
	sawHeader bool
	latest    map[string]uint64 // by key, the number of the latest save found

	to           *file
	pending      []entry
	pendingBytes int
}

func (s *salvager) search(source *os.File, size int64) error {
	for e := range boltpage.Scan(source, size, func(int, int) bool { return true }) {
		if !bytes.Equal(e.Key, headerKey) {
			if err := s.offer(e.Key, e.Value); err != nil {
				return err
			}
		} else if err := s.header.match(e.Value); err == nil {
			s.sawHeader = true
		} else if !errors.Is(err, ErrDamaged) {
			return err
		}
	}
	if !s.sawHeader && len(s.latest) == 0 {
		return fmt.Errorf("%w (no part of one is left in it)", ErrNotSaveFile)
	}
	return s.write()
}

// offer queues r for the copy if it is sound and the latest of its chunk so far.
func (s *salvager) offer(key []byte, r record) error {
	if len(key) < coordSize || r.check(key) != nil || r.save() <= s.latest[string(key)] {
		return nil
	}
	s.latest[string(key)] = r.save()
	s.pending = append(s.pending, entry{bytes.Clone(key), bytes.Clone(r)})
	if s.pendingBytes += len(r); s.pendingBytes < salvageBatch {
		return nil
	}
	return s.write()
}

func (s *salvager) write() error {
	entries := s.pending
	s.pending, s.pendingBytes = nil, 0
	return s.to.change(func(in *contents) error { return in.putAll(entries) })
}
