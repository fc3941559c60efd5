package metrics_test

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/metrics"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// given is stats that a test spells out.
type given struct {
	infos  []streaming.StatInfo
	values []float64
}

func (g given) DescribeStats() []streaming.StatInfo { return g.infos }
func (g given) AppendStats(dst []float64) []float64 { return append(dst, g.values...) }

// scrape returns the value of each series but the runtime's, and fails on what promtool would.
func scrape(t *testing.T, all ...prometheus.Collector) map[string]float64 {
	t.Helper()
	w := httptest.NewRecorder()
	must(metrics.Handler(all...)).ServeHTTP(w, httptest.NewRequest("GET", "/metrics", nil))
	if problems, err := promlint.New(strings.NewReader(w.Body.String())).Lint(); w.Code != 200 || err != nil || len(problems) > 0 {
		t.Fatalf("status %d, %v, %v", w.Code, err, problems)
	}
	series := map[string]float64{}
	for line := range strings.Lines(w.Body.String()) {
		if i := strings.LastIndex(line, " "); strings.HasPrefix(line, "chunkstream_") || strings.HasPrefix(line, "game_") {
			name := strings.NewReplacer(`{streamer="default"}`, "", `streamer="default",`, "", `,streamer="default"`, "").Replace(line[:i])
			series[name] = must(strconv.ParseFloat(strings.TrimSpace(line[i:]), 64))
		}
	}
	return series
}

func wantSeries(t *testing.T, got, want map[string]float64) {
	t.Helper()
	for name, value := range want {
		if v, ok := got[name]; !ok || v != value {
			t.Errorf("%s is %v (present: %t), want %v", name, v, ok, value)
		}
	}
}

// slowSource takes 3 ms for a chunk, and fails where X is 100 or more.
type slowSource struct{ loads int }

func (s *slowSource) Load(_ context.Context, c streaming.Coord) (int, error) {
	if time.Sleep(3 * time.Millisecond); c.X >= 100 {
		return 0, errors.New("no such land")
	}
	s.loads++
	return 0, nil
}

type server struct {
	*streaming.Streamer[int]
	*metrics.Collector
	source slowSource
}

func newServer(t *testing.T) *server {
	s := &server{Collector: must(metrics.New(metrics.Config{}))}
	s.Streamer = must(streaming.NewStreamer(must(streaming.NewTracker(streaming.Grid{})), streaming.Config[int]{Source: &s.source, Budget: 9}))
	s.Observe(s.Observer())
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func (s *server) run(t *testing.T, ticks int) {
	for range ticks {
		s.Tracker().Update()
		if err := s.Record(s.Tick(), s.FrameStats(streaming.Frame{Time: 16 * time.Millisecond})); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAStreamersWorkShowsInAScrape(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		must(s.Tracker().Add(streaming.Loader{Radius: 1}))
		s.run(t, 1)
		wantSeries(t, scrape(t, s), map[string]float64{
			"chunkstream_pending_chunks": 18, "chunkstream_frame_time_seconds": 0.016, "chunkstream_save_failing": 0,
			`chunkstream_streaming_state{state="loading"}`: 1, `chunkstream_streaming_state{state="idle"}`: 0,
			"chunkstream_ready_wait_seconds_count": 0,
		})
		s.run(t, 4)
		must(s.Tracker().Add(streaming.Loader{Pos: streaming.Vec3{X: 1e6}}))
		s.run(t, 1)
		wantSeries(t, scrape(t, s), map[string]float64{
			"chunkstream_chunks_generated_total": 27, "chunkstream_loaded_chunks": 27, "chunkstream_loads_failed_total": 1,
			"chunkstream_tick_duration_seconds_count":              6,
			`chunkstream_tick_duration_seconds_bucket{le="0.025"}`: 3, // the three that loaded nine chunks took 27 ms
			`chunkstream_load_duration_seconds_bucket{le="0.002"}`: 0, `chunkstream_load_duration_seconds_bucket{le="0.005"}`: 28,
			"chunkstream_ready_wait_seconds_count": 1,
		})
	})
}

func TestEachTotalHasItsOwnCounter(t *testing.T) {
	c := must(metrics.New(metrics.Config{}))
	if _, early := scrape(t, c)["chunkstream_pending_chunks"]; early {
		t.Error("there are stats before the first tick")
	}
	var tick streaming.TickResult
	tick.Totals.Generated, tick.Totals.Read, tick.Totals.Failed, tick.Totals.Saved, tick.Totals.Evicted = 1, 2, 3, 4, 1<<53
	if err := c.Record(tick, streaming.FrameStats{}); err != nil {
		t.Fatal(err)
	}
	wantSeries(t, scrape(t, c), map[string]float64{
		"chunkstream_chunks_generated_total": 1, "chunkstream_chunks_read_total": 2, "chunkstream_loads_failed_total": 3,
		"chunkstream_chunks_saved_total": 4, "chunkstream_chunks_evicted_total": 1 << 53,
	})
}

func TestSeriesDoNotGrowWithPlayers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		s.run(t, 1)
		before := len(scrape(t, s))
		for i := range 200 {
			must(s.Tracker().Add(streaming.Loader{Pos: streaming.Vec3{Z: float64(100 * i)}}))
		}
		s.run(t, 30)
		if after := scrape(t, s); len(after) != before || after["chunkstream_ready_wait_seconds_count"] != 200 {
			t.Errorf("%d series became %d, with %v players ready", before, len(after), after["chunkstream_ready_wait_seconds_count"])
		}
	})
}

func TestAGamesStatsAreNamedByPrometheusConventions(t *testing.T) {
	var stats given
	want := map[string]float64{}
	for _, c := range []struct {
		name, unit, kind, series string
		value                    float64
	}{
		{"mobs", "mobs", "", "game_mobs", 8},
		{"ping_ms", "ms", "", "game_ping_seconds", 0.008},
		{"ms_since_rain", "ms", "", "game_since_rain_seconds", 0.008},
		{"second_wave_in", "Minutes", "", "game_second_wave_in_seconds", 480},
		{"cache_mib", "MiB", "", "game_cache_bytes", 8 << 20},
		{"load", "%", "", "game_load_ratio", 0.08},
		{"unit_count", "units", "", "game_unit_count_units", 8},
		{"gold_total", "", "", "game_gold_total_value", 8},
		{"kills", "", "counter", "game_kills_total", 8},
		{"total_trades", "", "counter", "game_trades_total", 8},
		{"sent_bytes_total", "bytes", "counter", "game_sent_bytes_total", 8},
	} {
		stats.infos = append(stats.infos, streaming.StatInfo{Name: c.name, Unit: c.unit, Kind: c.kind, Description: "Two\nlines, \"quoted\" \\"})
		stats.values, want[c.series] = append(stats.values, 8), c.value
	}
	stats.infos, stats.values = append(stats.infos, streaming.StatInfo{Name: "leader", Values: []string{"red", "blue"}}), append(stats.values, 1)
	want[`game_leader{state="red"}`], want[`game_leader{state="blue"}`] = 0, 1

	c := must(metrics.New(metrics.Config{Game: []streaming.Stats{stats}}))
	if err := c.Record(streaming.TickResult{}, streaming.FrameStats{}, &stats); err != nil {
		t.Fatal(err)
	}
	wantSeries(t, scrape(t, c), want)
}

func TestTwoStreamersShareAHandler(t *testing.T) {
	a, b := must(metrics.New(metrics.Config{})), must(metrics.New(metrics.Config{Streamer: "mobs"}))
	if err := errors.Join(a.Record(streaming.TickResult{}, streaming.FrameStats{PendingChunks: 1}), b.Record(streaming.TickResult{}, streaming.FrameStats{PendingChunks: 2})); err != nil {
		t.Fatal(err)
	}
	wantSeries(t, scrape(t, a, b), map[string]float64{"chunkstream_pending_chunks": 1, `chunkstream_pending_chunks{streamer="mobs"}`: 2})
}

func TestMistakesAreNamed(t *testing.T) {
	newErr := func(c metrics.Config) error { _, err := metrics.New(c); return err }
	handlerErr := func(all ...prometheus.Collector) error { _, err := metrics.Handler(all...); return err }
	one := given{[]streaming.StatInfo{{Name: "ping"}}, []float64{1}}
	twins := given{infos: []streaming.StatInfo{{Name: "ping_ms", Unit: "ms"}, {Name: "ping", Unit: "s"}}}
	c := must(metrics.New(metrics.Config{Game: []streaming.Stats{one}}))
	record := func(game ...streaming.Stats) error {
		return c.Record(streaming.TickResult{}, streaming.FrameStats{}, game...)
	}
	for want, err := range map[string]error{
		`"ping_ms" and "ping" would both be game_ping_seconds`: newErr(metrics.Config{Game: []streaming.Stats{twins}}),
		"Config.Game[0] is nil":                                newErr(metrics.Config{Game: []streaming.Stats{(*given)(nil)}}),
		"not UTF-8":                                            newErr(metrics.Config{Streamer: "\xff"}),
		"got 0 of the game's stats":                            record(),
		"got streaming.FrameStats, but":                        record(streaming.FrameStats{}),
		"got <nil>, but":                                       record(nil),
		"but DescribeStats described":                          record(given{}),
		"its own Config.Streamer":                              handlerErr(must(metrics.New(metrics.Config{})), must(metrics.New(metrics.Config{}))),
		"not made by New":                                      handlerErr(new(metrics.Collector)),
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRecordingAllocatesNothing(t *testing.T) {
	stats := &streaming.FrameStats{} // as a game's own
	c := must(metrics.New(metrics.Config{Game: []streaming.Stats{stats}}))
	observer := c.Observer()
	if n := testing.AllocsPerRun(10, func() {
		observer.Tick(time.Millisecond)
		if err := c.Record(streaming.TickResult{}, *stats, stats); err != nil {
			t.Fatal(err)
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestAStuckScrapeHoldsUpNoTickAndSeesOneTick(t *testing.T) {
	c := must(metrics.New(metrics.Config{}))
	record := func(n int64) {
		var tick streaming.TickResult
		tick.Totals.Evicted = uint64(n)
		if err := c.Record(tick, streaming.FrameStats{PendingChunks: n}); err != nil {
			t.Error(err)
		}
	}
	record(1)
	stuck := make(chan prometheus.Metric)
	var wg sync.WaitGroup
	wg.Go(func() { c.Collect(stuck); close(stuck) })
	<-stuck
	wg.Go(func() {
		for n := range int64(20_000) {
			record(n)
		}
		for range stuck { // only now may the first scrape end
		}
	})
	for range 10 {
		if got := scrape(t, c); got["chunkstream_pending_chunks"] != got["chunkstream_chunks_evicted_total"] {
			t.Errorf("a scrape mixed ticks %v and %v", got["chunkstream_pending_chunks"], got["chunkstream_chunks_evicted_total"])
		}
	}
	wg.Wait()
}

func TestEveryMetricThatTheDocsNameExists(t *testing.T) {
	c := must(metrics.New(metrics.Config{}))
	if err := c.Record(streaming.TickResult{}, streaming.FrameStats{}); err != nil {
		t.Fatal(err)
	}
	var names []string
	for series := range scrape(t, c) {
		name, _, _ := strings.Cut(series, "{")
		names = append(names, name, strings.TrimSuffix(name, "_bucket"))
	}
	named := regexp.MustCompile(`chunkstream_[a-z_]+`).FindAllString(string(must(os.ReadFile("../../docs/metrics.md"))), -1)
	for _, name := range named {
		if !slices.Contains(names, name) {
			t.Errorf("there is no %s", name)
		}
	}
	if len(named) < 10 {
		t.Errorf("the docs name only %v", named)
	}
}
