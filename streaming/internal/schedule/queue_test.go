package schedule

import (
	"slices"
	"testing"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// row is a queue over a world one chunk wide, where each waiting chunk is in one lane.
type row struct {
	*Queue
	shape   *space.Shape
	waiting map[int32]Lane
	offer   Offer
	now     int64
}

func newRow() *row {
	r := &row{shape: space.NewShape(space.Vec{X: 1}), waiting: map[int32]Lane{}, offer: Offer{Limit: rank.Wanted, Need: 4}}
	scorer := &rank.Scorer{Shape: r.shape}
	scorer.SetWeights(rank.Weights{Distance: 1})
	r.Queue = NewQueue(scorer, r, &Meter{})
	return r
}

func (r *row) Has(lane Lane, c space.Coord) bool {
	l, waits := r.waiting[c.X]
	return waits && l == lane
}

func (r *row) Waiting(Lane, soa.Class) int { return len(r.waiting) } // an upper bound does no harm

func (r *row) Keep(lane Lane, page space.Key, m *space.Mask) {
	all := *m
	for bit := range all.All() {
		if !r.Has(lane, r.shape.Coord(page, bit)) {
			m.Clear(bit)
		}
	}
}

func (r *row) add(class soa.Class, x int32, radii ...int32) *Owner {
	o := &Owner{Area: rank.Area{Class: class}}
	r.Add(o)
	r.move(o, x, radii...)
	return o
}

func (r *row) move(o *Owner, x int32, radii ...int32) {
	from := o.Zones
	o.Center, o.Zones = space.Coord{X: x}, rank.NoZones
	for zone, radius := range radii {
		o.Zones[zone].Box, o.MaxDistance = space.Box{Min: space.Coord{X: x - radius}, Max: space.Coord{X: x + radius}}, uint32(radius)
		for c := range o.Zones[zone].Box.All() {
			r.waiting[c.X] = Fresh
		}
	}
	r.Moved(o, &from)
}

// tick returns the next picks, so many at most.
func (r *row) tick(most int) (xs []int32) {
	r.now++
	r.StartTick(&Tick{Now: r.now, Budget: most})
	for len(xs) < most {
		p, ok := r.Next(&r.offer)
		if !ok {
			break
		}
		r.Took(p)
		delete(r.waiting, p.Pos.X)
		xs = append(xs, p.Pos.X)
	}
	return xs
}

func (r *row) wantRest(t *testing.T, want ...int32) {
	t.Helper()
	if got := r.tick(1000); !slices.Equal(got, want) {
		t.Fatalf("picked %v, want %v", got, want)
	}
}

func TestPicksGoByClassThenByScoreAndStopAtTheLimit(t *testing.T) {
	r := newRow()
	r.add(soa.ClassHinted, 90, 1)
	r.add(soa.ClassNear, 0, 1, 2, 3)
	r.add(soa.ClassUrgent, 50, 0)
	r.offer.Limit = soa.ClassPreload
	r.wantRest(t, 0, -1, 1, 50, -2, 2)
	r.offer.Limit = rank.Wanted
	if r.wantRest(t, -3, 3, 90, 89, 91); !r.Idle() {
		t.Error("the queue is not idle")
	}
}

func TestLoadersShareAClassByTheirShares(t *testing.T) {
	r := newRow()
	r.SetShare(r.add(soa.ClassNear, -1000, 1, 200), 4)
	r.add(soa.ClassNear, 1000, 1, 200)
	r.tick(6) // the Near chunks
	if second := slices.DeleteFunc(r.tick(100), func(x int32) bool { return x < 0 }); len(second) < 19 || len(second) > 21 {
		t.Errorf("the loader with a fifth of the shares got %d of 100 loads", len(second))
	}
}

func TestARetryKeepsItsRankAndAPausedLaneHoldsUpNoOther(t *testing.T) {
	for _, paused := range []bool{false, true} {
		r := newRow()
		o := r.add(soa.ClassNear, 0, 1, 2)
		r.waiting[-1] = Retry
		r.Wake(o, Retry)
		if r.offer.Paused[Retry] = paused; !paused {
			r.wantRest(t, 0, -1, 1, -2, 2)
			continue
		}
		r.wantRest(t, 0, 1, -2, 2)
		r.offer.Paused[Retry] = false
		r.wantRest(t, -1)
	}
}

func TestNearChunksWithoutEndGetHalfOfTheLoads(t *testing.T) {
	r := newRow()
	r.add(soa.ClassNear, -1000, 0, 500)
	jumper, others := r.add(soa.ClassNear, 0, 1), 0
	for i := range int32(patience + 20) {
		r.move(jumper, 10*i, 1)
		for _, x := range r.tick(2) {
			if x < -100 && i >= patience {
				others++
			}
		}
	}
	if others < 18 || others > 22 {
		t.Errorf("the loader that stands got %d of 40 loads", others)
	}
}

func TestAClassThatIsSureToLoadIsDrainedUnranked(t *testing.T) {
	r := newRow()
	r.add(soa.ClassNear, 0, 1, 5)
	r.add(soa.ClassNear, 4, 1, 5)
	r.offer.Sure = func(Lane, soa.Class) int { return 100 }
	for p, ok := r.Next(&r.offer); ok; p, ok = r.Next(&r.offer) {
		if !p.Several {
			t.Fatalf("%v was ranked", p.Pos)
		}
		r.Drain(p, func(page space.Key, m *space.Mask) bool {
			for bit := range m.All() {
				delete(r.waiting, r.shape.Coord(page, bit).X)
			}
			return true
		})
	}
	if len(r.waiting) > 0 || r.scorer.Scored() > 0 || !r.Idle() {
		t.Errorf("%d chunks are left, %d were scored, idle: %v", len(r.waiting), r.scorer.Scored(), r.Idle())
	}
}
