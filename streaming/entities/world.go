package entities

import (
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"

	"github.com/chunkstream/chunkstream/streaming"
)

var errZeroWorld = fmt.Errorf("%w: this World was not made by entities.New", streaming.ErrInvalid)

// World holds the entities of one table R, which has entities: true in its schema. An entity
// is live, and has a row, while its chunk is active in the tracker. Otherwise it is asleep,
// in memory or in the store. Make a World with [New].
//
// It belongs to the tracker's goroutine.
type World[R any] struct {
	rows *R
	*core
}

// core is the part of a World that does not depend on the table's type.
type core struct {
	name    string
	tracker *streaming.Tracker
	logger  *slog.Logger

	roster   roster
	scanner  scanner
	keeper   *keeper // nil without a store
	audience audience
	ids      ids
	flushes  []*flushTask

	closed   bool
	leftOut  error // the rows that could not be saved when it was closed
	closeErr error
}

// New returns a world with no live rows, which follows t. With a store it first reserves
// IDs there, and waits for that. Call [World.Close] when done with it.
func New[R any](t *streaming.Tracker, c Config) (*World[R], error) {
	rows := new(R)
	table, shadow, kind, err := inspect(rows)
	if err != nil {
		return nil, err
	}
	if t == nil || t.Grid().ChunkSize == (streaming.Vec3{}) {
		return nil, fmt.Errorf("%w: the tracker was not made by streaming.NewTracker", streaming.ErrInvalid)
	}
	name, layout, sent := shadow.Describe()
	w := &core{name: name, tracker: t, logger: c.Logger}
	w.roster = roster{table: table, shadow: shadow, sent: sent, cells: cells{}}
	w.audience = audience{roster: &w.roster, tracker: t, writer: writer{roster: &w.roster, layout: layout}}
	if c.Store != nil {
		if w.keeper, err = newKeeper(t, c, &w.roster, kind); err != nil {
			return nil, w.named(err)
		}
	}
	w.scanner = scanner{roster: &w.roster, keeper: w.keeper, grid: t.Grid(), transient: c.Transient, faults: faults{}, putBack: faults{}}
	world := &World[R]{rows, w}
	if w.ids, err = newIDs(c.Store); err != nil {
		w.keeper.unloads.Close()
		return nil, w.named(errors.Join(err, w.keeper.streamer.Close()))
	}
	return world, nil
}

// must is for the methods that cannot return an error.
func (w *World[R]) must() {
	if w.core == nil {
		panic(errZeroWorld)
	}
}

// named says which table an error is about.
func (w *core) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", w.name, err)
}

// Rows returns the live table, which is the same for the world's life. Add, remove and sort
// rows and write to their columns as you like; the next Tick finds what changed. A new row
// needs an ID from [World.NewID], set with SetID.
func (w *World[R]) Rows() *R {
	w.must()
	return w.rows
}

// NewID returns an ID that the store's entities have never had, across crashes and servers too.
// It waits only if the store has been down for two million IDs, and then returns 0 if it still is.
func (w *World[R]) NewID() uint64 {
	w.must()
	return w.ids.take()
}

// Tick finds the rows that were added, moved, changed and removed. It then removes those
// whose chunks are not active, and adds those whose chunks have loaded, so row numbers do not
// outlast it. Call it after [streaming.Tracker.Update] and the game's own step, and before
// the viewers' updates. After Close it does nothing.
func (w *World[R]) Tick() {
	w.must()
	if !w.closed {
		w.tick()
	}
}

func (w *core) tick() {
	w.roster.now++
	if w.keeper != nil {
		w.keeper.lost = nil
		w.keeper.retireRefused()
	}
	hadFaults := len(w.scanner.faults) > 0
	w.scanner.scan()
	if w.keeper != nil {
		w.keeper.tick()
	}
	if w.logger != nil && !hadFaults && len(w.scanner.faults) > 0 {
		w.logger.Warn("rows cannot be saved or sent as they are", "table", w.name, "error", w.scanner.faults.err(&w.roster))
	}
	w.audience.tick(w.scanner.usual)
	w.flushes = slices.DeleteFunc(w.flushes, func(f *flushTask) bool {
		if !f.done {
			f.advance(w)
		}
		return f.done
	})
}

// Err returns what was wrong in the last tick, or nil: rows with no ID or a bad position, each
// by its number, rows that were put back, chunks that fail to load, and a store that fails.
// The other entities are saved and sent all the same.
func (w *World[R]) Err() error {
	if w.core == nil {
		return errZeroWorld
	}
	if w.closed {
		return w.named(w.closeErr)
	}
	err := errors.Join(w.scanner.faults.err(&w.roster), w.scanner.putBack.err(&w.roster), w.ids.err)
	if w.keeper != nil {
		err = errors.Join(err, w.keeper.err())
	}
	return w.named(err)
}

// Stats describes the loading and saving of the entities' chunks, as of the last tick.
// Without a store it is zero.
func (w *World[R]) Stats() streaming.TickStats {
	w.must()
	if w.keeper == nil {
		return streaming.TickStats{}
	}
	return w.keeper.streamer.LastTick().Stats
}

// In yields the rows of the entities that stood in a chunk at the last tick, and are
// still in the table. The loop may add and remove rows, but must not call Tick.
func (w *World[R]) In(c streaming.Coord) iter.Seq[int] {
	w.must()
	r := &w.roster
	return func(yield func(int) bool) {
		cell := r.cells[c]
		if cell == nil {
			return
		}
		for _, s := range cell.share() {
			if row, ok := r.table.ByID(r.entities[s].id); ok && !yield(row) {
				return
			}
		}
	}
}

// Ready reports, after a tick, whether the saved entities within a loader's Radius
// have been loaded, and for what fraction of its chunks.
func (w *World[R]) Ready(id streaming.LoaderID) (ready bool, fraction float64) {
	w.must()
	if w.keeper != nil {
		return w.keeper.streamer.Ready(id)
	}
	if _, err := w.tracker.Loader(id); err != nil || w.closed {
		return false, 0
	}
	return true, 1
}

// Invalidate says that the store has newer entities for a chunk, as when another server has
// saved it. The chunk's rows are removed at once, and come back from the store.
func (w *World[R]) Invalidate(c streaming.Coord) {
	w.must()
	if w.keeper != nil && !w.closed {
		w.keeper.invalidate(c)
	}
}

// Unsaved yields the chunks whose entities, as of the last tick, the store does not hold yet.
// The loop may call Discard.
func (w *World[R]) Unsaved() iter.Seq[streaming.Coord] {
	w.must()
	return func(yield func(streaming.Coord) bool) {
		if w.keeper != nil {
			slices.Values(w.keeper.unsaved())(yield)
		}
	}
}

// Discard gives up the unsaved changes to a chunk's entities, and to those of every chunk that
// an unsaved crossing ties to it. Their rows are removed at once, and come back from the store.
// It is for an area that another server has taken. It reports whether it did so, as
// [streaming.Streamer.Discard] does.
func (w *World[R]) Discard(c streaming.Coord) bool {
	w.must()
	return w.keeper != nil && w.keeper.discard(c)
}
