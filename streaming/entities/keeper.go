package entities

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/guard"
)

// wakeRetryTicks is how often rows that could not wake try again.
const wakeRetryTicks = 8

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
	refused  []*record                   // records that the streamer did not let change in this tick
	lost     error                       // why it did not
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

// mayEdit is Config.CanEdit, in which a panic counts as a refusal, as it does in the streamer.
func (k *keeper) mayEdit(c streaming.Coord) (err error) {
	if k.config.CanEdit == nil {
		return nil
	}
	defer guard.Catch(&err)
	return k.config.CanEdit(c)
}

// refusal returns why no row may move into a chunk. One that is only stale can be loaded again.
func (k *keeper) refusal(c streaming.Coord) error {
	if err := k.mayEdit(c); !onlyStale(err) {
		return err
	}
	return nil
}

func onlyStale(err error) bool {
	return errors.Is(err, streaming.ErrStale) && !errors.Is(err, streaming.ErrRefused)
}

func (k *keeper) active(c streaming.Coord) bool { return k.tracker.State(c) != streaming.ChunkInactive }

// startTick retires the records that may no longer be edited. It comes before
// the scan, so that they keep the values of the last tick in which they could be.
func (k *keeper) startTick() {
	k.lost = nil
	if k.config.CanEdit == nil {
		return
	}
	var refused []streaming.Coord
	for c := range k.open {
		if k.mayEdit(c) != nil {
			refused = append(refused, c)
		}
	}
	for _, c := range inOrder(slices.Values(refused)) {
		k.retire(k.open[c])
	}
}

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
		k.refused = append(k.refused, rec)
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
	for _, rec := range k.refused {
		k.invalidate(rec.pos)
	}
	k.refused = nil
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

func (k *keeper) sleepDeserted() {
	for events, ok := k.unloads.Next(); ok; events, ok = k.unloads.Next() {
		for unload := range events.Unloads() {
			k.sleepIfInactive(unload.Pos)
		}
	}
	for _, c := range k.deserted {
		k.sleepIfInactive(c)
	}
	k.deserted = k.deserted[:0]
}

func (k *keeper) sleepIfInactive(chunk streaming.Coord) {
	c := k.roster.cells[chunk]
	if c == nil || k.active(chunk) {
		return
	}
	for i := len(c.members) - 1; i >= 0; i-- { // a removal moves only the last member
		if s := c.members[i]; !k.roster.entities[s].transient {
			k.sleep(s)
		}
	}
}

// sleep moves a live row into its record. What the record would store stays the same.
func (k *keeper) sleep(s slot) {
	e := &k.roster.entities[s]
	home := cmp.Or(e.home, &k.limbo)
	k.kind.putLive(home.sleepers(k.kind), e)
	if e.home == nil || home.pos != e.cell.pos {
		k.crossings.add(traveller{e.id, home})
	}
	if e.home != nil {
		k.unlist(s)
	}
	k.roster.drop(s)
}

// retire puts all of a record's rows to sleep, wherever they stand, until it may be edited again.
func (k *keeper) retire(rec *record) {
	for len(rec.live) > 0 {
		k.sleep(rec.live[len(rec.live)-1])
	}
	k.delayed[rec.pos] = nil
}

// outdate retires a chunk's record for good, since the streamer is about to replace it.
func (k *keeper) outdate(c streaming.Coord) {
	if rec, _ := k.streamer.Get(c); rec != nil {
		rec.stale = true
	}
	if rec := k.open[c]; rec != nil {
		k.roster.now++ // viewers may have read the present tick already
		k.retire(rec)
	}
}

func (k *keeper) invalidate(c streaming.Coord) {
	k.outdate(c)
	k.streamer.Invalidate(c)
}

// unsaved returns the chunks whose records the store lacks.
func (k *keeper) unsaved() (chunks []streaming.Coord) {
	for c := range k.streamer.Unsaved() {
		chunks = append(chunks, c)
	}
	return chunks
}

func (k *keeper) discard(c streaming.Coord) bool {
	tied := maps.Collect(k.streamer.Unsaved())
	if !k.streamer.Discard(c) {
		return false
	}
	for _, still := range k.unsaved() {
		delete(tied, still)
	}
	for _, gone := range inOrder(maps.Keys(tied)) {
		k.outdate(gone)
	}
	return true
}

func (k *keeper) wakeDue() {
	if k.ticks%wakeRetryTicks == 0 && len(k.delayed) > 0 {
		k.due = append(k.due, inOrder(maps.Keys(k.delayed))...)
	}
	// The rows of every record that has been replaced go first, since they may be in another by now.
	for _, c := range k.due {
		if old := k.open[c]; old != nil {
			if rec, _ := k.streamer.Get(c); rec != old {
				k.retire(old)
			}
		}
	}
	k.roster.tidy(k.removed)
	for _, c := range k.due {
		k.wake(c)
	}
}

// wake makes the rows of an active chunk's record live, but for those that stand in an inactive one.
func (k *keeper) wake(c streaming.Coord) {
	delete(k.delayed, c)
	rec, _ := k.streamer.Get(c)
	if rec == nil || rec.asleep == nil || !k.active(c) {
		return
	}
	if rec.stale || k.mayEdit(c) != nil {
		k.delayed[c] = nil
		return
	}
	rec.pos = c
	rows := rec.asleep
	for row := len(rows.ID()) - 1; row >= 0; row-- { // a removal moves only the last row
		id := rows.ID()[row]
		if id == 0 { // a free row of a stable table
			continue
		}
		chunk := k.standing(rec, row)
		if chunk != c && !k.active(chunk) {
			k.crossings.add(traveller{id, rec})
			continue
		}
		at, err := k.kind.copyRow(k.roster.table, rows, row)
		if err != nil {
			k.delayed[c] = fmt.Errorf("%w: chunk %v holds an entity with ID %d, which stays asleep while a live row has that ID; take each ID from NewID", streaming.ErrInvalid, c, id)
			continue
		}
		rec.removeSleeper(id)
		k.list(k.roster.admit(at, chunk), rec)
		if chunk != c {
			k.crossings.add(traveller{id: id})
		}
	}
}

// standing returns the chunk of a sleeping row. Where the grid no longer has that, it is the record's.
func (k *keeper) standing(rec *record, row int) streaming.Coord {
	c, err := chunkAt(&k.grid, rec.asleep.Pos()[row])
	if err != nil {
		return rec.pos
	}
	return c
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
