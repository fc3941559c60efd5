package streaming

import (
	"fmt"

	"github.com/chunkstream/chunkstream/internal/bitpage"
	"github.com/chunkstream/chunkstream/internal/soa"
)

// Tracker works out which chunks its loaders want. It knows nothing of their
// content. Make one with [NewTracker]. Changes to loaders take effect at the next
// [Tracker.Update].
//
// A tracker, and its subscriptions, feeds and streamers, belong to one goroutine.
type Tracker struct {
	grid  Grid
	shape *pageShape
	pages pageSet[trackerPage]

	loaders soa.Loaders[loaderState]
	added   uint64
	first   LoaderID // the oldest loader, if it is not stale
	changed []int32  // rows; one may be listed twice, or no longer be marked
	moves   []move   // of the next update; until it starts, only the removed loaders

	active        int
	events        *Events
	spareEvents   []*Events
	subscriptions []*Subscription
	demands       []*demand // one for each open streamer
}

type trackerPage struct {
	kept   bitpage.Counter // loaders whose UnloadRadius covers the chunk
	active mask            // preloaded or loaded
	loaded mask
	run    int32 // a guess at this page's place in the run list being filled
}

// loaderState is the part of a loader that no loop reads as a column.
type loaderState struct {
	reach  reach
	region Region // as of the last update
	feeds  *Feed
	radii  [3]int32
	cap    Coord
	view   View
}

// move is one loader's change in an update.
type move struct {
	id       LoaderID
	row      int32
	removed  bool
	from, to Region
	feeds    *Feed // set on removal, when the row no longer holds them
}

// NewTracker returns a tracker with no loaders.
func NewTracker(g Grid) (*Tracker, error) {
	g, err := g.checked()
	if err != nil {
		return nil, err
	}
	t := &Tracker{grid: g, shape: newPageShape(g)}
	t.events = t.newEvents()
	return t, nil
}

// Add adds a loader. After an error nothing has changed.
func (t *Tracker) Add(l Loader) (LoaderID, error) {
	l, r, center, err := t.grid.place(l)
	if err != nil {
		return 0, err
	}
	row := t.loaders.Add()
	t.added++
	t.loaders.Order()[row] = t.added
	t.loaders.Payload()[row].region = noRegion
	t.write(row, l, r, center)
	return t.id(row), nil
}

// Set replaces all of a loader's settings. After an error nothing has changed.
func (t *Tracker) Set(id LoaderID, l Loader) error {
	row, err := t.row(id)
	if err != nil {
		return err
	}
	l, r, center, err := t.grid.place(l)
	if err != nil {
		return err
	}
	t.write(row, l, r, center)
	return nil
}

// Move changes a loader's position. After an error nothing has changed.
func (t *Tracker) Move(id LoaderID, pos Vec3) error {
	row, err := t.row(id)
	if err != nil {
		return err
	}
	center, err := t.grid.locate(pos)
	if err != nil {
		return err
	}
	if chunk := &t.loaders.Chunk()[row]; center != coordOf(*chunk) {
		if err := t.grid.checkRange(center, t.loaders.Payload()[row].reach.unload); err != nil {
			return err
		}
		chunk[0], chunk[1], chunk[2] = center.X, center.Y, center.Z
		t.markChanged(row)
	}
	p := &t.loaders.Pos()[row]
	p[0], p[1], p[2] = pos.X, pos.Y, pos.Z
	return nil
}

// Look changes where a loader looks. After an error nothing has changed.
func (t *Tracker) Look(id LoaderID, v View) error {
	row, err := t.row(id)
	if err != nil {
		return err
	}
	if err := v.check(); err != nil {
		return err
	}
	if l := &t.loaders.Payload()[row]; l.view != v {
		l.view = v
		if len(t.demands) > 0 { // only streamers care
			t.markChanged(row)
		}
	}
	return nil
}

// Remove removes a loader. Its ID is stale at once, and its chunks are let go at the next update.
func (t *Tracker) Remove(id LoaderID) error {
	row, err := t.row(id)
	if err != nil {
		return err
	}
	if l := &t.loaders.Payload()[row]; t.loaders.Placed()[row] {
		t.moves = append(t.moves, move{id: id, row: int32(row), removed: true, from: l.region, to: noRegion, feeds: l.feeds})
	}
	t.loaders.Remove(row)
	return nil
}

func (t *Tracker) write(row int, l Loader, r reach, center Coord) {
	s := &t.loaders.Payload()[row]
	radii := [3]int32{int32(l.Radius), int32(l.PreloadRadius), int32(l.UnloadRadius)}
	if !t.loaders.Placed()[row] || radii != s.radii || r != s.reach || l.View != s.view || center != coordOf(t.loaders.Chunk()[row]) {
		t.markChanged(row)
	}
	s.reach, s.radii, s.cap, s.view = r, radii, l.Cap, l.View
	t.loaders.Pos()[row] = [3]float64{l.Pos.X, l.Pos.Y, l.Pos.Z}
	t.loaders.Chunk()[row] = center.array()
}

func (t *Tracker) markChanged(row int) {
	if changed := t.loaders.Changed(); !changed[row] {
		changed[row] = true
		t.changed = append(t.changed, int32(row))
	}
}

func (t *Tracker) id(row int) LoaderID { return LoaderID(t.loaders.Handle(row)) }

func (t *Tracker) row(id LoaderID) (int, error) {
	row, ok := t.loaders.Row(soa.LoadersHandle(id))
	if !ok {
		return 0, fmt.Errorf("%w %v: it was removed or never added", ErrUnknownLoader, id)
	}
	return row, nil
}
