package diag

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chunkstream/chunkstream/internal/debugmap"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
)

// Most of these run on synctest's clock, which moves only when every goroutine waits.

func TestAPollGetsTheStatsMapAndExplanationOfOneTick(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := NewHandler()
		g := newGame(t, h, "terrain", 4)
		g.frame = streaming.Frame{Time: 5 * time.Millisecond, Yaw: math.NaN()}
		r := poll(t, h, "explain=3,3,3&reach=1", g)
		a := r.Answer
		if !slices.Equal(r.Layout, streaming.StatsLayout()) {
			t.Errorf("layout = %v", r.Layout)
		}
		if ms, pending := stat(a, streaming.StatFrameTimeMs), stat(a, streaming.StatPendingChunks); !slices.Equal(ms, []float32{5}) || pending[0] != 339 {
			t.Errorf("frame times %v, pending %v; want 5 and 339", ms, pending)
		}
		if yaw := stat(a, streaming.StatCameraYaw)[0]; !math.IsNaN(float64(yaw)) {
			t.Errorf("yaw = %v, want the NaN that was given", yaw)
		}
		if a.Map.Side != 3 || a.Map.Marks[4] != debugmap.Loaded || a.Map.Active != 343 {
			t.Errorf("map = %+v", a.Map)
		}
		if e := a.Explanation; e.Residency != streaming.Queued || e.QueuePosition != 339 {
			t.Errorf("explanation = %+v, want the last of the queue", e)
		}
	})
}

func TestAWatchingPageGetsEachFrameOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := NewHandler()
		g := newGame(t, h, "terrain", 1)
		r := poll(t, h, "", g)
		again := func(ticks int) []float32 {
			g.run(ticks)
			r = poll(t, h, fmt.Sprintf("probe=%s&since=%d", r.Probe, r.Answer.Sequence), g)
			return stat(r.Answer, streaming.StatLoadedChunks)
		}
		if got := again(3); !slices.Equal(got, []float32{2, 3, 4, 5}) {
			t.Errorf("got the frames of ticks %v, want 2 to 5", got)
		}
		if got := again(200); len(got) != keptFrames || got[keptFrames-1] != 206 || !slices.IsSorted(got) {
			t.Errorf("after 200 ticks got %v, want the latest %d", got, keptFrames)
		}
		if got := again(int(2 * watchedFor / tickTime)); !slices.Equal(got, []float32{343}) {
			t.Errorf("after an absence got %v, want no stale frame", got)
		}
	})
}

func TestAPyramidIsMappedAndExplainedOneLevelAtATime(t *testing.T) {
	p, err := lod.New(lod.Config[int]{
		Grid: streaming.Grid{ChunkSize: streaming.Vec3{X: 32, Z: 32}}, Levels: 3, Budget: 1000,
		Source: lod.SourceFunc[int](func(context.Context, lod.Key) (int, error) { return 0, nil }),
	})
	check(t, err)
	defer p.Close()
	_, err = p.Add(streaming.Loader{Pos: streaming.Vec3{X: 4000}})
	check(t, err)
	viewer, err := p.Add(streaming.Loader{Radius: 2})
	check(t, err)
	check(t, p.SetViewer(viewer))
	for range 10 {
		p.Tick()
	}
	probe := WatchPyramid(NewHandler(), "horizon", p)

	// Level 0 shows the 6 × 6 children of whole parents. The coarsest level has the plain 5 × 5.
	for asked, want := range map[int]struct{ level, resident, hidden int }{-1: {0, 36, 0}, 1: {1, 36, 9}, 99: {2, 25, 9}} {
		a := probe.answer(&question{level: asked, explain: new(streaming.Coord)}, 0)
		resident := 0
		for _, mark := range a.Map.Marks {
			if mark == debugmap.Loaded {
				resident++
			}
		}
		if a.Levels != 3 || a.Level != want.level || a.Map.Followed != viewer || resident != want.resident || len(a.Map.Hidden) != want.hidden {
			t.Errorf("level %d: got level %d of %d around %v, with %d loaded and %d hidden; want %+v",
				asked, a.Level, a.Levels, a.Map.Followed, resident, len(a.Map.Hidden), want)
		}
		if e := a.Explanation; e.Level != want.level || strings.Contains(e.Summary, "finer chunks") != (want.level > 0) {
			t.Errorf("level %d: explained as level %d, %q", asked, e.Level, e.Summary)
		}
	}
}

func TestTheLongestWaitsComeFirstAndTheListIsBounded(t *testing.T) {
	g := newGame(t, NewHandler(), "terrain", 1000)
	g.tick()
	if waits := longestWaits(g.streamer, 0); waits == nil || len(waits) != 0 {
		t.Errorf("with every loader ready, waits = %#v", waits)
	}
	g.streamer.SetPaused(true)
	var ids []streaming.LoaderID
	for range 3 * maxListedWaits {
		// Two of its three layers are the viewer's.
		id, err := g.tracker.Add(streaming.Loader{Pos: streaming.Vec3{X: 3 * 32}, Radius: 1})
		check(t, err)
		ids = append(ids, id)
		g.tick()
	}
	waits := longestWaits(g.streamer, 0)
	if len(waits) != maxListedWaits {
		t.Fatalf("%d waits are listed, want %d", len(waits), maxListedWaits)
	}
	for i, w := range waits {
		if want := (wait{ids[i], waits[0].Ticks - i, 2.0 / 3, false}); w != want || w.Ticks < maxListedWaits {
			t.Errorf("wait %d = %+v, want %+v", i, w, want)
		}
	}
}

// score is a game's stats with one counter.
type score struct{ points float64 }

func (*score) DescribeStats() []streaming.StatInfo {
	return []streaming.StatInfo{{Name: "points", Kind: "counter"}}
}

func (s *score) AppendStats(dst []float64) []float64 { return append(dst, s.points) }

func TestAGamesStatsAreReadInEachFrameAndKeptExact(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := NewHandler()
		g := newGame(t, h, "terrain", 1)
		red, blue := &score{1<<40 + 1}, &score{7}
		g.probe.AddStats(red)
		first := poll(t, h, "", g)
		g.run(5)
		g.probe.AddStats(blue)
		g.run(1)
		red.points++
		a := poll(t, h, fmt.Sprintf("probe=%s&since=%d", first.Probe, first.Answer.Sequence), g).Answer

		got := make([]float64, len(a.GameFrames)/8)
		_, err := binary.Decode(a.GameFrames, binary.LittleEndian, got)
		check(t, err)
		if want := []float64{1<<40 + 1, 7, 1<<40 + 2, 7}; !slices.Equal(got, want) {
			t.Errorf("values = %v, want %v: the frames since the second set was added", got, want)
		}
		if len(a.GameStats) != 2 || a.GameStats[1].Index != 1 || a.GameStats[1].Name != "points" {
			t.Errorf("described as %+v", a.GameStats)
		}
	})
}

func TestPlotsCoverTheMinuteBeforeThePageWasOpened(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := NewHandler()
		g := newGame(t, h, "terrain", 1)
		g.run(1000)
		p := poll(t, h, "", g).Answer.Plots
		if len(p.Seconds) != 40 || p.Pending[0] != 342 || p.Pending[39] != 0 || p.LoadsPerSecond[1] != 100 || p.MeanMs[1] != 10 {
			t.Errorf("after 10 s: %+v", p)
		}

		g.run(7000)
		time.Sleep(90 * time.Millisecond)
		g.run(100)
		p = poll(t, h, "", g).Answer.Plots
		if p.Seconds[0] < -60 || p.Seconds[0] > -59.5 || !slices.IsSorted(p.Seconds) || slices.Max(p.Pending) != 0 {
			t.Errorf("after 80 s the plots start at %v s, with pending up to %d", p.Seconds[0], slices.Max(p.Pending))
		}
		if worst := slices.Max(p.WorstMs); worst != 100 {
			t.Errorf("worst frame = %v ms, want the hitch of 100", worst)
		}
	})
}

func TestAProgramThatStopsTickingIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := NewHandler()
		g := newGame(t, h, "terrain", 4)
		for range 2 * maxWaiting {
			if r := poll(t, h, ""); r.Streamer != "terrain" || r.Answer != nil {
				t.Fatalf("with no tick: %+v", r)
			}
		}
		if poll(t, h, "", g).Answer == nil {
			t.Error("no answer once the ticks resume")
		}
	})
}

func TestCloseReleasesAWaitingBrowser(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := NewHandler()
		time.AfterFunc(tickTime, newGame(t, h, "terrain", 4).probe.Close)
		start := time.Now()
		if get(h, "/?get=poll"); time.Since(start) != tickTime {
			t.Errorf("the poll took %v, want %v", time.Since(start), tickTime)
		}
	})
}

// stuckWriter is a browser that has stopped reading.
type stuckWriter struct {
	http.ResponseWriter
	release chan struct{}
}

func (w stuckWriter) Write([]byte) (int, error) {
	<-w.release
	return 0, http.ErrAbortHandler
}

func TestStuckAndVanishedBrowsersNeverHoldUpATick(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := NewHandler()
		g := newGame(t, h, "terrain", 4)
		release := make(chan struct{})
		ctx, vanish := context.WithCancel(t.Context())
		var browsers sync.WaitGroup
		for i := range 100 {
			r := httptest.NewRequest(http.MethodGet, "/?get=poll", nil)
			if i%2 == 0 {
				r = r.WithContext(ctx)
			}
			browsers.Go(func() { h.ServeHTTP(stuckWriter{httptest.NewRecorder(), release}, r) })
		}
		synctest.Wait()
		vanish()
		start := time.Now()
		g.run(100)
		if waited := time.Since(start) - 100*tickTime; waited != 0 {
			t.Errorf("the ticks waited %v", waited)
		}
		if poll(t, h, "", g).Answer == nil {
			t.Error("a healthy browser got no answer")
		}
		close(release)
		browsers.Wait()
	})
}

// slowStreamer takes time to explain, as one with a huge queue does.
type slowStreamer struct {
	streamer
	cost  time.Duration
	spent time.Duration
}

func (s *slowStreamer) Explain(c streaming.Coord) streaming.Explanation {
	time.Sleep(s.cost)
	s.spent += s.cost
	return s.streamer.Explain(c)
}

func TestEagerBrowsersGetATwentiethOfTheTicksGoroutine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := NewHandler()
		g := newGame(t, h, "terrain", 4)
		slow := &slowStreamer{streamer: g.streamer, cost: 5 * time.Millisecond}
		g.probe.levels[0] = slow
		start := time.Now()
		var browsers sync.WaitGroup
		for range 10 {
			browsers.Go(func() {
				for time.Since(start) < 10*time.Second {
					get(h, "/?get=poll&explain=0,0,0")
				}
			})
		}
		g.run(1000)
		if share := slow.spent.Seconds() / time.Since(start).Seconds(); share > 0.05 || share < 0.04 {
			t.Errorf("answers took %.1f%% of the time, want just under 5%%", 100*share)
		}
		browsers.Wait()
	})
}

func TestPublishAllocatesNothingBetweenQuestions(t *testing.T) {
	h := NewHandler()
	g := newGame(t, h, "terrain", 4)
	g.probe.AddStats(new(streaming.FrameStats))
	g.tick()
	for name, until := range map[string]time.Duration{"no browser": 0, "collecting and packing frames": time.Hour} {
		g.probe.watchedUntil = until
		before := g.probe.frames.next
		if n := testing.AllocsPerRun(10, func() {
			for range 1000 {
				g.probe.Publish(g.frame)
			}
		}); n != 0 {
			t.Errorf("%s: %v allocations for each 1,000 calls", name, n)
		}
		if collected := g.probe.frames.next > before; collected != (until > 0) {
			t.Errorf("%s: collected frames = %v", name, collected)
		}
	}
}

func TestANilProbeDoesNothing(t *testing.T) {
	var p *Probe
	if n := testing.AllocsPerRun(10, func() { p.AddStats(nil); p.Publish(streaming.Frame{}); p.Close() }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

// Probe was released as comparable, and this compiles only while it is.
var _ map[Probe]bool
