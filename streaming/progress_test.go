package streaming_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/chunkstream/chunkstream/streaming"
)

// failing returns a source that fails wherever bad says so.
func failing(bad func(Coord) bool) Source[int32] {
	return SourceFunc[int32](func(_ context.Context, c Coord) (int32, error) {
		if bad(c) {
			return 0, errSource
		}
		return 0, nil
	})
}

func TestAnUrgentHintWithNoRoomHoldsUpNoView(t *testing.T) {
	t.Parallel()
	s := newServer(t, Grid{}, Config[int32]{Budget: 16, Slots: LRU(2000)})
	must(s.PreloadView(Hint{Pos: mid(at(0, 100, 0)), Radius: 11, Urgent: true}))
	player, pacer := s.add(Loader{Radius: 4}), s.add(Loader{})
	s.within(250, func(tick int) { s.move(pacer, mid(at(int32(100+tick%2), 0, 0))) }, s.isReady(player))
}

func TestAnUrgentHintWithNoRoomStillHurriesVisibleChunks(t *testing.T) {
	t.Parallel()
	s := newServer(t, Grid{}, Config[int32]{Budget: 27, Slots: LRU(500)})
	must(s.PreloadView(Hint{Pos: mid(at(0, 100, 0)), Radius: 4, Urgent: true}))
	s.fill(27)
	s.add(Loader{Radius: 3})
	must(s.PreloadView(Hint{Pos: mid(at(3, 3, 3)), Radius: 1, Urgent: true}))
	s.within(2, nil, s.hasAll(Box{Min: at(2, 2, 2), Max: at(3, 3, 3)}))
}

func TestEveryModularSlotFillsThoughMostChunksAreBlocked(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s := newServer(t, Grid{}, Config[int32]{Budget: 64, Slots: Modular(65, 5, 65)})
	id := s.add(Loader{Radius: 32})
	s.within(450, func(tick int) { s.move(id, mid(at(0, int32(tick/10%2), 0))) }, func() bool { return s.LastTick().Stats.TotalLoaded == 65*5*65 })
	// Once all are blocked, a step looks again only at what it changed.
	for range 40 {
		s.frame()
	}
	before := s.Scored()
	s.move(id, mid(at(1, 0, 0)))
	s.frame()
	if n := s.Scored() - before; n > 40_000 {
		t.Errorf("a step scored %d chunks", n)
	}
}

func TestAfterAnOutageTheOwnChunkComesAtItsFirstRetry(t *testing.T) {
	t.Parallel()
	down, tries := true, 0
	s := newServer(t, Grid{}, Config[int32]{Source: failing(func(c Coord) bool {
		if !down && c == (Coord{}) {
			tries++
		}
		return down
	})})
	s.add(Loader{Radius: 8, PreloadRadius: 10})
	for range 300 {
		s.frame()
	}
	down = false
	var wait int
	must(fmt.Sscanf(s.Explain(Coord{}).Why[strings.Index(s.Explain(Coord{}).Why, "in "):], "in %d ticks", &wait))
	s.within(min(wait, 512), nil, s.hasAll(Box{}))
	equal(t, "tries", tries, 1)
}

func TestFailingChunksCostTheSameBesideAnyNumberOfLoaders(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for name, place := range map[string]func(int) Loader{
		"far apart": func(i int) Loader { return Loader{Pos: spot(1 + i)} },
		"crowded":   func(int) Loader { return Loader{Radius: 10} },
	} {
		work := func(loaders int) [2]int {
			s := newServer(t, columns, Config[int32]{MaxRetryTicks: 8, Source: failing(func(c Coord) bool {
				return c.X >= 0 && c.X < 10 && c.Z >= -10 && c.Z < 10
			})})
			s.add(Loader{Radius: 10})
			for i := range loaders {
				s.add(place(i))
			}
			s.fill(64)
			for range 16 {
				s.frame()
			}
			scored, woken := s.Scored(), s.Visits()
			for range 64 {
				equal(t, "failed", s.frame().Stats.Failed, 200)
			}
			return [2]int{s.Scored() - scored, s.Visits() - woken}
		}
		equal(t, "chunks scored and loaders visited, "+name, work(100_000), work(1000))
	}
}

func TestATicksWorkDoesNotFollowTheNumberOfFailedChunks(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	work := func(radius int) int {
		s := newServer(t, Grid{}, Config[int32]{Budget: 1 << 15, Source: failing(everything)})
		s.add(Loader{Radius: radius})
		equal(t, "failed", s.frame().Stats.Failed, (2*radius+1)*(2*radius+1)*(2*radius+1))
		ok(t, s.SetBudget(4))
		for range 600 { // until the waits have stopped growing
			s.frame()
		}
		before := s.Scored()
		for range 50 {
			equal(t, "retries in a tick", len(s.frame().Changes), 32)
		}
		return s.Scored() - before
	}
	if few, many := work(14), work(32); many > few*5/4 {
		t.Errorf("24,389 failed chunks took %d scores, and 274,625 took %d", few, many)
	}
}

func TestNewWeightsAndMassDeparturesAreSpreadOut(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s := newServer(t, columns, Config[int32]{})
	var ids []LoaderID
	for i := range 10_000 {
		ids = append(ids, s.add(Loader{Pos: spot(i), Radius: 1 + 7*min(1, 200/(i+1))}))
	}
	s.fill(4)
	s.frame()
	visits := s.Visits()
	ok(t, s.SetWeights(PriorityWeights{Distance: 3}))
	s.frame()
	equal(t, "loaders visited for new weights", s.Visits()-visits, 0)

	for _, id := range ids[:200] {
		ok(t, s.tracker.Remove(id))
	}
	deactivated, evicted := 0, 0
	for range 10 {
		tick := s.frame()
		deactivated, evicted = deactivated+len(tick.Changes), evicted+tick.Stats.UnloadedThisTick
		if len(tick.Changes) > 17_000 || tick.Stats.UnloadedThisTick > 8500 {
			t.Fatalf("%d changes and %d evictions in one tick", len(tick.Changes), tick.Stats.UnloadedThisTick)
		}
	}
	equal(t, "deactivated and evicted", [2]int{deactivated, evicted}, [2]int{200 * 289, 200*289 - 1024})
}

// Not parallel, since it measures the heap.
func TestMemoryIsGivenBackAfterACrowdHasGone(t *testing.T) {
	skipIfShort(t)
	before := liveHeap()
	s := newServer(t, columns, Config[int32]{Budget: 1 << 20})
	ids := make([]LoaderID, 100_000)
	for i := range ids {
		ids[i] = s.add(Loader{Pos: spot(i), Radius: 1})
	}
	stayer := s.add(Loader{Radius: 1})
	s.frame()
	for _, id := range ids {
		ok(t, s.tracker.Remove(id))
	}
	ok(t, s.SetBudget(256))
	for range 1000 {
		s.frame()
	}
	kept := float64(liveHeap()-before) / (1 << 20)
	if t.Logf("%.1f MiB kept", kept); kept >= 10 || !s.isReady(stayer)() {
		t.Fail()
	}
}

func TestSubscriptionsCloseInAnyOrderWithoutASearch(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	tracker, id := started(Loader{})
	subs := make([]*Subscription, 300_000) // a search for each would take minutes
	for i := range subs {
		subs[i] = tracker.Subscribe()
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(subs), func(i, j int) { subs[i], subs[j] = subs[j], subs[i] })
	for _, s := range subs[1:] {
		s.Close()
	}
	ok(t, tracker.Move(id, Vec3{X: 100}))
	tracker.Update()
	equal(t, "backlogs", [2]int{subs[0].Backlog(), subs[1].Backlog()}, [2]int{2, 0})
}

func TestRunsRepeatHoweverLongSavesTake(t *testing.T) {
	t.Parallel()
	run := func(delay time.Duration) (calls []sinkCall, changes []Change) {
		store := &testStore{delay: delay}
		withRig(t, Loader{Radius: 2}, Config[content]{Slots: LRU(160), Budget: 20, Store: store, Codec: &testCodec{}, AutosaveTicks: 7}, func(_ *testing.T, r *rig) {
			random := rand.New(rand.NewPCG(5, 6))
			for range 400 {
				c := at(random.Int32N(7), 0, random.Int32N(2))
				if random.IntN(4) == 0 {
					r.moveTo(c)
				}
				_ = r.Edit(c, func(v *content) { v.Edits++ })
				r.frame()
				time.Sleep(time.Millisecond)
			}
			calls, changes = slices.Clone(r.sink.log), r.changes
		})
		return calls, changes
	}
	calls, changes := run(0)
	for _, delay := range []time.Duration{3 * time.Millisecond, 40 * time.Millisecond, time.Hour} {
		c, ch := run(delay)
		equal(t, "the same sink calls and changes", slices.Equal(c, calls) && slices.Equal(ch, changes), true)
	}
}

func TestATimeBudgetBoundsTicksAndGivesEveryKindOfWorkATurn(t *testing.T) {
	t.Parallel()
	for _, cost := range []time.Duration{300 * time.Microsecond, 5 * time.Millisecond} {
		synctest.Test(t, func(t *testing.T) {
			const budget = 2 * time.Millisecond
			slow := func(Coord) bool { time.Sleep(cost); return false }
			store, deactivated := &testStore{}, 0
			tracker, id := started(Loader{Radius: 4})
			s := must(NewStreamer(tracker, Config[content]{
				Source: &testSource{fail: func(c Coord) error { slow(c); return nil }}, Budget: 1000, TimeBudget: budget,
				Store: store, Codec: &testCodec{fail: slow}, AutosaveTicks: 1, Slots: Unbounded(0),
				Deactivate: func(c Coord, _ *content) bool { deactivated++; return slow(c) },
			}))
			defer s.Close()
			start, edited := time.Now(), 0
			for tick := range int32(600) {
				ok(t, tracker.Move(id, mid(at(tick/20, 0, 0))))
				for c := range cube(at(tick/20, 0, 0), 1).All() {
					_ = s.Edit(c, func(v *content) { v.Edits++ })
				}
				tracker.Update()
				before := time.Now()
				result := s.Tick()
				if took := time.Since(before); took >= budget+cost {
					t.Fatalf("a tick took %v", took)
				}
				for _, c := range result.Changes {
					edited += map[ChangeKind]int{ChunkEdited: 1}[c.Kind]
				}
				equal(t, "stall reason", result.Stats.Reason, StallNone)
				synctest.Wait()
			}
			// Debt does not delay the ground underfoot, so loads that outlast a whole tick cannot be paid for.
			if mean := time.Since(start) / 600; mean > max(budget*101/100, cost) || mean < budget*9/10 {
				t.Errorf("ticks took %v on average", mean)
			}
			totals := s.LastTick().Totals
			if min(totals.Generated, totals.Saved, totals.Evicted, uint64(deactivated), uint64(edited)) < 10 {
				t.Errorf("some work starved: %+v, %d deactivated, %d edits reported", totals, deactivated, edited)
			}
		})
	}
}

// Only a few of a crowd are woken for a chunk that is due. If those leave, others must be.
func TestARetryIsNotLostWhenThoseWokenForItLeave(t *testing.T) {
	t.Parallel()
	down := true
	s := newServer(t, columns, Config[int32]{Source: failing(func(Coord) bool { return down })})
	var crowd []LoaderID
	for range 40 {
		crowd = append(crowd, s.add(Loader{}))
	}
	s.frame()
	s.SetPaused(true)
	for range 10 {
		s.frame()
	}
	for _, id := range crowd[:39] {
		ok(t, s.tracker.Remove(id))
	}
	down = false
	s.SetPaused(false)
	s.within(1, nil, s.isReady(crowd[39]))
}
