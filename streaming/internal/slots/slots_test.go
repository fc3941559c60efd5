package slots

import (
	"slices"
	"testing"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/demand"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// row drives a policy as a streamer would, in a world one chunk wide.
type row struct {
	Policy
	t        *testing.T
	table    *resident.Table[int64]
	demand   *demand.Demand
	evicted  []int32
	reopened []int32
}

func newRow(t *testing.T, policy func(World) Policy) *row {
	shape := space.NewShape(space.Vec{X: 1})
	r := &row{t: t, table: resident.NewTable[int64](shape, 0), demand: demand.New(shape)}
	scorer := &rank.Scorer{Shape: shape}
	scorer.SetWeights(rank.Weights{Distance: 1})
	r.table.Waiting = func(c resident.Chunk) { r.reopened = append(r.reopened, c.Pos().X) }
	r.table.Forgotten = r.table.Waiting
	r.Policy = policy(World{Chunks: &r.table.Chunks, Demand: r.demand, Scorer: scorer})
	return r
}

func (r *row) at(x int32) resident.Chunk { return r.table.Obtain(space.Coord{X: x}) }

// want asks for the chunks from one to another, and likes the first best.
func (r *row) want(class soa.Class, from, to int32) *demand.Want {
	w, box := r.demand.Add(class), space.Box{Min: space.Coord{X: from}, Max: space.Coord{X: to}}
	r.demand.Set(w, box.Min, rank.Zones{{Box: box}, space.NoZone, space.NoZone}, uint32(to-from), rank.View{})
	r.publish()
	return w
}

func (r *row) end(w *demand.Want) { r.demand.Remove(w); r.publish() }

func (r *row) publish() {
	r.table.Age()
	r.demand.Publish(func(key space.Key, wanted *[rank.Wanted]*space.Mask, _ bool) { r.table.Classify(key, wanted, nil, nil) })
}

func (r *row) evict(p *resident.Page, m space.Mask) {
	for bit := range m.All() {
		r.evicted = append(r.evicted, p.Chunk(bit).Pos().X)
	}
	r.Free(p, &m, r.table.Evict(p, &m, &space.Mask{}, nil))
}

func (r *row) load(size int64, want Answer, xs ...int32) {
	r.t.Helper()
	for _, x := range xs {
		victim, answer := r.Room(r.at(x), size)
		for ; answer == Evict; victim, answer = r.Room(r.at(x), size) {
			r.evict(victim.Alone())
		}
		if answer != want {
			r.t.Fatalf("chunk %d got answer %d, want %d", x, answer, want)
		} else if answer == Fits {
			p, m := r.at(x).Alone()
			r.table.Place(p, &m, []int32{r.Take(r.at(x), size)}, []int64{size})
		}
	}
}

func (r *row) trim() {
	for p, m := r.Surplus(100); p != nil; p, m = r.Surplus(100) {
		r.evict(p, m)
	}
}

// heard checks a list of chunks, and empties it.
func (r *row) heard(list *[]int32, want ...int32) {
	r.t.Helper()
	if !slices.Equal(*list, want) {
		r.t.Fatalf("got chunks %v, want %v", *list, want)
	}
	*list = nil
}

func (r *row) wantLimit(want soa.Class) {
	r.t.Helper()
	if got := r.Limit(); got != want {
		r.t.Fatalf("the limit is %v, want %v", got, want)
	}
}

func TestUnboundedCachesTheChunksThatWereWantedLast(t *testing.T) {
	r := newRow(t, func(w World) Policy { return Unbounded(w, 3) })
	a, b := r.want(soa.ClassNear, 0, 1), r.want(soa.ClassNear, 10, 12)
	r.load(0, Fits, 0, 1, 10, 11, 12)
	r.end(b)
	r.trim()
	r.heard(&r.evicted)
	r.end(a)
	r.trim()
	r.heard(&r.evicted, 10, 11)
}

func TestLRUEvictsTheCachedThenTheLowestScoreAndNeverAnEqual(t *testing.T) {
	r := newRow(t, func(w World) Policy { return LRU(w, 4) })
	r.want(soa.ClassHinted, 0, 2)
	gone := r.want(soa.ClassHinted, 50, 50)
	r.load(0, Fits, 1, 2, 0, 50)
	r.wantLimit(soa.ClassHinted)
	r.end(gone)
	r.wantLimit(rank.Wanted)
	r.want(soa.ClassNear, 10, 14)
	if sure, free := r.Sure(soa.ClassNear), r.Vacant(); sure != 4 || free > 0 {
		t.Fatalf("sure of %d slots, with %v free", sure, free)
	}
	r.load(0, Fits, 10, 11, 12, 13)
	r.load(0, Full, 14)
	r.heard(&r.evicted, 50, 2, 1, 0)
	r.wantLimit(soa.ClassNear)
}

func TestBytesEvictsUntilAChunkFitsAndAfterOneHasGrown(t *testing.T) {
	r := newRow(t, func(w World) Policy { return Bytes(w, 10) })
	r.want(soa.ClassHinted, 0, 2)
	r.load(3, Fits, 0, 1, 2)
	near := r.want(soa.ClassNear, 10, 12)
	r.load(11, Never, 10)
	r.load(6, Fits, 10)
	r.heard(&r.evicted, 2, 1)
	r.load(5, Full, 11)
	r.heard(&r.evicted)
	r.wantLimit(soa.ClassNear) // until something changes
	r.Resize(r.at(10), r.at(10).Slot(), 8)
	r.trim()
	r.heard(&r.evicted, 0)
	r.end(near)
	r.wantLimit(rank.Wanted)
	r.load(10, Fits, 0)
	r.heard(&r.evicted, 10)
}

func TestModularBlocksAChunkUntilItsSlotCanBeHad(t *testing.T) {
	r := newRow(t, func(w World) Policy { return Modular(w, 4, 1, 1) })
	holder := r.want(soa.ClassUrgent, -1, -1)
	r.want(soa.ClassHinted, 0, 20)
	r.load(0, Fits, -1)
	if slot := r.at(-1).Slot(); slot != 3 || r.Admit(r.at(3)) || r.Admit(r.at(7)) || r.Admit(r.at(11)) || !r.Admit(r.at(4)) {
		t.Fatalf("chunk -1 has slot %d, or the wrong chunks were admitted", slot)
	}
	urgent := r.want(soa.ClassNear, 7, 7)
	r.heard(&r.reopened, 7)
	r.end(urgent)
	r.end(holder)
	slices.Sort(r.reopened)
	r.heard(&r.reopened, 3, 11)
	r.load(0, Fits, 3)
	r.heard(&r.evicted, -1)

	// A load under way holds the slot against its equals, but not against a more urgent chunk.
	r.want(soa.ClassNear, 12, 12)
	if r.Claim(r.at(4)).Known() || r.Admit(r.at(8)) || !r.Admit(r.at(12)) || r.Claim(r.at(12)) != r.at(4) {
		t.Fatal("a claim was not honoured, or did not give way")
	}
	r.Abandon(r.at(12))
	r.heard(&r.reopened, 8)
}

func TestEveryFreeNumberIsReusedOnceBeforeAHigherOne(t *testing.T) {
	const count = mostListed + 1000
	var n numbers
	all := n.TakeVacant(nil, count)
	for slots := range slices.Chunk(all, 512) {
		n.Free(nil, nil, slots)
	}
	again := n.TakeVacant([]int32{n.Take(resident.Chunk{}, 0)}, count)
	if slices.Sort(again); !slices.Equal(again, append(all, count)) {
		t.Errorf("got %d slots from %d to %d", len(again), again[0], again[len(again)-1])
	}
}
