package debugmap_test

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/chunkstream/chunkstream/internal/debugmap"
	"github.com/chunkstream/chunkstream/streaming"
)

var flat = streaming.Grid{ChunkSize: streaming.Vec3{X: 32, Y: 32}}

type world struct {
	*testing.T
	tracker  *streaming.Tracker
	streamer *streaming.Streamer[int]
	fails    map[streaming.Coord]error
}

func newWorld(t *testing.T, grid streaming.Grid) *world {
	w := &world{T: t, fails: map[streaming.Coord]error{}}
	var err error
	w.tracker, err = streaming.NewTracker(grid)
	w.check(err)
	w.streamer, err = streaming.NewStreamer(w.tracker, streaming.Config[int]{
		Budget: 1000,
		Source: streaming.SourceFunc[int](func(_ context.Context, c streaming.Coord) (int, error) { return 0, w.fails[c] }),
	})
	w.check(err)
	t.Cleanup(func() { w.check(w.streamer.Close()) })
	return w
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) add(l streaming.Loader) streaming.LoaderID {
	id, err := w.tracker.Add(l)
	w.check(err)
	return id
}

func (w *world) capture(q debugmap.Query) *debugmap.MapSnapshot {
	w.tracker.Update()
	w.streamer.Tick()
	m := new(debugmap.MapSnapshot)
	m.Capture(w.streamer, q)
	return m
}

func picture(m *debugmap.MapSnapshot) (rows []string) {
	for row := range slices.Chunk(m.Marks, m.Side) {
		var text []byte
		for _, mark := range row {
			text = append(text, ".qlLpUcF"[mark])
		}
		rows = append(rows, string(text))
	}
	return rows
}

func TestEachStateOfAChunkHasItsMark(t *testing.T) {
	w := newWorld(t, flat)
	w.fails[streaming.Coord{X: 1, Y: 1}] = errors.New("no")
	id := w.add(streaming.Loader{Radius: 1, PreloadRadius: 2, UnloadRadius: 3})
	w.capture(debugmap.Query{})
	w.check(w.streamer.Edit(streaming.Coord{X: 1, Y: -1}, func(*int) {}))
	w.streamer.SetPaused(true)
	w.check(w.tracker.Move(id, streaming.Vec3{X: 64}))

	m := w.capture(debugmap.Query{Reach: 4})
	want := []string{
		".........",
		".........",
		"cUpppqq..",
		"cUpFLqq..",
		"cUpLLqq..",
		"cUpLLqq..",
		"cUpppqq..",
		".........",
		".........",
	}
	if diff := cmp.Diff(want, picture(m)); diff != "" {
		t.Errorf("marks (-want +got):\n%s", diff)
	}
	if want := []int{5*9 + 3}; !slices.Equal(m.Unsaved, want) {
		t.Errorf("unsaved cells = %v, want %v", m.Unsaved, want)
	}
	if m.Active != 30 || m.Events != w.streamer.LastTick().Stats.Events || m.Events == 0 {
		t.Errorf("active = %d, events = %d; want 30 and the tick's events", m.Active, m.Events)
	}
}

func TestCellsAgreeWithTheTrackerOnEveryKindOfGrid(t *testing.T) {
	for _, c := range []struct {
		size    streaming.Vec3
		topLeft streaming.Coord
		layered bool
	}{
		{streaming.Vec3{}, streaming.Coord{X: -5, Y: -2, Z: -3}, true},
		{streaming.Vec3{X: 32, Z: 32}, streaming.Coord{X: -5, Z: -3}, false},
		{streaming.Vec3{X: 32, Y: 32}, streaming.Coord{X: -5, Y: 4}, false},
		{streaming.Vec3{Y: 32, Z: 32}, streaming.Coord{Y: 4, Z: -3}, false},
	} {
		w := newWorld(t, streaming.Grid{ChunkSize: c.size})
		w.add(streaming.Loader{Pos: streaming.Vec3{X: 40, Y: -40, Z: 100}, Radius: 2, UnloadRadius: 4})
		w.add(streaming.Loader{Pos: streaming.Vec3{X: 100, Y: -70, Z: 40}, Radius: 1})
		m := w.capture(debugmap.Query{})
		if m.At(0, 0) != c.topLeft || m.Layered != c.layered {
			t.Errorf("size %v: top left %v, layered %v; want %v, %v", c.size, m.At(0, 0), m.Layered, c.topLeft, c.layered)
		}
		for i, got := range m.RefCounts {
			x, y, outlines := int64(i%m.Side), int64(i/m.Side), 0
			for _, l := range m.Loaders {
				if r := l.Unload; x >= r.X && x < r.X+r.W && y >= r.Y && y < r.Y+r.H {
					outlines++
				}
			}
			pos := m.At(int(x), int(y))
			if want := w.tracker.RefCount(pos); got != want || outlines != want {
				t.Fatalf("size %v: %v has count %d, inside %d outlines; want %d", c.size, pos, got, outlines, want)
			}
		}
	}
}

func TestALoaderIsPlacedWithinItsChunkAndPointsWhereItLooks(t *testing.T) {
	w := newWorld(t, flat)
	w.add(streaming.Loader{Pos: streaming.Vec3{X: -24, Y: 24}, View: streaming.View{Forward: streaming.Vec3{Y: 5}}})
	l := w.capture(debugmap.Query{Reach: 1}).Loaders[0]
	if l.X != 1.25 || l.Y != 1.25 || l.Heading != [2]float64{0, -1} {
		t.Errorf("loader at (%v, %v) heading %v, want (1.25, 1.25) heading up", l.X, l.Y, l.Heading)
	}
}

func TestTheMapFollowsTheViewerUnlessToldOtherwise(t *testing.T) {
	w := newWorld(t, streaming.Grid{})
	var ids []streaming.LoaderID
	for i := range 4 {
		ids = append(ids, w.add(streaming.Loader{Pos: streaming.Vec3{X: float64(3200 * i)}}))
	}
	w.check(w.streamer.SetViewer(ids[2]))
	w.check(w.tracker.Remove(ids[1]))
	for name, c := range map[string]struct {
		query                    debugmap.Query
		center                   [3]int32
		previous, followed, next int
	}{
		"by default":       {debugmap.Query{}, [3]int32{200, 0, 0}, 0, 2, 3},
		"a removed loader": {debugmap.Query{Follow: ids[1]}, [3]int32{200, 0, 0}, 0, 2, 3},
		"the first loader": {debugmap.Query{Follow: ids[0]}, [3]int32{0, 0, 0}, 3, 0, 2},
		"two steps on":     {debugmap.Query{Follow: ids[2], Step: 2}, [3]int32{0, 0, 0}, 3, 0, 2},
		"on from one gone": {debugmap.Query{Follow: ids[1], Step: 1}, [3]int32{200, 0, 0}, 0, 2, 3},
		"back from it":     {debugmap.Query{Follow: ids[1], Step: -1}, [3]int32{0, 0, 0}, 3, 0, 2},
		"a long way back":  {debugmap.Query{Step: math.MinInt + 3}, [3]int32{300, 0, 0}, 2, 3, 0},
		"another layer":    {debugmap.Query{Follow: ids[3], Layer: -2}, [3]int32{300, -2, 0}, 2, 3, 0},
		"a chunk":          {debugmap.Query{At: &streaming.Coord{X: 7, Y: 8, Z: 9}}, [3]int32{7, 8, 9}, 0, 2, 3},
	} {
		m := w.capture(c.query)
		got := []streaming.LoaderID{m.Previous, m.Followed, m.Next}
		if want := []streaming.LoaderID{ids[c.previous], ids[c.followed], ids[c.next]}; m.Center != c.center || !slices.Equal(got, want) {
			t.Errorf("%s: centre %v, loaders %v; want %v, %v", name, m.Center, got, c.center, want)
		}
		if cut := m.Loaders[0].Load.W != 0; cut != (c.center[1] == 0) {
			t.Errorf("%s: outline %v on layer %d", name, m.Loaders[0].Load, c.center[1])
		}
	}
}

func TestACrowdGivesABoundedMapOfTheNearestLoaders(t *testing.T) {
	w := newWorld(t, flat)
	w.streamer.SetPaused(true)
	viewer := w.add(streaming.Loader{Radius: 100})
	for i := range 10_000 {
		w.add(streaming.Loader{Pos: streaming.Vec3{X: float64(i%100-50) * 32, Y: float64(i/100-50) * 32}})
	}
	m := w.capture(debugmap.Query{})
	if m.Side != 2*debugmap.MaxReach+1 || len(m.Loaders) != debugmap.MaxLoaders || m.LoaderCount != 10_001 || m.Loaders[0].ID != viewer {
		t.Fatalf("side %d, %d of %d loaders, first %v", m.Side, len(m.Loaders), m.LoaderCount, m.Loaders[0].ID)
	}
	for _, l := range m.Loaders {
		// 37 cells lie within √10 of the middle.
		if dx, dy := l.Load.X-debugmap.MaxReach, l.Load.Y-debugmap.MaxReach; l.ID != viewer && dx*dx+dy*dy > 10 {
			t.Errorf("loader %v, at (%d, %d) from the middle, is not among the nearest", l.ID, dx, dy)
		}
	}
	if e := debugmap.Explain(w.streamer, streaming.Coord{}); e.RefCount != 2 || len(e.Loaders) != 2 {
		t.Errorf("explanation lists %d of %d loaders, want 2 of 2", len(e.Loaders), e.RefCount)
	}
}

func TestTheMapStopsAtTheEdgeOfTheInt32Range(t *testing.T) {
	w := newWorld(t, streaming.Grid{})
	corner := streaming.Coord{X: math.MaxInt32, Y: math.MaxInt32, Z: math.MinInt32}
	m := w.capture(debugmap.Query{At: &corner, Layer: math.MaxInt32, Reach: math.MaxInt})
	if got := m.At(m.Side-1, 0); got != corner {
		t.Errorf("top right = %v, want %v", got, corner)
	}
}

func TestAnEmptyWorldEncodesWithoutNulls(t *testing.T) {
	w := newWorld(t, streaming.Grid{})
	text, err := json.Marshal([]any{w.capture(debugmap.Query{}), debugmap.Explain(w.streamer, streaming.Coord{})})
	if err != nil || strings.Contains(string(text), "null") {
		t.Errorf("error %v in %s", err, text)
	}
}

func TestAnExplanationIsBounded(t *testing.T) {
	w := newWorld(t, flat)
	w.fails[streaming.Coord{}] = errors.New(strings.Repeat("€", 100_000))
	for range 100 {
		w.add(streaming.Loader{})
	}
	w.capture(debugmap.Query{})
	e := debugmap.Explain(w.streamer, streaming.Coord{})
	if e.RefCount != 100 || len(e.Loaders) != 8 {
		t.Errorf("lists %d of %d loaders, want 8 of 100", len(e.Loaders), e.RefCount)
	}
	if len(e.Error) > 2100 || !strings.HasSuffix(e.Error, "€…") || !utf8.ValidString(e.Error) {
		t.Errorf("error of %d bytes is not cut cleanly", len(e.Error))
	}
}

func TestASummaryStartsWithTheLegendsWordAndGivesTheReason(t *testing.T) {
	w := newWorld(t, flat)
	w.fails[streaming.Coord{X: 1, Y: 1}] = errors.New("no")
	id := w.add(streaming.Loader{Radius: 1, PreloadRadius: 2, UnloadRadius: 3})
	_, err := w.streamer.PreloadView(streaming.Hint{Pos: streaming.Vec3{Y: 640}})
	w.check(err)
	w.capture(debugmap.Query{})
	w.streamer.SetPaused(true)
	w.check(w.tracker.Move(id, streaming.Vec3{X: 64}))
	w.capture(debugmap.Query{})
	for c, want := range map[streaming.Coord]string{
		{X: 2}:       `^Loaded: in memory.* a loader's radius\.$`,
		{X: 0}:       `^Preloaded: in memory.* preload radius\.$`,
		{Y: 20}:      `^Preloaded: in memory.* a hint asks for it\.$`,
		{X: -1}:      `^Unloading: .*kept in memory.* unload radius, unless .* needs its slot\.$`,
		{X: -2}:      `^Cached: nothing asks for it`,
		{X: 3}:       `^Queued: not in memory; .*paused\.$`,
		{X: 1, Y: 1}: `^Failed: not in memory; `,
		{X: 5}:       `^Empty: not asked for`,
		{X: 6}:       `^Empty: not in memory; no loader or hint covers it\.$`,
	} {
		if got := debugmap.Explain(w.streamer, c).Summary; !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%v: %q does not match %s", c, got, want)
		}
	}
}

func TestAChunkLeftBehindBeforeItLoadedIsEmpty(t *testing.T) {
	w := newWorld(t, flat)
	w.streamer.SetPaused(true)
	id := w.add(streaming.Loader{UnloadRadius: 1})
	w.capture(debugmap.Query{})
	w.check(w.tracker.Move(id, streaming.Vec3{X: 32}))
	m := w.capture(debugmap.Query{Reach: 1})
	if got, e := picture(m)[1], debugmap.Explain(w.streamer, streaming.Coord{}); got != ".q." || m.RefCounts[3] != 1 || e.Class != streaming.ClassTrailing {
		t.Errorf("the row is %q with counts %v, and the chunk is %v; want .q., a count of 1, and trailing", got, m.RefCounts[3:6], e.Class)
	}
}
