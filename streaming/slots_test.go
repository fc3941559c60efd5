package streaming_test

import (
	"testing"

	. "github.com/chunkstream/chunkstream/streaming"
)

var preloading = Loader{Radius: 3, PreloadRadius: 4, UnloadRadius: 5}

func TestModularEvictsTheChunk8AwayJustBeforeThePut(t *testing.T) {
	withRig(t, usual(Coord{}), Config[content]{Slots: Modular(8, 8, 8)}, func(t *testing.T, r *rig) {
		r.settle()
		equal(t, "slot of a negative chunk", r.sink.slotOf[at(-1, -2, -3)], 7+8*(6+8*5))
		r.forget()
		r.moveTo(at(8, 0, 0))
		r.settle()
		equal(t, "sink calls", len(r.sink.log), 2*343)
		for log := r.sink.log; len(log) > 0; log = log[2:] {
			put := log[1]
			equal(t, "drop", log[0], sinkCall{Slot: put.Slot, Pos: at(put.Pos.X-8, put.Pos.Y, put.Pos.Z)})
		}
	})
}

func TestCachedChunkReturnsWithoutUpload(t *testing.T) {
	for _, slots := range []Slots{{}, LRU(700), Modular(20, 8, 8)} {
		withRig(t, usual(Coord{}), Config[content]{Slots: slots}, func(t *testing.T, r *rig) {
			r.settle()
			r.moveTo(at(10, 0, 0))
			equal(t, "cached", r.settle().CachedCount, 343)
			equal(t, "deactivated", len(r.changed(ChunkDeactivated)), 343)
			r.forget()
			r.moveTo(Coord{})
			r.wantState(r.frame(), Idle, StallNone)
			equal(t, "activated", len(r.changed(ChunkActivated)), 343)
			equal(t, "source and sink calls", [2]int{len(r.source.calls), len(r.sink.log)}, [2]int{686, 0})
		})
	}
}

func TestTheLongestUnwantedChunkIsEvictedFirst(t *testing.T) {
	for _, slots := range []Slots{LRU(4), Unbounded(3)} {
		withRig(t, Loader{}, Config[content]{Slots: slots}, func(t *testing.T, r *rig) {
			for _, x := range []int32{1, 2, 3, 4, 5, 2, 6, 7} {
				r.moveTo(at(x, 0, 0))
				r.frame()
			}
			equal(t, "resident", len(r.sink.slots), 4)
			r.wantResident(Box{Min: at(5, 0, 0), Max: at(7, 0, 0)})
			equal(t, "the chunk visited twice is kept", r.sink.has(at(2, 0, 0)), true)
		})
	}
}

func TestExactlyEnoughSlotsLeaveNoHoleAfterAStepOutAndBack(t *testing.T) {
	for _, slots := range []Slots{LRU(343), Modular(7, 7, 7)} {
		withRig(t, usual(Coord{}), Config[content]{Slots: slots}, func(_ *testing.T, r *rig) {
			for _, x := range []int32{0, 1, 0} {
				r.moveTo(at(x, 0, 0))
				r.wantState(r.settle(), Idle, StallNone)
				r.wantResident(cube(at(x, 0, 0), 3))
			}
		})
	}
}

func TestPreloadsThatShareSlotsDoNotThrash(t *testing.T) {
	withRig(t, preloading, Config[content]{Slots: Modular(8, 8, 8), Workers: 3}, func(t *testing.T, r *rig) {
		for x := range int32(10) {
			r.moveTo(at(x, 0, x/3))
			r.wantState(r.settle(), Idle, StallNone)
			calls := len(r.source.calls)
			for range 50 {
				r.frame()
			}
			equal(t, "source calls while standing still", len(r.source.calls), calls)
		}
	})
}

func TestPreloadingHasTheNewSlabReadyAtEachCrossing(t *testing.T) {
	withRig(t, preloading, Config[content]{Slots: Modular(9, 9, 9)}, func(t *testing.T, r *rig) {
		for x := range int32(12) {
			r.settle()
			r.wantResident(cube(at(x+1, 0, 0), 3))
			r.moveTo(at(x+1, 0, 0))
			equal(t, "pending", r.frame().PendingCount, 0)
		}
	})
}

func TestAFarLoaderGetsItsNearest27FromAFullLRU(t *testing.T) {
	withRig(t, usual(Coord{}), Config[content]{Slots: LRU(343)}, func(t *testing.T, r *rig) {
		r.settle()
		must(r.tracker.Add(usual(at(100, 0, 0))))
		for range 200 {
			r.frame()
		}
		r.wantResident(cube(at(100, 0, 0), 1))
		r.wantResident(cube(Coord{}, 2)) // the farthest chunks gave way
		equal(t, "drops and source calls", [2]int{r.drops(), len(r.source.calls)}, [2]int{27, 343 + 27})
	})
}

func TestFlightsAndHintsNeverEvictAVisibleChunk(t *testing.T) {
	for _, slots := range []Slots{LRU(343), Modular(7, 7, 7)} {
		withRig(t, usual(Coord{}), Config[content]{Slots: slots}, func(t *testing.T, r *rig) {
			r.settle()
			must(r.Predict(&line{to: mid(at(56, 0, 0))}))
			must(r.PreloadView(Hint{Pos: mid(at(0, 70, 0)), Radius: 3}))
			must(r.PreloadView(Hint{Pos: mid(at(0, 0, 70)), Radius: 3, Urgent: true}))
			r.wantState(r.settle(), Idle, StallNone)
			equal(t, "drops and source calls", [2]int{r.drops(), len(r.source.calls)}, [2]int{0, 343})
			r.moveTo(at(1, 0, 0))
			r.wantState(r.settle(), Idle, StallNone)
		})
	}
}

func TestTooFewSlotsStallWithoutADrop(t *testing.T) {
	for _, workers := range []int{0, 3} {
		withRig(t, usual(Coord{}), Config[content]{Slots: LRU(100), Workers: workers}, func(t *testing.T, r *rig) {
			st := r.settle()
			for range 100 {
				r.wantState(r.frame(), Stalled, StallNoSlot)
			}
			equal(t, "resident, drops and source calls", [3]int{st.TotalLoaded, r.drops(), len(r.source.calls)}, [3]int{100, 0, 100})
		})
	}
}

func TestBytesFullOfCachedChunksMakesRoomAfterATeleport(t *testing.T) {
	t.Parallel()
	size := func(v content) int64 { return int64(10 + 3*(v.Pos.X&3) + 1000*int32(v.Edits)) }
	for _, workers := range []int{0, 3} {
		withRig(t, usual(Coord{}), Config[content]{Slots: Bytes(6000), Size: size, Workers: workers, Budget: 20}, func(t *testing.T, r *rig) {
			used := func() (sum int64) {
				for c := range r.sink.slotOf {
					v, _ := r.Get(c)
					sum += size(v)
				}
				return sum
			}
			for _, x := range []int32{0, 50, 100} {
				r.moveTo(at(x, 0, 0))
				r.wantState(r.settle(), Idle, StallNone)
				equal(t, "within the bound, and using it", used() <= 6000 && (x == 0 || used() > 5980), true)
			}
			equal(t, "source calls", len(r.source.calls), 3*343)

			// Edits make the view too large, so its farthest chunks give way, for good.
			r.edit(at(100, 0, 0), at(100, 0, 0))
			r.frames(10)
			calls := len(r.source.calls)
			r.wantState(r.frames(50), Stalled, StallNoSlot)
			r.wantResident(cube(at(100, 0, 0), 2))
			equal(t, "within the bound, with no loads wasted", [2]any{used() <= 6000, len(r.source.calls)}, [2]any{true, calls})
		})
	}
}

func TestAChunkLargerThanAllTheBytesHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	size := func(v content) int64 { return map[bool]int64{true: 1 << 62, false: 1}[v.Pos == Coord{}] }
	withRig(t, usual(Coord{}), Config[content]{Slots: Bytes(1000), Size: size}, func(t *testing.T, r *rig) {
		r.settle()
		st := r.frames(20)
		r.wantState(st, Stalled, StallNoSlot)
		equal(t, "loaded and source calls", [2]int{st.TotalLoaded, len(r.source.calls)}, [2]int{342, 343})
	})
}

func TestWithoutASinkExplainStillGivesEachResidentChunkASlotOfItsOwn(t *testing.T) {
	s := newServer(t, columns, Config[int32]{Budget: 100, Slots: Unbounded(0)})
	id := s.add(Loader{Radius: 2})
	had := map[Coord]int{}
	for x := range int32(20) {
		s.move(id, columns.Center(at(x, 0, 0)))
		s.frame()
		taken := map[int]bool{}
		for c := range must(s.tracker.Region(id)).Load.All() {
			slot := s.Explain(c).Slot
			if old, ok := had[c]; slot < 0 || slot >= 25 || taken[slot] || ok && slot != old {
				t.Fatalf("at %d, chunk %v has slot %d; those before were %v", x, c, slot, had)
			}
			taken[slot], had[c] = true, slot
		}
	}
}
