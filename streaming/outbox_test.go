package streaming_test

import (
	"fmt"
	"runtime"
	"testing"

	. "github.com/chunkstream/chunkstream/streaming"
)

func pull[T any](o *Outbox[T], most int) (list []Delivery[T]) {
	for len(list) < most {
		d, more := o.Next()
		if !more {
			break
		}
		list = append(list, d)
	}
	return list
}

func TestAJoinerGetsItsOwnChunkFirstAndThenTheNearest(t *testing.T) {
	t.Parallel()
	s := newServer(t, columns, Config[int32]{})
	s.add(Loader{Radius: 20})
	s.fill(4)
	id := s.add(Loader{Pos: columns.Center(at(3, 0, 2)), Radius: 8})
	outbox := must(s.Outbox(id))
	equal(t, "before an update", pull(outbox, 1), nil)
	s.frame()
	list, last := pull(outbox, 999), int32(0)
	equal(t, "first", list[0], Delivery[int32]{Kind: Entered, Pos: at(3, 0, 2), Data: 3})
	for _, d := range list {
		distance := distanceOf(at(d.Pos.X-3, 0, d.Pos.Z-2))
		equal(t, "outwards", distance >= last, true)
		last = distance
	}
	equal(t, "deliveries", len(list), 289)
}

func TestEditsMergeAndTakeTurnsWithNewChunks(t *testing.T) {
	t.Parallel()
	withRig(t, usual(Coord{}), Config[content]{Budget: 400}, func(t *testing.T, r *rig) {
		outbox := must(r.Outbox(r.id))
		r.frame()
		for _, d := range pull(outbox, 3) {
			for range 10 {
				r.edit(d.Pos)
				r.frame()
			}
		}
		r.edit(at(3, 3, 3)) // not yet sent
		r.frame()
		var kinds []string
		for _, d := range pull(outbox, 8) {
			kinds = append(kinds, fmt.Sprint(d.Kind, d.Data.Edits))
		}
		equal(t, "deliveries", kinds, []string{"updated 10", "entered 0", "updated 10", "entered 0", "updated 10", "entered 0", "entered 0", "entered 0"})
		ok(t, r.tracker.Remove(r.id))
		r.frame()
		equal(t, "left", len(pull(outbox, 999)), 8)
	})
}

// Not parallel, since it measures the heap.
func TestASlowClientOnAFastFlightCostsOnlyItsView(t *testing.T) {
	s := newServer(t, columns, Config[int32]{Budget: 200, Slots: Unbounded(0)})
	id := s.add(Loader{Radius: 8, UnloadRadius: 9})
	slow, silent := must(s.Outbox(id)), must(s.Outbox(id))
	fly := func(from, to int32) {
		for x := from; x < to; x++ {
			s.move(id, columns.Center(at(2*x, 0, 0)))
			s.frame()
			ok(t, s.Edit(at(2*x, 0, 0), func(*int32) {}))
			s.Discard(at(2*x, 0, 0))
			for _, d := range pull(slow, 16) {
				if d.Kind != Left && (d.Data != d.Pos.X || distanceOf(at(d.Pos.X-2*x, 0, d.Pos.Z)) > 9) {
					t.Fatalf("at %d: %+v", 2*x, d)
				}
			}
		}
	}
	fly(0, 500)
	before := liveHeap()
	fly(500, 5000)
	if grown := liveHeap() - before; grown > 64<<10 {
		t.Errorf("the heap grew by %d bytes", grown)
	}
	equal(t, "what a client that never read gets", len(pull(silent, 9999)), 289)
}

func TestAnEditWhoseChunkIsEvictedInThatTickIsReportedAgain(t *testing.T) {
	t.Parallel()
	tracker := must(NewTracker(columns))
	id := must(tracker.Add(Loader{Radius: 2, UnloadRadius: 3}))
	s := must(NewStreamer(tracker, Config[content]{Source: &testSource{}, Slots: LRU(25), Budget: 25}))
	defer s.Close()
	feed, client, edge := must(s.Feed(id)), map[Coord]int{}, at(-2, 0, 0)
	for i, x := range []int32{0, 1, 0} {
		if i == 1 {
			ok(t, s.Edit(edge, func(v *content) { v.Edits++ }))
		}
		ok(t, tracker.Move(id, columns.Center(at(x, 0, 0))))
		tracker.Update()
		for _, change := range s.Tick().Changes {
			if v, resident := s.Get(change.Pos); change.Kind == ChunkEdited && resident && feed.Has(change.Pos) {
				client[change.Pos] = v.Edits
			}
		}
		for e := range feed.Read() {
			v, _ := s.Get(e.Pos)
			client[e.Pos] = v.Edits
		}
		equal(t, "the client's copy", client[edge], i/2)
	}
}

func TestAnUpdateWaitsWhileItsChunkIsEvicted(t *testing.T) {
	t.Parallel()
	s := newServer(t, columns, Config[int32]{Slots: LRU(25), Budget: 25})
	id, edge := s.add(Loader{Radius: 2, UnloadRadius: 3}), at(-2, 0, 0)
	outbox := must(s.Outbox(id))
	s.frame()
	pull(outbox, 99)
	ok(t, s.Edit(edge, func(v *int32) { *v = 7 }))
	s.frame() // the client is slow, and reads only after the step
	s.move(id, columns.Center(at(1, 0, 0)))
	s.frame()
	equal(t, "deliveries after a step", len(pull(outbox, 99)), 5)
	s.move(id, Vec3{})
	s.frame()
	equal(t, "after a step back", pull(outbox, 99), []Delivery[int32]{{Kind: Updated, Pos: edge, Data: 7}})
}

func TestCloseDoesNoWorkForEachChunkThatAnOutboxHasSent(t *testing.T) {
	s := newServer(t, columns, Config[int32]{Budget: 1 << 20})
	s.add(Loader{Radius: 100})
	s.frame()
	sent := sendAll(openOutboxes(s.Streamer))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	ok(t, s.Close())
	runtime.ReadMemStats(&after)
	if bytes := int(after.TotalAlloc - before.TotalAlloc); sent != 201*201 || bytes > 16*sent {
		t.Errorf("Close allocated %d bytes for %d chunks", bytes, sent)
	}
}
