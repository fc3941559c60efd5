package slots

import (
	"slices"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

const (
	// enoughRanked is the effort, in chunks scored and pages visited, after which no further want is ranked.
	enoughRanked = 1 << 13
	// mostRanked is the effort after which even one want is left unfinished.
	mostRanked = 1 << 18
)

// victims chooses what to evict: from the least urgent class, the chunk that has
// been unwanted longest, or the wanted one with the lowest score.
type victims struct {
	World
	lists  [rank.Wanted]victimList
	scores []rank.Entry
	listed space.Pages[space.Mask] // empty, except while a list is made
}

// victimList is resident chunks of a wanted class, the first to evict last. Each is
// checked when it is taken, so the list need not follow every change.
type victimList struct {
	chunks  []space.Coord
	moves   int // the demand's count when it was made
	weights rank.Weights
}

func newVictims(w World) victims {
	w.Chunks.KeepAges(soa.ClassTrailing)
	return victims{World: w}
}

// from returns the first victim among the classes from one on, if there is one.
func (v *victims) from(first soa.Class) (no resident.Chunk) {
	for class := resident.Classes; class > first; {
		switch class--; {
		case v.Chunks.Count(resident.Resident, class) == 0:
		case class >= rank.Wanted:
			p, m := v.Chunks.Oldest(class, 1)
			return p.Chunk(m.First())
		default:
			return v.lowest(class)
		}
	}
	return no
}

func (v *victims) lowest(class soa.Class) resident.Chunk {
	l := &v.lists[class]
	// With many wants, the list is made anew only when about all of them have moved.
	if v.Demand.Moves()-l.moves >= v.Demand.Len() || l.weights != v.Scorer.Weights() {
		l.chunks = l.chunks[:0]
	}
	for {
		if len(l.chunks) == 0 {
			v.list(l, class)
		}
		last := len(l.chunks) - 1
		if c := v.Chunks.At(l.chunks[last]); c.State() == resident.Resident && c.Class() == class {
			return c
		}
		l.chunks = l.chunks[:last]
	}
}

// list ranks the resident chunks of a class by the best score that a want gives each.
// If that is too much work it ranks those of a few wants, lists the worst of them,
// and takes the next few wants the next time.
func (v *victims) list(l *victimList, class soa.Class) {
	scores, effort, whole := v.scores[:0], 0, true
	var w space.Walk
	for want := range v.Demand.InRotation(class) {
		effort++
		if zone, ok := want.ZoneOf(class); ok {
			for w.StartZones(v.Scorer.Shape, &want.Zones[zone], want.Inner(zone)); (effort < mostRanked || len(scores) == 0) && w.Next(); effort++ {
				p := v.Chunks.Find(w.Key)
				p.KeepState(&w.Mask, resident.Resident)
				p.KeepClass(&w.Mask, class)
				for bit := range w.Mask.All() {
					c := v.Scorer.Shape.Coord(w.Key, bit)
					scores = append(scores, rank.Entry{Key: v.Scorer.Key(&want.Area, class, c), Pos: c})
					effort++
				}
			}
		}
		if effort >= enoughRanked && len(scores) > 0 {
			whole = false
			break
		}
	}
	v.Scorer.Sort(scores)
	for _, e := range scores { // best first, so each chunk is listed at its best score
		page, bit := v.Scorer.Shape.Key(e.Pos), v.Scorer.Shape.Bit(e.Pos)
		if listed := v.listed.Obtain(page); !listed.Has(bit) {
			listed.Set(bit)
			l.chunks = append(l.chunks, e.Pos)
		}
	}
	for _, c := range l.chunks {
		if page := v.Scorer.Shape.Key(c); v.listed.Find(page) != nil {
			*v.listed.Find(page) = space.Mask{}
			v.listed.Release(page)
		}
	}
	if !whole {
		l.chunks = slices.Delete(l.chunks, 0, len(l.chunks)*7/8)
	}
	l.moves, l.weights, v.scores = v.Demand.Moves(), v.Scorer.Weights(), scores
}
