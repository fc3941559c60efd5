package streaming_test

import (
	"context"
	"fmt"
	"math"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/chunkstream/chunkstream/streaming"
)

func TestAPlayerWhoStandsFillsBesideOneWhoFlies(t *testing.T) {
	t.Parallel()
	s := newServer(t, columns, Config[int32]{Budget: 16})
	stander, flyer := s.add(Loader{Radius: 10}), s.add(Loader{Radius: 10, View: looking(Vec3{X: 1})})
	s.within(70, func(tick int) { s.move(flyer, spot(1).Add(Vec3{X: 16 * float64(tick)})) }, s.isReady(stander))
}

func TestAJoinerFillsAndWalkersStayFullBesideAHog(t *testing.T) {
	t.Parallel()
	for hog, ticks := range map[string]int{"none": 5, "radius 128": 15, "teleports": 15} {
		s := newServer(t, columns, Config[int32]{})
		var walkers []LoaderID
		for i := range 200 {
			walkers = append(walkers, s.add(Loader{Pos: spot(i), Radius: 8, UnloadRadius: 9}))
		}
		s.fill(110)
		other := s.add(Loader{Pos: spot(5000), Radius: map[string]int{"radius 128": 128, "teleports": 8}[hog]})
		now, fractions := 0, 0.0
		step := func(int) {
			now++
			for i, id := range walkers {
				_, fraction := s.Ready(id)
				fractions += fraction
				s.move(id, spot(i).Add(Vec3{X: float64(i%16) + 0.215*float64(now)}))
			}
			if hog == "teleports" {
				s.move(other, spot(5000+now))
			}
		}
		s.within(100, step, func() bool { return now == 100 })
		s.within(ticks, step, s.isReady(s.add(Loader{Pos: spot(3000), Radius: 8})))
		s.within(200, step, func() bool { return now == 300 })
		if mean := fractions / 200 / 300; mean <= 0.98 {
			t.Errorf("beside a hog (%s) the walkers had %.1f%% of their views", hog, 100*mean)
		}
	}
}

func TestEndlessNearOrUrgentChunksShutNobodyOut(t *testing.T) {
	t.Parallel()
	far := func(tick int) Vec3 { return mid(at(int32(100+100*tick), 0, 0)) }
	t.Run("a player who teleports each tick", func(t *testing.T) {
		s := newServer(t, Grid{}, Config[int32]{Budget: 16})
		stander, jumper := s.add(Loader{Radius: 3}), s.add(Loader{Radius: 3})
		s.within(100, func(tick int) { s.move(jumper, far(tick)) }, s.isReady(stander))
	})
	t.Run("the same, while the other's chunk waits for a retry", func(t *testing.T) {
		tries := 0
		s := newServer(t, Grid{}, Config[int32]{Budget: 16, Source: failing(func(c Coord) bool {
			if c == at(3, 3, 3) {
				tries++
			}
			return c == at(3, 3, 3) && tries == 1
		})})
		stander, jumper := s.add(Loader{Radius: 3}), s.add(Loader{Radius: 3})
		s.within(100, func(tick int) { s.move(jumper, far(tick)) }, s.isReady(stander))
	})
	t.Run("a new player each tick", func(t *testing.T) {
		s := newServer(t, Grid{}, Config[int32]{Budget: 16})
		stander, other := s.add(Loader{Radius: 3}), s.add(Loader{})
		s.within(100, func(tick int) {
			ok(t, s.tracker.Remove(other))
			other = s.add(Loader{Pos: far(tick), Radius: 3})
		}, s.isReady(stander))
	})
	t.Run("a new urgent hint each tick", func(t *testing.T) {
		s := newServer(t, Grid{}, Config[int32]{Budget: 16})
		stander := s.add(Loader{Radius: 3})
		standing := must(s.PreloadView(Hint{Pos: mid(at(0, 50, 0)), Radius: 3, Urgent: true}))
		var hint *Request
		s.within(100, func(tick int) {
			hint.Cancel()
			hint = must(s.PreloadView(Hint{Pos: far(tick), Radius: 3, Urgent: true}))
		}, func() bool { return s.isReady(stander)() && standing.Done() })
	})
}

func TestLoadsFollowTheShares(t *testing.T) {
	t.Parallel()
	s := newServer(t, columns, Config[int32]{Budget: 5})
	large, small := s.add(Loader{Radius: 100, Share: 3}), s.add(Loader{Pos: spot(1), Radius: 100})
	for range 400 {
		s.frame()
	}
	_, a := s.Ready(large)
	_, b := s.Ready(small)
	if math.Abs(a/b-3) > 0.3 {
		t.Errorf("loads were %.2f to 1", a/b)
	}
	equal(t, "share", must(s.tracker.Loader(large)).Share, 3)
	for _, bad := range []float64{-1, 1e-9, 1e9, math.NaN(), math.Inf(1)} {
		wantErr(t, s.tracker.Set(large, Loader{Share: bad}), ErrInvalid)
	}
}

func TestAPlayerGetsGroundAheadOfThousandsOfTinyShares(t *testing.T) {
	t.Parallel()
	s := newServer(t, columns, Config[int32]{Budget: 110})
	for i := range 5000 {
		s.add(Loader{Pos: spot(1 + i), Share: 0.001})
	}
	s.add(Loader{Radius: 8})
	s.within(3, nil, s.hasAll(Box{Min: at(-1, 0, -1), Max: at(1, 0, 1)}))
}

func TestSavedChunksDoNotWaitBehindGeneration(t *testing.T) {
	t.Parallel()
	for explorers, ticks := range map[int]int{0: 2, 10: 5} {
		synctest.Test(t, func(t *testing.T) {
			store := &testStore{records: map[Coord][]byte{}}
			for c := range (Box{Min: at(-8, 0, -8), Max: at(8, 0, 8)}).All() {
				store.records[c] = make([]byte, 4)
			}
			generating, most := 0, 0
			s := newServer(t, columns, Config[int32]{Budget: 512, Workers: 4, Store: store, Codec: &paddedCodec{},
				Source: SourceFunc[int32](func(context.Context, Coord) (int32, error) {
					store.mu.Lock()
					generating++
					most = max(most, generating)
					store.mu.Unlock()
					time.Sleep(5 * time.Millisecond)
					store.mu.Lock()
					defer store.mu.Unlock()
					generating--
					return 0, nil
				})})
			var ids []LoaderID
			for i := range explorers {
				ids = append(ids, s.add(Loader{Pos: spot(1 + i), Radius: 8}))
			}
			now := 0
			explore := func(int) {
				time.Sleep(time.Second / 60)
				now++
				for i, id := range ids {
					s.move(id, spot(1+i).Add(Vec3{Z: 4 * float64(now)}))
				}
			}
			s.within(30, explore, func() bool { return now == 30 })
			s.within(ticks, explore, s.isReady(s.add(Loader{Radius: 8})))
			ok(t, s.Close())
			equal(t, "sources running at once", most, min(explorers, 4))
		})
	}
}

// Once a tick's effort is spent, one loader goes on out of turn. It must stop at the end of its class.
func TestClassesKeepTheirOrderWhenATicksEffortIsSpent(t *testing.T) {
	t.Parallel()
	s := newServer(t, Grid{}, Config[int32]{Budget: 1500 * 27, Weights: PriorityWeights{Direction: 1}})
	for i := range int32(1500) {
		s.add(Loader{Pos: mid(at(100*i, 0, 0)), Radius: 8, PreloadRadius: 9, View: looking(Vec3{X: 1})})
	}
	s.frame()
	ok(t, s.SetBudget(250)) // too low for long turns, which would spare the effort
	before := s.Scored()
	st := s.frame().Stats
	equal(t, "the effort was spent", s.Scored()-before > 1<<17+64*250, true)
	equal(t, "loaded, and of those outside every Radius", [2]int{st.LoadedThisTick, st.CachedCount}, [2]int{250, 0})
}

// runShares gives far-apart loaders endless work in one class, while some of them turn and move.
func runShares(ops []op) {
	type player struct {
		id     LoaderID
		share  float64
		loaded float64
	}
	tracker, players, total := must(NewTracker(columns)), []*player{}, 0.0
	count := SourceFunc[int32](func(_ context.Context, c Coord) (int32, error) {
		players[(c.X+512)/1024].loaded++
		return 0, nil
	})
	s := must(NewStreamer(tracker, Config[int32]{Source: count, Budget: 4096}))
	defer s.Close()
	for i, o := range ops[:min(len(ops), 2+len(ops)%7)] {
		p := &player{share: []float64{0.1, 0.5, 1, 1, 2, 7}[o.N%6]}
		l := Loader{Pos: spot(i), Radius: 60 + o.Who%100, View: randomView(o), Share: p.share}
		p.id, players, total = must(tracker.Add(l)), append(players, p), total+p.share
	}
	noError(s.SetBudget(max(9*len(players), 1)))
	tracker.Update()
	s.Tick() // the Near chunks
	loads := 0.0
	for _, p := range players {
		p.loaded = 0
	}
	for _, o := range ops {
		p := players[o.Who%len(players)]
		switch o.Kind % 3 {
		case 0:
			noError(tracker.Look(p.id, randomView(o)))
		case 1:
			noError(s.SetWeights(PriorityWeights{Distance: float32(1 + o.N%3), Direction: float32(o.N % 2)}))
		}
		noError(s.SetBudget(1 + o.N%60))
		tracker.Update()
		loads += float64(s.Tick().Stats.LoadedThisTick)
		for i, p := range players {
			due := loads * p.share / total
			assert(math.Abs(p.loaded-due) <= 1+float64(len(players))*p.share/total, "loader %d of share %v has had %v loads, and is due %.1f", i, p.share, p.loaded, due)
		}
	}
}

func TestAnyMixOfLoadersIsHeldToItsShares(t *testing.T) {
	t.Parallel()
	checkOps(t, 40, runShares)
}

// runStander has others misbehave in a loop, for ever, beside one loader that stays put.
func runStander(c Config[int32], ops []op) {
	failures := map[Coord]int{}
	var store testStore // only for its lock
	c.Budget, c.RetryTicks, c.MaxRetryTicks = 2+len(ops)%9, 1, 4
	c.Source = SourceFunc[int32](func(_ context.Context, c Coord) (int32, error) {
		time.Sleep(time.Millisecond)
		store.mu.Lock()
		defer store.mu.Unlock()
		if failures[c]++; (c.X+c.Z)%5 == 0 && (failures[c] < 3 || distanceOf(c) > 3) {
			return 0, errSource
		}
		return 0, nil
	})
	tracker := must(NewTracker(columns))
	s := must(NewStreamer(tracker, c))
	defer s.Close()
	stander, others := must(tracker.Add(Loader{Radius: 3})), []LoaderID{}
	for range 4 {
		others = append(others, must(tracker.Add(Loader{})))
	}
	var hint *Request
	for tick := 0; len(ops) > 0; tick++ {
		assert(tick < 5000, "the loader that stays put is still not ready: %+v", s.LastTick().Stats)
		o := ops[tick%len(ops)]
		far, who := spot(1+tick), &others[o.Who%4]
		l := Loader{Pos: far, Radius: o.N % 12, View: randomView(o), Share: float64(o.N % 3)}
		switch o.Kind % 5 {
		case 0:
			noError(tracker.Set(*who, l))
		case 1:
			noError(tracker.Remove(*who))
			*who = must(tracker.Add(l))
		case 2: // over the stander's own chunks
			l.Pos = columns.Center(o.coord())
			noError(tracker.Set(*who, l))
		default:
			hint.Cancel()
			hint = must(s.PreloadView(Hint{Pos: far, Radius: o.N % 6, Urgent: true}))
		}
		tracker.Update()
		s.Tick()
		time.Sleep(time.Millisecond)
		if ready, _ := s.Ready(stander); ready {
			return
		}
	}
}

func TestALoaderThatStaysPutAlwaysBecomesReady(t *testing.T) {
	t.Parallel()
	for i, c := range []Config[int32]{
		{}, {Slots: LRU(2500)}, {Workers: 1}, {Workers: 3, Store: &testStore{}, Codec: &paddedCodec{}}, {TimeBudget: 2 * time.Millisecond},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			checkOps(t, 30, func(ops []op) { inBubble(t, func() { runStander(c, ops) }) })
		})
	}
}

func TestWaitingListsTheLongestWaitFirst(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t, columns, Config[int32]{Budget: 9})
		var waits []time.Duration
		ticks, loads := 0, 0
		s.Observe(Observer{Ready: func(d time.Duration) { waits = append(waits, d) }, Tick: func(time.Duration) { ticks++ }, Load: func(time.Duration) { loads++ }})
		second := func(int) { time.Sleep(time.Second) }
		s.within(1, nil, s.isReady(s.add(Loader{Radius: 1})))
		early := s.add(Loader{Pos: spot(1), Radius: 3})
		s.frame()
		s.frame()
		late := s.add(Loader{Pos: spot(2), Radius: 4})
		s.add(Loader{}) // it never waits
		s.frame()
		var got []string
		for id, n := range s.Waiting() {
			got = append(got, fmt.Sprint(id, n))
		}
		equal(t, "waiting", got, []string{fmt.Sprint(early, 3), fmt.Sprint(late, 1)})
		s.within(20, second, s.isReady(late))
		equal(t, "waits", waits, []time.Duration{0, 7 * time.Second, 12 * time.Second})
		equal(t, "ticks and loads observed", [2]int{ticks, loads}, [2]int{16, 139})
		equal(t, "totals", s.LastTick().Totals, Totals{Generated: 139})
	})
}

func TestWaitingKeepsItsOrderPastTheFirstFew(t *testing.T) {
	t.Parallel()
	s := newServer(t, columns, Config[int32]{Budget: 1})
	var want, got []LoaderID
	for i := range 50 {
		want = append(want, s.add(Loader{Pos: spot(i), Radius: 9}))
		s.frame()
	}
	for id := range s.Waiting() {
		got = append(got, id)
	}
	equal(t, "waiting", got, want)
}
