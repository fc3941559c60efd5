package lod

import (
	"fmt"
	"iter"
	"slices"

	"github.com/chunkstream/chunkstream/streaming"
)

// Level is one level of a pyramid, with the methods by which a streamer is read.
// So what takes a streamer's Get, or draws its debug map, can take a level's.
// Positions are in chunks of that level.
type Level[T any] struct {
	p     *Pyramid[T]
	level uint8
}

// Levels returns the number of levels.
func (p *Pyramid[T]) Levels() int { return len(p.made().levels) }

// Level returns one level. Like a slice, it panics unless n is from 0 to Levels()-1.
func (p *Pyramid[T]) Level(n int) *Level[T] {
	if n < 0 || n >= p.Levels() {
		panic(fmt.Sprintf("lod: there is no level %d; the coarsest is %d", n, p.Levels()-1))
	}
	return &p.levels[n]
}

// Get returns a resident chunk's content, shown or not.
func (l *Level[T]) Get(c streaming.Coord) (T, bool) { return l.p.Get(Key{l.level, c}) }

// IsShown reports whether a chunk is in the cut.
func (l *Level[T]) IsShown(c streaming.Coord) bool { return l.p.IsShown(Key{l.level, c}) }

// Tracker returns the tracker that holds the pyramid's loaders at this level, under
// the same IDs. It is for reading: change loaders through the pyramid, whose Tick updates it.
func (l *Level[T]) Tracker() *streaming.Tracker { return l.p.made().front.demand.trackers[l.level] }

// LastTick returns what the viewer sees at this level, and the stats and totals of the whole pyramid. It lists no changes.
func (l *Level[T]) LastTick() streaming.TickResult {
	r := l.p.LastTick()
	return streaming.TickResult{Grid: r.Grids[l.level], Stats: r.Stats, Totals: r.Totals, Traffic: r.Traffic}
}

// FrameStats is [Pyramid.FrameStats].
func (l *Level[T]) FrameStats(f streaming.Frame) streaming.FrameStats { return l.p.FrameStats(f) }

// Chunks yields the chunks of a box that are wanted or resident, in no fixed order.
// The box may be of any size. The loop must not tick or close the pyramid.
func (l *Level[T]) Chunks(box streaming.Box) iter.Seq[streaming.ChunkInfo] {
	known := l.p.made().engine.Known(l.level, spaceBox(box))
	return func(yield func(streaming.ChunkInfo) bool) {
		for pos := range known {
			if info := l.info(streaming.Coord(pos)); info.Residency != streaming.Absent && !yield(info) {
				return
			}
		}
	}
}

func (l *Level[T]) info(c streaming.Coord) streaming.ChunkInfo {
	in := l.p.info(Key{l.level, c})
	return streaming.ChunkInfo{
		Pos: c, State: l.Tracker().State(c), RefCount: l.Tracker().RefCount(c),
		Residency: streaming.Residency(in.Residency), Class: streaming.Class(in.Class), Unsaved: in.Unsaved,
	}
}

// Explain is [Pyramid.Explain] in a streamer's terms. It gives no score and no place in the queue.
func (l *Level[T]) Explain(c streaming.Coord) streaming.Explanation {
	k := Key{l.level, c}
	e := l.p.Explain(k)
	return streaming.Explanation{
		ChunkInfo: l.info(c), Loaders: slices.Collect(l.Tracker().LoadersAt(c)),
		Slot: l.p.info(k).Slot, Attempts: e.Attempts, Err: e.Err, Why: e.Why,
	}
}
