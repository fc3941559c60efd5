package streaming

import "iter"

// ChunkInfo is the state of one chunk, as a debug map draws it.
type ChunkInfo struct {
	// Pos is the chunk.
	Pos Coord
	// State is its state in the tracker.
	State ChunkState
	// Residency says where its content is.
	Residency Residency
	// Class says how much it is wanted.
	Class Class
	// RefCount is the number of loaders whose UnloadRadius covers it.
	RefCount int
	// Unsaved says that it has an edit that no store holds yet.
	Unsaved bool
}

// Tracker returns the tracker that the streamer follows.
func (s *Streamer[T]) Tracker() *Tracker { return s.demand.tracker }

// LastTick returns what the last Tick returned.
func (s *Streamer[T]) LastTick() TickResult { return s.last }

// IsChunkLoadedAt reports whether the chunk that holds a world position is resident.
func (s *Streamer[T]) IsChunkLoadedAt(pos Vec3) bool {
	c, err := s.demand.tracker.grid.locate(pos)
	_, ok := s.residentRow(c)
	return ok && err == nil
}

// Ready reports whether every chunk within a loader's Radius is resident, and
// what fraction is: the test and the bar of a loading screen. A loader that is
// unknown, or has not been through an update, is not ready.
func (s *Streamer[T]) Ready(id LoaderID) (ready bool, fraction float64) {
	d := s.demand
	row, err := d.tracker.row(id)
	if err != nil || s.closed || !d.tracker.loaders.Placed()[row] {
		return false, 0
	}
	box, resident := d.tracker.loaders.Payload()[row].region.Load, 0
	var w pageWalk
	for w.start(d.shape, box, noBox); w.next(); {
		w.mask.And(&w.mask, &d.pages.find(w.key).resident)
		resident += w.mask.Count()
	}
	if resident == box.count() {
		return true, 1
	}
	return false, float64(resident) / float64(box.count())
}

// Chunks yields the chunks of a box that are wanted, active or in memory. The
// box may be of any size. The loop must not call Update or Tick, or change a request.
func (s *Streamer[T]) Chunks(box Box) iter.Seq[ChunkInfo] {
	d := s.demand
	return func(yield func(ChunkInfo) bool) {
		var w pageWalk
		var used mask
		each := func(box Box) bool {
			for w.start(d.shape, box, noBox); w.next(); {
				p := d.pages.find(w.key)
				if p == nil {
					continue
				}
				p.inUse(&used)
				used.And(&used, &w.mask)
				for bit := range used.All() {
					if !yield(s.info(d.shape.coord(w.key, bit))) {
						return false
					}
				}
			}
			return true
		}
		if box.Empty() {
			return
		}
		lo, hi := d.shape.key(box.Min), d.shape.key(box.Max)
		side := func(lo, hi int32) float64 { return float64(hi) - float64(lo) + 1 }
		if side(lo.X, hi.X)*side(lo.Y, hi.Y)*side(lo.Z, hi.Z) <= float64(d.pages.index.Len()) {
			each(box)
			return
		}
		for key := range d.pages.index.All() {
			if !each(box.Intersect(d.shape.box(key))) {
				return
			}
		}
	}
}

func (s *Streamer[T]) info(c Coord) ChunkInfo {
	t := s.demand.tracker
	info := ChunkInfo{Pos: c, State: t.State(c), RefCount: t.RefCount(c), Class: ClassUnwanted}
	p, bit := s.demand.locate(c)
	if p == nil {
		return info
	}
	if class := p.classOf(bit); class != ClassCached || p.resident.Has(bit) {
		info.Class = class
	}
	if p.known.Has(bit) {
		row := int(p.rows[bit])
		info.Residency, info.Unsaved = s.state(row), s.chunks.Unsaved()[row]
	} else if info.Class < wantedClasses {
		info.Residency = Queued
	}
	return info
}
