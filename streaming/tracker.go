package streaming

import (
	"fmt"

	"github.com/chunkstream/chunkstream/internal/bitpage"
	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// Tracker works out which chunks its loaders want. It knows nothing of their
// content. Make one with [NewTracker]. Changes to loaders take effect at the next
// [Tracker.Update].
//
// A tracker, and its subscriptions, feeds and streamers, belong to one goroutine.
type Tracker struct {
	grid  Grid
	shape *space.Shape
	pages space.Pages[trackerPage]

	loaders soa.Loaders[*loaderState]
	byAge   container.List[*loaderState]
	changed []int32     // rows; one may be listed twice, or no longer be marked
	keys    []space.Key // scratch space for warm
	moves   []move      // of the next update; until it starts, only the removed loaders

	active        int
	events        *Events
	spareEvents   []*Events
	subscriptions container.List[*Subscription]
	streamers     []*wants // one for each open streamer
	ticking       int      // streamers that are inside Tick or Close

	bulky    bool // some storage is large, and will be given back
	bulkyFor int  // updates since it became so
}

type trackerPage struct {
	kept   bitpage.Counter // loaders whose UnloadRadius covers the chunk
	active space.Mask      // preloaded or loaded
	loaded space.Mask
	run    int32 // a guess at this page's place in the run list being filled
}

// loaderState is the part of a loader that no loop reads as a column. It is kept
// outside the table, whose rows are never given back.
type loaderState struct {
	pos       Vec3
	id        LoaderID
	region    space.Region // as of the last update
	followers container.List[follower]
	age       container.Link[*loaderState]
	reach     reach
	radii     [3]int32
	cap       Coord
	view      View
	share     float64
	round     bool
}

// follower is a feed or an outbox. It hears of each update that changes its loader.
type follower interface{ follow(to *space.Region) }

// move is one loader's change in an update.
type move struct {
	id       LoaderID
	row      int32
	removed  bool
	from, to space.Region
	loader   *loaderState
}

// NewTracker returns a tracker with no loaders.
func NewTracker(g Grid) (*Tracker, error) {
	g, err := g.checked()
	if err != nil {
		return nil, err
	}
	t := &Tracker{grid: g, shape: space.NewShape(space.Vec(g.ChunkSize))}
	t.events = t.newEvents()
	return t, nil
}

// Add adds a loader. After an error nothing has changed.
func (t *Tracker) Add(l Loader) (LoaderID, error) {
	if t.shape == nil {
		return 0, errZeroTracker
	}
	l, r, center, err := t.grid.place(l)
	if err != nil {
		return 0, err
	}
	row := t.loaders.Add()
	s := &loaderState{id: LoaderID(t.loaders.Handle(row)), region: space.NoRegion}
	s.age.Value, t.loaders.Payload()[row] = s, s
	t.byAge.Push(&s.age)
	t.write(row, l, r, center)
	return s.id, nil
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
	t.loaders.Payload()[row].pos = pos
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
	if l := t.loaders.Payload()[row]; l.view != v {
		l.view = v
		if len(t.streamers) > 0 { // only streamers care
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
	l := t.loaders.Payload()[row]
	t.byAge.Remove(&l.age)
	if t.loaders.Placed()[row] {
		t.moves = append(t.moves, move{id: id, row: int32(row), removed: true, from: l.region, to: space.NoRegion, loader: l})
	}
	t.loaders.Remove(row)
	return nil
}

func (t *Tracker) write(row int, l Loader, r reach, center Coord) {
	s := t.loaders.Payload()[row]
	radii := [3]int32{int32(l.Radius), int32(l.PreloadRadius), int32(l.UnloadRadius)}
	if !t.loaders.Placed()[row] || radii != s.radii || r != s.reach || l.View != s.view || l.Share != s.share || l.Round != s.round ||
		center != coordOf(t.loaders.Chunk()[row]) {
		t.markChanged(row)
	}
	s.reach, s.radii, s.cap, s.view, s.share = r, radii, l.Cap, l.View, l.Share
	s.pos, s.round = l.Pos, l.Round
	t.loaders.Chunk()[row] = center.array()
}

func (t *Tracker) markChanged(row int) {
	if changed := t.loaders.Changed(); !changed[row] {
		changed[row] = true
		t.changed = append(t.changed, int32(row))
	}
}

func (t *Tracker) row(id LoaderID) (int, error) {
	row, ok := t.loaders.Row(soa.LoadersHandle(id))
	switch {
	case t.shape == nil:
		return 0, fmt.Errorf("%w %v: %w", ErrUnknownLoader, id, errZeroTracker)
	case !ok:
		return 0, fmt.Errorf("%w %v: it was removed or never added", ErrUnknownLoader, id)
	}
	return row, nil
}

func (t *Tracker) loader(id LoaderID) (*loaderState, error) {
	row, err := t.row(id)
	if err != nil {
		return nil, err
	}
	return t.loaders.Payload()[row], nil
}

// must is for the methods that cannot return an error.
func (t *Tracker) must() {
	if t.shape == nil {
		panic(errZeroTracker)
	}
}
