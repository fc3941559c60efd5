package entities

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/chunkstream/chunkstream/streaming"
)

// keeper keeps each saved entity in one record. It puts rows to sleep when their chunk is no
// longer active, and wakes them when it is. A streamer of its own loads and saves the records.
type keeper struct {
	config  Config
	tracker *streaming.Tracker
	grid    streaming.Grid
	roster  *roster
	kind    kind

	streamer  *streaming.Streamer[*record]
	unloads   *streaming.Subscription
	crossings crossings
	limbo     record // holds the sleeping rows that are on the way to their first record

	open     map[streaming.Coord]*record // the records with live rows
	deserted []streaming.Coord           // chunks whose rows may have to sleep
	due      []streaming.Coord           // chunks whose rows may have to wake
	delayed  map[streaming.Coord]error   // chunks whose rows could not, and why if that is a fault
	outdated []streaming.Coord           // chunks whose records must be loaded again
	lost     error                       // why the streamer refused a change of this tick
	loadErr  error                       // of the last load that failed
	ticks    int64
	closed   bool
}

func newKeeper(t *streaming.Tracker, c Config, r *roster, k kind) (*keeper, error) {
	keep := &keeper{
		config: c, tracker: t, grid: t.Grid(), roster: r, kind: k,
		open: map[streaming.Coord]*record{}, delayed: map[streaming.Coord]error{},
	}
	if err := keep.openStreamer(); err != nil {
		return nil, err
	}
	keep.unloads = t.Subscribe()
	return keep, nil
}

func (k *keeper) openStreamer() error {
	c := &k.config
	s, err := streaming.NewStreamer(k.tracker, streaming.Config[*record]{
		Source: streaming.SourceFunc[*record](func(context.Context, streaming.Coord) (*record, error) { return nil, nil }),
		Store:  c.Store, Codec: &codec{roster: k.roster, kind: k.kind}, CanEdit: c.CanEdit, Logger: c.Logger,
		Budget: cmp.Or(c.Budget, defaultBudget), Workers: c.Workers, AutosaveTicks: c.AutosaveTicks, MaxUnsaved: c.MaxUnsaved,
	})
	if err == nil {
		k.streamer, k.crossings = s, newCrossings()
	}
	return err
}

func (k *keeper) active(c streaming.Coord) bool { return k.tracker.State(c) != streaming.ChunkInactive }

// inOrder sorts chunks that came from a map, so that rows have the same order on every run.
func inOrder(chunks iter.Seq[streaming.Coord]) []streaming.Coord {
	return slices.SortedFunc(chunks, func(a, b streaming.Coord) int {
		return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Y, b.Y), cmp.Compare(a.Z, b.Z))
	})
}

// touch says that a record has changed. Only the first change after each encoding costs anything.
func (k *keeper) touch(rec *record) {
	if !rec.marked {
		k.mark(rec)
	}
}

func (k *keeper) mark(rec *record) {
	rec.marked = true
	if err := k.streamer.Edit(rec.pos, func(**record) {}); err != nil {
		k.outdated = append(k.outdated, rec.pos)
		k.lost = fmt.Errorf("one tick's changes are undone: %w", err)
	}
}

// arrived hears of a saved entity that is new, or is in another chunk.
func (k *keeper) arrived(s slot) {
	e := &k.roster.entities[s]
	k.crossings.add(traveller{id: e.id})
	if !k.active(e.cell.pos) {
		k.deserted = append(k.deserted, e.cell.pos)
	}
}

// removed hears of an entity that the game has removed.
func (k *keeper) removed(s slot) {
	if home := k.roster.entities[s].home; home != nil {
		k.unlist(s)
		k.touch(home)
	}
}

// list makes a record the home of a live entity that has none.
func (k *keeper) list(s slot, home *record) {
	if len(home.live) == 0 {
		k.open[home.pos] = home
	}
	e := &k.roster.entities[s]
	e.home, e.inHome = home, int32(len(home.live))
	home.live = append(home.live, s)
}

func (k *keeper) unlist(s slot) {
	e := &k.roster.entities[s]
	home, last := e.home, len(e.home.live)-1
	moved := home.live[last]
	home.live[e.inHome], k.roster.entities[moved].inHome = moved, e.inHome
	home.live, e.home = home.live[:last], nil
	if last == 0 {
		delete(k.open, home.pos)
	}
}

// tick does all that follows the scan. The streamer may evict any chunk that is not active,
// so its tick comes after their rows sleep, and after the crossings have pinned what they need.
func (k *keeper) tick() {
	k.ticks++
	for _, c := range k.outdated {
		k.invalidate(c)
	}
	k.outdated = nil
	k.sleepDeserted()
	k.roster.tidy(k.removed)
	k.cross()
	for _, change := range k.streamer.Tick().Changes {
		switch change.Kind {
		case streaming.ChunkActivated, streaming.ChunkEdited:
			k.due = append(k.due, change.Pos)
		case streaming.ChunkLoadFailed:
			k.loadErr = change.Err
			k.crossings.loadFailed(change.Pos, change.Err)
		}
	}
	if !k.closed {
		k.wakeDue()
	}
	k.due = k.due[:0]
}

// err returns what keeps rows from being loaded, saved or woken.
func (k *keeper) err() error {
	var loading, saving error
	stats := k.streamer.LastTick().Stats
	if stats.Failed > 0 && k.loadErr != nil {
		loading = fmt.Errorf("chunks that fail to load (%d): %w", stats.Failed, k.loadErr)
	}
	if stats.SaveErr != nil || stats.Reason == streaming.StallSaveQueueFull {
		state := "saving fails"
		if stats.Reason == streaming.StallSaveQueueFull {
			state = "loading has stalled until the store catches up"
		}
		saving = fmt.Errorf("%s (unsaved chunks: %d, waiting crossings: %d): %w", state, stats.Unsaved, len(k.crossings.list), cmp.Or(stats.SaveErr, streaming.ErrLimit))
	}
	var twins causes
	for _, c := range inOrder(faulty(k.delayed)) {
		twins.add(func() error { return k.delayed[c] })
	}
	return errors.Join(k.lost, loading, saving, k.crossings.err(), twins.err())
}

func faulty(chunks map[streaming.Coord]error) iter.Seq[streaming.Coord] {
	return func(yield func(streaming.Coord) bool) {
		for c, err := range chunks {
			if err != nil && !yield(c) {
				return
			}
		}
	}
}
