//go:build unix || windows

package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store/internal/boltpage"
)

// Salvage is [SalvageWithReport] with no context or progress, and returns only the number of chunks.
//
// Deprecated: Use [SalvageWithReport], which also says whether the copy can be trusted.
func Salvage(from, to string, grid streaming.Grid, worldID string) (chunks int, err error) {
	return SalvageContext(context.Background(), from, to, grid, worldID, nil)
}

// SalvageContext is [SalvageWithReport] that returns only the number of chunks.
//
// Deprecated: Use [SalvageWithReport], which also says whether the copy can be trusted.
func SalvageContext(ctx context.Context, from, to string, grid streaming.Grid, worldID string, progress Progress) (chunks int, err error) {
	report, err := SalvageWithReport(ctx, from, to, grid, worldID, progress)
	return report.Chunks, err
}

// SalvageReport says how far a salvaged copy can be trusted.
type SalvageReport struct {
	// Chunks is the number in the copy, over all layers.
	Chunks int
	// Exact means that the copy has every committed record and no other. Without it,
	// chunks may be missing.
	Exact bool
	// Unsure lists, by layer, the chunks whose records were found by searching. Most are
	// the last save. But nothing shows that one is not an earlier save, a part of a save
	// that failed, or a record that was deleted or set aside.
	Unsure map[string][]streaming.Coord
}

// SalvageWithReport copies what can be read of the save file at from into a new one
// at to. It never changes from, and refuses a to that exists. grid and worldID are as
// for [Open]; they are taken on trust only if the file's own header is lost. progress
// may be nil.
//
// As far as the file's tree is whole, the copy has just what was committed. For
// the chunks under a broken part, it searches every page, and takes the latest
// record that passes its checksum. The report says which those are.
func SalvageWithReport(ctx context.Context, from, to string, grid streaming.Grid, worldID string, progress Progress) (SalvageReport, error) {
	h, err := newHeader(grid, worldID)
	if err != nil {
		return SalvageReport{}, inFile(from, err)
	}
	if err := vacant(to); err != nil {
		return SalvageReport{}, inFile(to, err)
	}
	source, info, err := openRegular(from)
	if err != nil {
		return SalvageReport{}, inFile(from, err)
	}
	defer source.Close()
	s := salvager{ctx: ctx, source: source, size: info.Size(), header: h, progress: progress, copied: map[string]origin{}}
	if s.to, err = newDraft(to, h.current(), info.Mode().Perm()); err != nil {
		return SalvageReport{}, inFile(to, err)
	}
	defer s.to.discard()
	if err := s.run(); err != nil {
		return SalvageReport{}, fmt.Errorf("salvaging %s: %w", from, err)
	}
	if err := s.to.publish(); err != nil {
		return SalvageReport{}, inFile(to, err)
	}
	return s.report(), nil
}

// FindHeader searches a file that may be too damaged to open for its header, which
// gives the grid and the world's ID for [SalvageWithReport]. If no whole header is left,
// the error wraps [ErrDamaged], or [ErrNotSaveFile] if no record is left either.
func FindHeader(ctx context.Context, path string) (Header, error) {
	source, info, err := openRegular(path)
	if err != nil {
		return Header{}, inFile(path, err)
	}
	defer source.Close()
	lost := errNothingLeft
	for e := range boltpage.Scan(source, info.Size(), func(int, int) bool { return ctx.Err() == nil }) {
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
