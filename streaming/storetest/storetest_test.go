package storetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
)

const limit = 1 << 16

// flawed is a store with one flaw, or none.
type flawed struct {
	flaw    string
	mu      sync.Mutex
	records map[streaming.Coord][]byte
	buffer  []byte
	index   map[streaming.Coord][]byte
}

func (f *flawed) key(c streaming.Coord) streaming.Coord {
	if f.flaw == "16-bit keys" {
		c.Z = int32(int16(c.Z))
	}
	return c
}

func (f *flawed) Load(ctx context.Context, c streaming.Coord) ([]byte, bool, error) {
	if ctx.Err() != nil && f.flaw != "ignores its context" {
		return nil, false, ctx.Err()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	data, found := f.records[f.key(c)]
	switch {
	case f.flaw == "missing is an error" && !found:
		return nil, false, errors.New("no rows")
	case f.flaw == "empty is missing":
		found = len(data) > 0
	case f.flaw == "lends its memory":
		return data, found, nil
	case f.flaw == "reuses a buffer":
		f.buffer = append(f.buffer[:0], data...)
		return f.buffer, found, nil
	}
	return bytes.Clone(data), found, nil
}

func (f *flawed) Save(ctx context.Context, batch []streaming.Record) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	switch f.flaw {
	case "refuses no records":
		if len(batch) == 0 {
			return errors.New("syntax error")
		}
	case "sorts the batch":
		slices.SortStableFunc(batch, func(a, b streaming.Record) int { return int(a.Pos.X) - int(b.Pos.X) })
	case "the earlier wins":
		batch = slices.Clone(batch)
		slices.Reverse(batch)
	case "drops a long tail":
		batch = batch[:min(len(batch), 1000)]
	}
	before := maps.Clone(f.records)
	for _, r := range batch {
		if len(r.Data) > limit {
			if f.flaw != "no rollback" {
				f.records = before
			}
			if f.flaw == "vague refusal" {
				return errors.New("no")
			}
			return fmt.Errorf("%w: too large", streaming.ErrLimit)
		}
		if f.flaw != "keeps the batch" {
			r.Data = bytes.Clone(r.Data)
		}
		if old := f.records[f.key(r.Pos)]; f.flaw == "leaves the old tail" && len(old) > len(r.Data) {
			r.Data = append(r.Data, old[len(r.Data):]...)
		}
		f.records[f.key(r.Pos)] = r.Data
		if f.flaw == "one record at a time" {
			f.mu.Unlock()
			time.Sleep(time.Millisecond)
			f.mu.Lock()
		}
	}
	return nil
}

func (f *flawed) List(context.Context) iter.Seq2[streaming.Coord, error] {
	return func(yield func(streaming.Coord, error) bool) {
		for i, c := range slices.Collect(maps.Keys(f.records)) {
			if (f.flaw == "lists one page" && i == 1000) || !yield(c, nil) {
				return
			}
		}
	}
}

func (f *flawed) Indexes(s streaming.Store) bool {
	return s == streaming.Store(f) || f.flaw == "speaks for wrappers"
}

func (f *flawed) Lacks(_ context.Context, chunks []streaming.Coord, lacks []bool) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.index == nil || f.flaw != "never renews its index" {
		f.index = maps.Clone(f.records)
	}
	if f.flaw == "reorders the question" {
		slices.Reverse(chunks)
	}
	for i, c := range chunks {
		data, found := f.index[f.key(c)]
		switch {
		case f.flaw == "leaves answers unset" && found:
		case f.flaw == "lacks empty records":
			lacks[i] = len(data) == 0
		default:
			lacks[i] = !found
		}
	}
	return nil
}

func newFlawed(flaw string) *flawed {
	return &flawed{flaw: flaw, records: map[streaming.Coord][]byte{}}
}

func TestSoundStorePassesWithinAnyLimits(t *testing.T) {
	t.Parallel()
	open := func(*testing.T) streaming.Store { return newFlawed("") }
	same := WithReopen(func(_ *testing.T, s streaming.Store) streaming.Store { return s })
	row := streaming.Box{Min: streaming.Coord{X: 100}, Max: streaming.Coord{X: 107}}
	Run(t, open, WithMaxRecordSize(limit), same)
	Run(t, open, WithMaxRecordSize(limit), WithMaxBatch(2), WithBounds(row))
}

func TestEachFlawFailsItsCheck(t *testing.T) {
	t.Parallel()
	for flaw, check := range map[string]func(*subject) error{
		"missing is an error":  missingRecord,
		"refuses no records":   emptyBatch,
		"empty is missing":     anyBytes,
		"16-bit keys":          anyChunk,
		"leaves the old tail":  replacing,
		"the earlier wins":     laterWins,
		"drops a long tail":    largeBatch,
		"sorts the batch":      batchIsTheCallers,
		"keeps the batch":      batchIsTheCallers,
		"lends its memory":     loadedIsTheCallers,
		"reuses a buffer":      loadedIsTheCallers,
		"ignores its context":  cancelled,
		"one record at a time": noHalfBatch,
		"lists one page":       listing,
		"no rollback":          refusal,
		"vague refusal":        refusal,
		"forgets on closing":   reopening,

		"speaks for wrappers":    indexed(ownIndex),
		"leaves answers unset":   indexed(lacksOnlyUnsaved),
		"lacks empty records":    indexed(lacksOnlyUnsaved),
		"reorders the question":  indexed(lacksOnlyUnsaved),
		"never renews its index": indexed(lacksDuringSaves),
	} {
		s := &subject{settings: newSettings([]Option{WithMaxRecordSize(limit)}), ctx: t.Context(), store: newFlawed(flaw)}
		s.reopen = func() { s.store = newFlawed(flaw) }
		if check(s) == nil {
			t.Errorf("a store with the flaw %q passed", flaw)
		}
	}
}
