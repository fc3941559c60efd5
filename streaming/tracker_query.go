package streaming

import (
	"iter"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// Grid returns the tracker's grid, with the default chunk size filled in.
func (t *Tracker) Grid() Grid {
	g := t.grid
	if g.Bounds != nil {
		g.Bounds = new(*g.Bounds)
	}
	return g
}

// Loader returns a loader's latest settings, with its radii clamped.
func (t *Tracker) Loader(id LoaderID) (Loader, error) {
	row, err := t.row(id)
	if err != nil {
		return Loader{}, err
	}
	return t.loaderAt(row), nil
}

func (t *Tracker) loaderAt(row int) Loader {
	s := t.loaders.Payload()[row]
	return Loader{
		Pos:    s.pos,
		Radius: int(s.radii[0]), PreloadRadius: int(s.radii[1]), UnloadRadius: int(s.radii[2]),
		Cap: s.cap, View: s.view, Share: s.share, Round: s.round,
	}
}

// Loaders yields every loader with its latest settings. The loop may move or remove loaders.
func (t *Tracker) Loaders() iter.Seq2[LoaderID, Loader] {
	return func(yield func(LoaderID, Loader) bool) {
		for row := range t.loaders.Rows() {
			if !yield(t.loaders.Payload()[row].id, t.loaderAt(row)) {
				return
			}
		}
	}
}

// Region returns what a loader covered at the last update. Before its first, the boxes are empty.
func (t *Tracker) Region(id LoaderID) (Region, error) {
	row, err := t.row(id)
	if err != nil {
		return regionOf(&space.NoRegion), err
	}
	return regionOf(&t.loaders.Payload()[row].region), nil
}

// State returns a chunk's state as of the last update.
func (t *Tracker) State(c Coord) ChunkState {
	t.must()
	p := t.pages.Find(t.shape.Key(space.Coord(c)))
	if p == nil {
		return ChunkInactive
	}
	return p.state(t.shape.Bit(space.Coord(c)))
}

func (p *trackerPage) state(bit int) ChunkState {
	switch {
	case p.loaded.Has(bit):
		return ChunkLoaded
	case p.active.Has(bit):
		return ChunkPreloaded
	}
	return ChunkInactive
}

// RefCount returns the number of loaders whose UnloadRadius covered a chunk at the last update.
func (t *Tracker) RefCount(c Coord) int {
	t.must()
	p := t.pages.Find(t.shape.Key(space.Coord(c)))
	if p == nil {
		return 0
	}
	return p.kept.At(t.shape.Bit(space.Coord(c)))
}

// LoadersAt yields the loaders that [Tracker.RefCount] counts. It looks at every loader.
func (t *Tracker) LoadersAt(c Coord) iter.Seq[LoaderID] {
	return func(yield func(LoaderID) bool) {
		for id, region := range t.regions() {
			if region.Unload.Contains(space.Coord(c)) && !yield(id) {
				return
			}
		}
	}
}

// ActiveCount returns the number of loaded and preloaded chunks.
func (t *Tracker) ActiveCount() int { return t.active }

// Active yields every loaded and preloaded chunk. The loop must not call Update.
func (t *Tracker) Active() iter.Seq2[Coord, ChunkState] {
	return func(yield func(Coord, ChunkState) bool) {
		for key, p := range t.pages.All() {
			for bit := range p.active.All() {
				if !yield(Coord(t.shape.Coord(key, bit)), p.state(bit)) {
					return
				}
			}
		}
	}
}

// regions yields the regions of the last update, those of loaders removed since included.
func (t *Tracker) regions() iter.Seq2[LoaderID, space.Region] {
	return func(yield func(LoaderID, space.Region) bool) {
		for row := range t.loaders.Rows() {
			if !yield(t.loaders.Payload()[row].id, t.loaders.Payload()[row].region) {
				return
			}
		}
		for i := range t.moves {
			if !yield(t.moves[i].id, t.moves[i].from) {
				return
			}
		}
	}
}

// gridInfo returns what a loader sees, or if there is no such loader the oldest.
func (t *Tracker) gridInfo(viewer LoaderID) GridInfo {
	var l *loaderState
	if row, ok := t.loaders.Row(soa.LoadersHandle(viewer)); ok {
		l = t.loaders.Payload()[row]
	} else if oldest := t.byAge.First(); oldest != nil {
		l = oldest.Value
	} else {
		return GridInfo{Box: boxOf(space.NoBox)}
	}
	return GridInfo{Box: boxOf(l.region.Load.Box), Center: Coord(l.region.Center), Reach: l.reach.load, Round: l.round}
}
