package streaming

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/demand"
	"github.com/chunkstream/chunkstream/streaming/internal/guard"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/schedule"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// explainEffort is how many chunks Explain scores to find a place in the queue.
const explainEffort = 1 << 14

// Explanation says why a chunk is, or is not, in memory.
type Explanation struct {
	ChunkInfo
	// Loaders are those whose UnloadRadius covers the chunk.
	Loaders []LoaderID
	// Input is the chunk as seen by the loader or hint that ranks it highest,
	// Terms are the weighted terms from that, and Score is their sum. All are
	// zero if nothing asks for the chunk, or if its turn comes from a prediction.
	Input PriorityInput
	Terms PriorityWeights
	Score float32
	// QueuePosition is 1 for the next chunk to load, and 0 if it is not in the
	// queue. Far down a long queue it is a lower bound, and Why says so. So it is with
	// several loaders, who take turns: then it counts only the best loader's own chunks.
	QueuePosition int
	// Slot is the chunk's slot, or -1 if it is not resident.
	Slot int
	// Attempts counts the loads that failed in a row.
	Attempts int
	// Err is the last error of loading or saving it, unless a later try succeeded.
	Err error
	// Why says in a few words why the chunk is not resident. It is for people: do not parse it.
	Why string
}

// String returns the explanation in one line.
func (e Explanation) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "chunk %v: %v, %v, class %v", e.Pos, e.State, e.Residency, e.Class)
	if e.Slot >= 0 {
		fmt.Fprintf(&b, ", slot %d", e.Slot)
	}
	if e.Unsaved {
		b.WriteString(", unsaved")
	}
	const shown = 4
	if n := len(e.Loaders); n > shown {
		fmt.Fprintf(&b, "; loaders %v and %d more", e.Loaders[:shown], n-shown)
	} else if n > 0 {
		fmt.Fprintf(&b, "; loaders %v", e.Loaders)
	}
	if t := e.Terms; e.Score > 0 {
		fmt.Fprintf(&b, "; score %.2f = distance %.2f + direction %.2f + lod %.2f + visibility %.2f",
			e.Score, t.Distance, t.Direction, t.LOD, t.Visibility)
	}
	if e.Why != "" {
		b.WriteString("; " + e.Why)
	}
	if e.Err != nil {
		b.WriteString("; last error: " + guard.OneLine(e.Err))
	}
	return b.String()
}

// Explain tells all that is known of one chunk. It allocates and looks at every
// loader, so it is for debugging and not for each frame.
func (s *Streamer[T]) Explain(c Coord) Explanation {
	pos := space.Coord(c)
	info, w := s.made().Info(space.Address{Pos: pos}), s.front.wants
	e := Explanation{ChunkInfo: s.info(pos, info), Loaders: slices.Collect(w.tracker.LoadersAt(c)), Slot: info.Slot, Attempts: info.Attempts, Err: info.Err}
	exact := true
	if want, entry := w.best(pos); want != nil {
		if want.Class != soa.ClassPredicted {
			in, _ := w.scorer.Input(&want.Area, pos)
			e.Input, e.Terms, e.Score = PriorityInput(in), PriorityWeights(w.scorer.Weights().Terms(in)), entry.Score()
		}
		if w.chunks.At(pos).State() <= resident.Due {
			e.QueuePosition, exact = w.position(want, entry)
		}
	}
	e.Why = s.why(&e, exact)
	return e
}

func (s *Streamer[T]) why(e *Explanation, exact bool) string {
	delay := s.engine.Delay(space.Address{Pos: space.Coord(e.Pos)})
	switch {
	case e.Residency == Resident:
		return ""
	case s.engine.Closed():
		return "the streamer is closed"
	case !s.Tracker().grid.chunks().Contains(e.Pos):
		return "it is outside the grid"
	case e.Residency == InFlight:
		return "it " + delay
	case e.Class == ClassTrailing:
		return "it is outside every PreloadRadius"
	case e.Class == ClassUnwanted && e.RefCount > 0:
		return "covered, but not asked for: it is within an UnloadRadius, and has not been within a PreloadRadius"
	case e.Class == ClassUnwanted:
		return "no loader or hint covers it"
	case delay != "":
		return "it " + delay
	case !exact:
		return fmt.Sprintf("it is number %d or later in the queue", e.QueuePosition)
	}
	return fmt.Sprintf("it is number %d in the queue", e.QueuePosition)
}

// best returns the want that ranks a chunk highest, or nil, and the entry that it gives.
func (w *wants) best(c space.Coord) (best *demand.Want, e rank.Entry) {
	e.Pos = c
	for want := range w.demand.Near(space.Box{Min: c, Max: c}) {
		zone := slices.IndexFunc(want.Zones[:], func(z space.Zone) bool { return z.Contains(c) })
		if zone < 0 { // only its box holds the chunk
			continue
		}
		if key := w.scorer.Key(&want.Area, want.ClassOf(zone), c); key > e.Key {
			best, e.Key = want, key
		}
	}
	return best, e
}

// position counts the waiting chunks that go before a want's entry, plus one.
func (w *wants) position(of *demand.Want, entry rank.Entry) (n int, exact bool) {
	rivals := slices.Values([]*demand.Want{of})
	if exact = w.queue.Loaders() <= 1; exact {
		rivals = w.demand.All()
	}
	var before space.Pages[space.Mask] // several wants may have the same chunk
	shape, floor, end := w.scorer.Shape, entry.Key, w.scorer.Scored()+explainEffort
	count := func(e rank.Entry) {
		if e.Before(entry) {
			before.Obtain(shape.Key(e.Pos)).Set(shape.Bit(e.Pos))
		}
		if w.scorer.Scored() > end {
			floor, exact = 1<<64-1, false
		}
	}
	for want := range rivals {
		for lane := schedule.Retry; lane <= schedule.Fresh; lane++ {
			for zone := range want.Zones {
				if w.lanes.Waiting(lane, want.ClassOf(zone)) > 0 {
					w.scorer.Scan(&want.Area, zone, w.queue.Filter(lane), &floor, count)
				}
			}
		}
	}
	for _, m := range before.All() {
		n += m.Count()
	}
	return n + 1, exact
}
