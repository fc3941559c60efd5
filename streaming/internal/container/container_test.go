package container

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/chunkstream/chunkstream/internal/property"
)

func random(t *testing.T) *rand.Rand { return rand.New(rand.NewPCG(uint64(property.Seed(t)), 0)) }

type item struct{ key, place int }

func (i *item) Before(o *item) bool { return i.key < o.key }
func (i *item) Placed(place int)    { i.place = place }

func TestAHeapKeepsTheLeastFirstAndTellsEachItemItsPlace(t *testing.T) {
	r := random(t)
	var h Heap[*item]
	var model []*item
	for range 3000 {
		switch i := r.IntN(len(model) + 1); {
		case i == len(model) || len(model) < 60 && r.IntN(2) == 0:
			model = append(model, &item{key: r.IntN(50)})
			h.Push(model[len(model)-1])
		case r.IntN(2) == 0:
			model[i].key = r.IntN(50)
			h.Replace(model[i].place, model[i])
		default:
			if got := h.Remove(model[i].place); got != model[i] || got.place != 0 {
				t.Fatalf("removed %+v, want %+v at place 0", got, model[i])
			}
			model = slices.Delete(model, i, i+1)
		}
		for _, v := range model {
			if h.Len() != len(model) || h.At(v.place) != v || v.key < h.At(1).key {
				t.Fatalf("%+v is out of place among %d, whose first is %+v", v, h.Len(), h.At(1))
			}
		}
	}
}

func TestListsKeepTheirOrderThroughRemovalsAndAppends(t *testing.T) {
	r := random(t)
	var lists [2]List[int]
	var models [2][]*Link[int]
	for range 3000 {
		a := r.IntN(2)
		switch n := r.IntN(20); {
		case n == 0:
			lists[a].Append(&lists[1-a])
			models[a], models[1-a] = append(models[a], models[1-a]...), nil
		case n < 9 || len(models[a]) == 0:
			l := &Link[int]{}
			lists[a].Push(l)
			models[a] = append(models[a], l)
		default:
			i := r.IntN(len(models[a]))
			if lists[a].Remove(models[a][i]); models[a][i].Listed() {
				t.Fatal("a removed link is still listed")
			}
			models[a] = slices.Delete(models[a], i, i+1)
		}
		for i := range lists {
			var got []*Link[int]
			for l := lists[i].First(); l != nil && l.Listed(); l = l.Next() {
				got = append(got, l)
			}
			if !slices.Equal(got, models[i]) {
				t.Fatalf("list %d is %v, want %v", i, got, models[i])
			}
		}
	}
}

func TestAFIFOKeepsItsOrderAndItsStorageFollowsItsLength(t *testing.T) {
	r := random(t)
	var q FIFO[int]
	pushed, popped := 0, 0
	for _, length := range []int{10, 20_000, 10} {
		for range 50_000 {
			if q.Len() < length && r.IntN(8) > 0 || q.Len() == 0 {
				q.Push(pushed)
				pushed++
				continue
			}
			front := *q.Front()
			if got := q.Pop(); front != popped || got != popped {
				t.Fatalf("the front was %d and the pop gave %d, want %d", front, got, popped)
			}
			popped++
		}
		if q.Trim(); q.Len() != pushed-popped || cap(q.items) > 16*length+4096 {
			t.Fatalf("%d items in room for %d, want %d items", q.Len(), cap(q.items), pushed-popped)
		}
	}
}

func TestSparesAreReusedAndLetGoAfterABurst(t *testing.T) {
	var s Spares[int]
	if n := testing.AllocsPerRun(10, func() { s.Put(s.Get()) }); n != 0 {
		t.Errorf("steady use allocates %v times", n)
	}
	burst := make([]*int, 10_000)
	for i := range burst {
		burst[i] = s.Get()
	}
	for _, v := range burst {
		s.Put(v)
	}
	if s.InUse() != 0 || len(s.free) > 64 {
		t.Errorf("%d are in use and %d are kept", s.InUse(), len(s.free))
	}
}
