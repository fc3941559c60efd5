package streaming

import (
	"fmt"
	"slices"
	"strings"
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
	// queue. Far down a long queue it is a lower bound, and Why says so.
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
		b.WriteString("; last error: " + strings.Join(strings.Fields(e.Err.Error()), " "))
	}
	return b.String()
}

// Explain tells all that is known of one chunk. It allocates and looks at every
// loader, so it is for debugging and not for each frame.
func (s *Streamer[T]) Explain(c Coord) Explanation {
	d := s.demand
	e := Explanation{ChunkInfo: s.info(c), Loaders: slices.Collect(d.tracker.LoadersAt(c)), Slot: -1}
	row, known := s.rowOf(c)
	if known {
		e.Attempts, e.Err = s.failures.byRow[row].attempts, s.failures.byRow[row].err
	}
	if e.Residency == Resident {
		e.Slot = int(s.chunks.Slot()[row])
	}
	if e.Unsaved {
		e.Err = s.edits.errFor(c)
	}
	exact := true
	if w, rank := d.bestWant(c); w != nil {
		if w.class != ClassPredicted {
			e.Input, _ = d.scorer.input(w, c)
			e.Terms, e.Score = d.scorer.weights.terms(e.Input), rank.score()
		}
		if p, bit := d.locate(c); !p.taken.Has(bit) {
			e.QueuePosition, exact = d.position(rank)
		}
	}
	e.Why = s.why(&e, row, exact)
	return e
}

func (s *Streamer[T]) why(e *Explanation, row int, exact bool) string {
	grid := s.demand.tracker.grid
	switch {
	case e.Residency == Resident:
		return ""
	case s.closed:
		return "the streamer is closed"
	case !grid.bounds().Contains(e.Pos) || grid.flatten(e.Pos) != e.Pos:
		return "it is outside the grid"
	case e.Residency == InFlight && !s.paused:
		return "its load has started"
	case e.Class == ClassTrailing:
		return "it is outside every PreloadRadius"
	case e.Class == ClassUnwanted:
		return "no loader or hint covers it"
	case e.Residency == Failed && !reached(s.now, s.chunks.RetryAt()[row]):
		return fmt.Sprintf("attempt %d failed; the next is in %d ticks", e.Attempts, s.chunks.RetryAt()[row]-s.now)
	case s.paused:
		return "streaming is paused"
	case s.saveQueueFull():
		return fmt.Sprintf("loads wait for %d unsaved chunks to be saved", s.edits.unsaved)
	case s.hasRoom(e.Pos, e.Class) && e.QueuePosition == 0 && e.Residency == Failed:
		return "it waits behind other retries"
	case !s.hasRoom(e.Pos, e.Class) || e.QueuePosition == 0:
		return "no slot: each that it could take holds a chunk at least as urgent"
	case !exact:
		return fmt.Sprintf("it is number %d or later in the queue", e.QueuePosition)
	}
	return fmt.Sprintf("it is number %d in the queue", e.QueuePosition)
}

// position counts the loadable chunks that go before an entry, plus one.
func (d *demand) position(of entry) (n int, exact bool) {
	defer func(effort int) { d.queue.effort = effort }(d.queue.effort)
	d.queue.effort = explainEffort
	before, floor := map[Coord]struct{}{}, of.key
	for row := range d.wants.Rows() {
		w := &d.wants.Payload()[row]
		for tier := range w.tiers {
			d.scan(w, tier, &floor, func(e entry) {
				if e.before(of) {
					before[e.pos] = struct{}{}
				}
				if d.queue.effort < 0 {
					floor = 1<<64 - 1
				}
			})
			if d.queue.effort < 0 {
				return len(before) + 1, false
			}
		}
	}
	return len(before) + 1, true
}
