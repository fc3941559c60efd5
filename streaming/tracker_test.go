package streaming_test

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	. "github.com/chunkstream/chunkstream/streaming"
)

// counts returns the number of Loads, Preloads and Unloads.
func counts(e *Events) [3]int {
	return [3]int{len(slices.Collect(e.Loads())), len(slices.Collect(e.Preloads())), len(slices.Collect(e.Unloads()))}
}

func started(l Loader) (*Tracker, LoaderID) {
	t := must(NewTracker(Grid{}))
	id := must(t.Add(l))
	t.Update()
	return t, id
}

func TestNegativePositionsRoundDown(t *testing.T) {
	for x, want := range map[float64]int32{-0.5: -1, -32: -1, -33: -2, 0: 0, 31.999: 0, 1e30: math.MaxInt32, math.Inf(-1): math.MinInt32} {
		equal(t, "chunk", Grid{}.ChunkAt(Vec3{X: x}), at(want, 0, 0))
	}
	equal(t, "centre", Grid{}.Center(at(-1, 0, 0)), Vec3{X: -16, Y: 16, Z: 16})
}

func TestAddingALoaderLoadsItsRegion(t *testing.T) {
	for name, c := range map[string]struct {
		grid   Grid
		loader Loader
		want   [3]int
	}{
		"3D":              {Grid{}, usual(Coord{}), [3]int{343}},
		"2D":              {modelGrids["2D"], usual(at(0, 0, 99)), [3]int{49}},
		"columns":         {modelGrids["columns"], usual(at(0, 99, 0)), [3]int{49}},
		"a line":          {Grid{ChunkSize: Vec3{Y: 1}}, Loader{Radius: 600}, [3]int{1201}},
		"radius 0":        {Grid{}, Loader{}, [3]int{1}},
		"radius -5":       {Grid{}, Loader{Radius: -5}, [3]int{1}},
		"bounded":         {Grid{Bounds: &Box{Max: at(1, 1, 9)}}, usual(Coord{}), [3]int{16}},
		"out of bounds":   {Grid{Bounds: &Box{}}, usual(at(9, 0, 0)), [3]int{}},
		"flattened":       {Grid{}, Loader{Radius: 3, PreloadRadius: 4, Cap: at(0, 1, 0)}, [3]int{7 * 7 * 3, 9*9*5 - 7*7*3}},
		"at the very end": {Grid{}, usual(at(math.MaxInt32-4, math.MinInt32+4, 0)), [3]int{343}},
	} {
		tracker := must(NewTracker(c.grid))
		must(tracker.Add(c.loader))
		equal(t, name, counts(tracker.Update()), c.want)
	}
}

func TestAStepPromotesPreloadsAndUnloadsNothing(t *testing.T) {
	tracker := must(NewTracker(Grid{}))
	id := must(tracker.Add(Loader{Radius: 1, PreloadRadius: 2, UnloadRadius: 3}))
	equal(t, "start", counts(tracker.Update()), [3]int{27, 98, 0})
	equal(t, "before", tracker.State(at(2, 0, 0)), ChunkPreloaded)
	ok(t, tracker.Move(id, mid(at(1, 0, 0))))
	equal(t, "step", counts(tracker.Update()), [3]int{9, 25, 0})
	equal(t, "active", tracker.ActiveCount(), 125+25)
}

func TestPacingAcrossABorderLoadsOnce(t *testing.T) {
	tracker, id := started(usual(Coord{}))
	var loads, others int
	for i := range int32(2000) {
		ok(t, tracker.Move(id, mid(at(1-i%2, 0, 0))))
		n := counts(tracker.Update())
		loads, others = loads+n[0], others+n[1]+n[2]
	}
	equal(t, "loads and others", [2]int{loads, others}, [2]int{49, 0})
}

func TestSharedChunksUnloadWithTheLastLoader(t *testing.T) {
	for first := range 2 {
		tracker, a := started(usual(Coord{}))
		ids := [2]LoaderID{a, must(tracker.Add(usual(Coord{})))}
		equal(t, "joining", tracker.Update().Len(), 0)
		ok(t, tracker.Remove(ids[first]))
		equal(t, "one leaving", tracker.Update().Len(), 0)
		ok(t, tracker.Remove(ids[1-first]))
		equal(t, "before the update", tracker.ActiveCount(), 343)
		equal(t, "both leaving", counts(tracker.Update()), [3]int{0, 0, 343})
	}
}

func TestLoadersThatStartTogetherAreBothListed(t *testing.T) {
	tracker := must(NewTracker(Grid{}))
	ids := []LoaderID{must(tracker.Add(usual(Coord{}))), must(tracker.Add(usual(Coord{})))}
	loads := slices.Collect(tracker.Update().Loads())
	equal(t, "loads", len(loads), 343)
	for _, e := range loads {
		equal(t, "LoadedFor", e.LoadedFor, ids)
	}
}

func TestChangesThatCancelInOneUpdateGiveNoEvent(t *testing.T) {
	tracker, id := started(usual(Coord{}))
	ok(t, tracker.Remove(id))
	must(tracker.Add(usual(Coord{})))
	equal(t, "handed over", tracker.Update().Len(), 0)
	ok(t, tracker.Remove(must(tracker.Add(usual(at(50, 0, 0))))))
	equal(t, "added and removed", tracker.Update().Len(), 0)
}

func TestShrinkingUnloadsAtOnce(t *testing.T) {
	tracker, id := started(usual(Coord{}))
	ok(t, tracker.Set(id, Loader{Radius: 1}))
	equal(t, "events", counts(tracker.Update()), [3]int{0, 0, 316})
}

func TestTeleportsReachEverySubscriber(t *testing.T) {
	for _, loaders := range []int{1, 100} {
		tracker := must(NewTracker(Grid{}))
		subs := []*Subscription{tracker.Subscribe(), tracker.Subscribe(), tracker.Subscribe()}
		for i := range int32(loaders) {
			must(tracker.Add(usual(at(0, 0, 100*i))))
		}
		tracker.Update()
		for id, l := range tracker.Loaders() {
			ok(t, tracker.Move(id, l.Pos.Add(Vec3{X: 32_000})))
		}
		want := [3]int{343 * loaders, 0, 343 * loaders}
		equal(t, "events", counts(tracker.Update()), want)
		for _, sub := range subs {
			sub.Next()
			events, _ := sub.Next()
			equal(t, "delivered", counts(events), want)
		}
	}
}

func TestAStaleIDLeavesTheRowsNewLoaderAlone(t *testing.T) {
	tracker, old := started(usual(Coord{}))
	ok(t, tracker.Remove(old))
	fresh := must(tracker.Add(usual(Coord{})))
	for _, id := range []LoaderID{old, 0, math.MaxUint64} {
		wantErr(t, tracker.Move(id, mid(at(9, 9, 9))), ErrUnknownLoader)
		wantErr(t, tracker.Set(id, Loader{}), ErrUnknownLoader)
		wantErr(t, tracker.Look(id, View{}), ErrUnknownLoader)
		wantErr(t, tracker.Remove(id), ErrUnknownLoader)
	}
	equal(t, "events", tracker.Update().Len(), 0)
	equal(t, "region", must(tracker.Region(fresh)).Load, cube(Coord{}, 3))
}

func TestALateReaderSeesTheUnloadAndThenTheLoad(t *testing.T) {
	tracker, id := started(Loader{})
	sub := tracker.Subscribe()
	sub.Next()
	for _, x := range []int32{5, 9, 0} {
		ok(t, tracker.Move(id, mid(at(x, 0, 0))))
		tracker.Update()
	}
	equal(t, "backlog", sub.Backlog(), 3)
	var story []string
	for events, more := sub.Next(); more; events, more = sub.Next() {
		for e := range events.Loads() {
			story = append(story, "load "+e.Pos.String())
		}
		for e := range events.Unloads() {
			story = append(story, "unload "+e.Pos.String())
		}
	}
	equal(t, "story", story, []string{
		"load (5, 0, 0)", "unload (0, 0, 0)", "load (9, 0, 0)", "unload (5, 0, 0)", "load (0, 0, 0)", "unload (9, 0, 0)",
	})
}

func feedCounts(f *Feed) (n [2]int) {
	for e := range f.Read() {
		n[e.Kind]++
	}
	return n
}

func TestASecondPlayerHearsOfChunksLoadedLongAgo(t *testing.T) {
	tracker, _ := started(usual(Coord{}))
	id := must(tracker.Add(usual(Coord{})))
	feed := must(tracker.Feed(id))
	equal(t, "events", tracker.Update().Len(), 0)
	equal(t, "joining", feedCounts(feed), [2]int{Entered: 343})
	ok(t, tracker.Remove(id))
	tracker.Update()
	equal(t, "leaving", feedCounts(feed), [2]int{Left: 343})
}

func TestEventsComeInTheSameOrderOnEveryRun(t *testing.T) {
	run := func() (all []LoadChunk) {
		_, tracker, move := workload{"", 20, 2, 10, crowd.start, crowd.next}.tracker(t, Grid{})
		for range 20 {
			move()
			for e := range tracker.Update().Loads() {
				all = append(all, LoadChunk{Pos: e.Pos, LoadedFor: slices.Clone(e.LoadedFor)})
			}
		}
		return all
	}
	equal(t, "second run", run(), run())
}

func TestBadLoadersAreRefusedAndChangeNothing(t *testing.T) {
	tracker, id := started(usual(Coord{}))
	for _, c := range []struct {
		loader Loader
		want   error
	}{
		{Loader{Pos: Vec3{X: math.NaN()}}, ErrInvalid},
		{Loader{Pos: Vec3{Y: math.Inf(1)}}, ErrInvalid},
		{Loader{Pos: Vec3{Z: -1e12}}, ErrLimit},
		{usual(at(math.MaxInt32-3, 0, 0)), ErrLimit},
		{Loader{Radius: 161}, ErrLimit},
		{Loader{UnloadRadius: math.MaxInt}, ErrLimit},
		{Loader{View: View{FOV: 180}}, ErrInvalid},
		{Loader{View: View{Aspect: -1}}, ErrInvalid},
		{Loader{View: View{Forward: Vec3{X: math.NaN()}}}, ErrInvalid},
	} {
		_, err := tracker.Add(c.loader)
		wantErr(t, err, c.want)
		wantErr(t, tracker.Set(id, c.loader), c.want)
		if c.loader.Pos != (Vec3{}) {
			wantErr(t, tracker.Move(id, c.loader.Pos), c.want)
		}
	}
	equal(t, "events", tracker.Update().Len(), 0)
	equal(t, "position", must(tracker.Loader(id)).Pos, mid(Coord{}))
}

func TestBadGridsAreRefused(t *testing.T) {
	for _, g := range []Grid{
		{ChunkSize: Vec3{X: -1}},
		{ChunkSize: Vec3{X: math.NaN()}},
		{Bounds: &Box{Min: at(1, 0, 0)}},
		{ChunkSize: Vec3{X: 1, Y: 1}, Bounds: &Box{Min: at(0, 0, 1), Max: at(0, 0, 1)}},
	} {
		_, err := NewTracker(g)
		wantErr(t, err, ErrInvalid)
	}
}

func TestLargeRadiiWork(t *testing.T) {
	for _, c := range []struct {
		grid          Grid
		radius, wants int
	}{{Grid{}, 64, 129 * 129 * 129}, {modelGrids["2D"], 1000, 2001 * 2001}} {
		tracker := must(NewTracker(c.grid))
		must(tracker.Add(Loader{Radius: c.radius}))
		s := must(NewStreamer(tracker, Config[int32]{Source: trivial, Budget: 100}))
		equal(t, "events", tracker.Update().Len(), c.wants)
		equal(t, "pending", s.Tick().Stats.PendingCount, c.wants-100)
		ok(t, s.Close())
	}
}

func TestSteadyTrackingAllocatesNothing(t *testing.T) {
	for _, w := range []workload{workloads[0], workloads[2], {"", 200, 3, 10, crowd.start, crowd.next}} {
		script, tracker, move := w.tracker(t, Grid{})
		sub := tracker.Subscribe()
		var feed *Feed
		for id := range tracker.Loaders() {
			feed = must(tracker.Feed(id))
			break
		}
		frame := func() {
			move()
			script.read(tracker.Update())
			for _, more := sub.Next(); more; _, more = sub.Next() {
				feedCounts(feed)
			}
		}
		for range 200 {
			frame()
		}
		equal(t, "allocations", testing.AllocsPerRun(100, frame), 0)
	}
}

func TestAnActiveChunkCostsAtMost8Bytes(t *testing.T) {
	for _, size := range []Vec3{{}, {X: 32, Z: 32}} {
		if got := bytesPerActiveChunk(t, Grid{ChunkSize: size}); got > 8 {
			t.Errorf("chunk size %v: %.1f bytes", size, got)
		}
	}
}

func TestLoaderIDsRoundTripThroughJSON(t *testing.T) {
	var got LoaderID
	ok(t, json.Unmarshal(must(json.Marshal(LoaderID(math.MaxUint64-5))), &got))
	equal(t, "ID", got, math.MaxUint64-5)
	wantErr(t, got.UnmarshalText([]byte("7")), ErrInvalid)
}

func TestEventsMarshalAsTheirTypeScriptTypes(t *testing.T) {
	text := must(json.Marshal(LoadChunk{Pos: at(1, 2, 3), LoadedFor: []LoaderID{1 << 32}}))
	equal(t, "JSON", string(text), `{"pos":{"x":1,"y":2,"z":3},"worldPos":{"x":0,"y":0,"z":0},"loadedFor":["0.1"]}`)
}

func TestARegionGivesEachOfItsBoxes(t *testing.T) {
	center := at(5, -6, 7)
	tracker, id := started(Loader{Pos: mid(center), Radius: 1, PreloadRadius: 2, UnloadRadius: 3})
	equal(t, "region", must(tracker.Region(id)), Region{Center: center, Load: cube(center, 1), Preload: cube(center, 2), Unload: cube(center, 3)})
}
