package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/catalog"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/format"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/jet"
)

const (
	// Records gives up on catching a moment after this many passes, once it has also tried for [jet.Patience].
	maxPasses = 32
	// If only a few chunks were saved during the loop, Records looks again for the next few.
	fewLate, maxRounds = 16, 8
)

// Records yields every saved chunk, in the order of saving. A chunk that is
// saved again meanwhile may be yielded again. The last records of all chunks are
// the world at one moment, with no batch torn, even while servers are saving.
//
// The loop may be as slow as it likes. What was saved during it is then read at
// full speed into a temporary file, and yielded from there.
//
// A chunk that is damaged or lost gives its position and an error that wraps
// [streaming.ErrCorrupt], and so does, last, a stream that has lost its end.
// After such an error it goes on, and after any other it ends.
func (db *DB) Records(ctx context.Context) iter.Seq2[streaming.Record, error] {
	return func(yield func(streaming.Record, error) bool) {
		r := &reading{DB: db, scan: db.stream.Scan(0, true)}
		defer r.scan.Close()
		defer r.later.close()
		emit := func(f frame) error {
			var data []byte
			if f.err == nil {
				data, f.err = format.Unpack(f.Data)
			}
			if !yield(streaming.Record{Pos: f.Pos, Data: data}, inWorld(db.name, atChunk(f.Pos, f.err))) {
				return errStopped
			}
			return nil
		}
		err := db.call(ctx, func(ctx context.Context) error { return r.run(ctx, emit) })
		if err != nil && !r.stopped {
			yield(streaming.Record{}, err)
		}
	}
}

var errStopped = errors.New("the loop has ended")

// A frame is a chunk's record as it is stored, or the damage that keeps it from being read.
type frame struct {
	Pos  streaming.Coord
	Data []byte
	err  error
}

// reading is one call of Records.
type reading struct {
	*DB
	scan    *jet.Scan
	got     catalog.Table // the versions that were read, or reported as damaged
	later   spool
	damage  error // of the stream as a whole
	stopped bool
}

func (r *reading) run(ctx context.Context, emit func(frame) error) error {
	give := func(f frame) error {
		if err := cmp.Or(ctx.Err(), r.open.Err()); err != nil {
			return err
		}
		err := emit(f)
		r.stopped = err != nil
		return err
	}
	end, err := r.moment(ctx, func(*catalog.Table) {})
	if err != nil {
		return err
	}
	if err := r.readUpTo(ctx, end, r.catalog.Known, give); err != nil {
		return err
	}
	for round := 1; ; round++ {
		if err := r.catchMoment(ctx); err != nil {
			return err
		}
		late := r.later.len()
		if err := r.later.drain(give); err != nil {
			return err
		}
		if late == 0 || late > fewLate || round == maxRounds {
			break
		}
	}
	if jammed, err := r.stream.Jammed(ctx, ""); err != nil || jammed {
		return cmp.Or(err, errJammed)
	}
	return r.damage
}

// catchMoment reads into the spool what makes the records so far the world at one moment.
func (r *reading) catchMoment(ctx context.Context) error {
	defer r.scan.Close()
	start := time.Now()
	for passes := 1; passes <= maxPasses || time.Since(start) < jet.Patience; passes++ {
		if done, err := r.catchUp(ctx); done || err != nil {
			return err
		}
	}
	return fmt.Errorf("chunks are saved again faster than this connection carries them, so no moment can be caught; read it nearer to NATS: %w", context.DeadlineExceeded)
}

// moment is [catalog.Catalog.Moment], with damage kept for the end.
func (r *reading) moment(ctx context.Context, look func(*catalog.Table)) (uint64, error) {
	end, err := r.catalog.Moment(ctx, look)
	r.damage = nil
	if errors.Is(err, streaming.ErrCorrupt) {
		r.damage, err = err, nil
	}
	return end, err
}

// readUpTo passes on the chunks up to a sequence, but for those that are older than wanted says.
func (r *reading) readUpTo(ctx context.Context, end uint64, wanted func(streaming.Coord) uint64, to func(frame) error) error {
	for {
		m, err := r.scan.Next(ctx, end)
		if m == nil {
			return err
		}
		if kind, c := r.name.Parse(m.Subject); kind == format.Chunk && m.Sequence >= wanted(c) {
			if err := r.take(ctx, c, m, to); err != nil {
				return err
			}
		}
	}
}

// take passes on one chunk, unless it is replaced while its parts are read.
func (r *reading) take(ctx context.Context, c streaming.Coord, m *jet.Message, to func(frame) error) error {
	data, err := r.assemble(ctx, c, m)
	switch {
	case errors.Is(err, errReplaced):
		return nil
	case err != nil && !errors.Is(err, streaming.ErrCorrupt):
		return atChunk(c, err)
	}
	r.got.Raise(c, m.Sequence)
	return to(frame{c, data, err})
}

// catchUp picks a moment, and reports whether it could read all that is missing from it.
// It cannot if a chunk is saved again before the scan gets to it. The scan's consumer
// goes on meanwhile, so once that has reached the stream's end it misses nothing.
func (r *reading) catchUp(ctx context.Context) (done bool, err error) {
	var missing map[streaming.Coord]uint64
	end, err := r.moment(ctx, func(t *catalog.Table) { missing = maps.Collect(t.Beyond(&r.got)) })
	if err != nil || len(missing) == 0 {
		return true, err
	}
	if err := r.readUpTo(ctx, end, func(c streaming.Coord) uint64 { return missing[c] }, r.later.add); err != nil {
		return false, err
	}
	maps.DeleteFunc(missing, func(c streaming.Coord, version uint64) bool { return r.got.Version(c) >= version })
	for c, version := range missing {
		if r.catalog.Known(c) > version {
			return false, nil
		}
	}
	// The scan has passed over the rest. The leader says whether they are damaged.
	for _, c := range slices.SortedFunc(maps.Keys(missing), func(a, b streaming.Coord) int { return cmp.Compare(missing[a], missing[b]) }) {
		m, err := r.fetch(ctx, c)
		switch {
		case errors.Is(err, streaming.ErrCorrupt):
			r.got.Raise(c, missing[c])
			err = r.later.add(frame{Pos: c, err: err})
		case err == nil && m.Sequence <= end:
			err = r.take(ctx, c, m, r.later.add)
		}
		if err != nil || r.got.Version(c) < missing[c] {
			return false, err
		}
	}
	return true, nil
}
