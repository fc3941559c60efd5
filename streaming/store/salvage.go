//go:build unix || windows

package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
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
// deleted or set aside may return, or an earlier save of their chunk, if a free
// page still holds it.
func Salvage(from, to string, grid streaming.Grid, worldID string) (chunks int, err error) {
	return SalvageContext(context.Background(), from, to, grid, worldID, nil)
}

// SalvageContext is [Salvage] that can be cancelled, and reports its progress in pages.
func SalvageContext(ctx context.Context, from, to string, grid streaming.Grid, worldID string, progress Progress) (chunks int, err error) {
	h, err := newHeader(grid, worldID)
	if err != nil {
		return 0, inFile(from, err)
	}
	if err := vacant(to); err != nil {
		return 0, inFile(to, err)
	}
	source, size, err := openRegular(from)
	if err != nil {
		return 0, inFile(from, err)
	}
	defer source.Close()
	s := salvager{header: h, latest: map[string]uint64{}}
	if s.to, err = newDraft(to, h, 0o666); err != nil {
		return 0, inFile(to, err)
	}
	defer s.to.discard()
	if err := s.search(ctx, source, size, progress); err != nil {
		return 0, fmt.Errorf("salvaging %s: %w", from, err)
	}
	if err := s.to.publish(); err != nil {
		return 0, inFile(to, err)
	}
	return len(s.latest), nil
}

// FindHeader searches a file that may be too damaged to open for its header, which
// gives the grid and the world's ID for [Salvage]. If no whole header is left,
// the error wraps [ErrDamaged], or [ErrNotSaveFile] if no record is left either.
func FindHeader(ctx context.Context, path string) (Header, error) {
	source, size, err := openRegular(path)
	if err != nil {
		return Header{}, inFile(path, err)
	}
	defer source.Close()
	lost := errNothingLeft
	for e := range boltpage.Scan(source, size, func(int, int) bool { return ctx.Err() == nil }) {
		if bytes.Equal(e.Key, headerKey) {
			if h, err := decodeHeader(e.Value); !errors.Is(err, ErrDamaged) {
				return h, inFile(path, err)
			}
		} else if record(e.Value).check(e.Key) == nil {
			lost = errHeaderLost
		}
	}
	return Header{}, inFile(path, cmp.Or(ctx.Err(), lost))
}

var (
	errNothingLeft = fmt.Errorf("%w (no part of one is left in it)", ErrNotSaveFile)
	errHeaderLost  = fmt.Errorf("%w: its header is lost", ErrDamaged)
)

type salvager struct {
	header Header
	latest map[string]uint64 // by key, the number of the latest save found

	to           *draft
	pending      []entry
	pendingBytes int
}

func (s *salvager) search(ctx context.Context, source *os.File, size int64, progress Progress) error {
	sawHeader := false
	for e := range boltpage.Scan(source, size, func(page, pages int) bool {
		progress.report(page, pages)
		return ctx.Err() == nil
	}) {
		if !bytes.Equal(e.Key, headerKey) {
			if err := s.offer(e.Key, e.Value); err != nil {
				return err
			}
			continue
		}
		stored, err := decodeHeader(e.Value)
		if errors.Is(err, ErrDamaged) {
			continue
		}
		if err := cmp.Or(err, s.header.match(stored)); err != nil {
			return err
		}
		sawHeader = true
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if !sawHeader && len(s.latest) == 0 {
		return errNothingLeft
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
