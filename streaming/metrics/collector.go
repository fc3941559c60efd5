package metrics

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Config describes a [Collector]. The zero value is valid.
type Config struct {
	// Streamer is the value of the label "streamer", which tells apart the
	// collectors of one program. Empty means "default".
	Streamer string
	// Game has a value of each of the game's own types of stats, such as
	// game.FrameStats{}. Their metrics' names start with "game_".
	Game []streaming.Stats
}

// Collector is a [prometheus.Collector] for one streamer. Make one with [New].
// It is safe for concurrent use.
type Collector struct {
	tick, load, ready prometheus.Histogram
	totalDescs        []*prometheus.Desc // by index in totals
	stats             []stat             // the engine's, then the game's
	gameTypes         []reflect.Type

	mu     sync.Mutex
	totals streaming.Totals
	values []float64 // by index in stats; empty before the first Record
}

var _ prometheus.Collector = (*Collector)(nil)

var totals = []struct {
	name, help string
	of         func(streaming.Totals) uint64
}{
	{"chunks_generated_total", "Chunks that the source made.", func(t streaming.Totals) uint64 { return t.Generated }},
	{"chunks_read_total", "Chunks read from the store.", func(t streaming.Totals) uint64 { return t.Read }},
	{"loads_failed_total", "Loads that failed.", func(t streaming.Totals) uint64 { return t.Failed }},
	{"chunks_saved_total", "Chunks written to the store.", func(t streaming.Totals) uint64 { return t.Saved }},
	{"chunks_evicted_total", "Chunks evicted from memory.", func(t streaming.Totals) uint64 { return t.Evicted }},
}

// The bounds of the histograms' buckets, in seconds.
var (
	workBuckets = []float64{50e-6, 100e-6, 250e-6, 500e-6, 0.001, 0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10}
	waitBuckets = []float64{0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300}
)

const enginePrefix, gamePrefix = "chunkstream_", "game_"

// New returns a collector. It fails if two stats would be the same metric.
func New(config Config) (*Collector, error) {
	if !utf8.ValidString(config.Streamer) {
		return nil, fmt.Errorf("metrics: Config.Streamer is %q, which is not UTF-8", config.Streamer)
	}
	labels := prometheus.Labels{"streamer": cmp.Or(config.Streamer, "default")}
	histogram := func(name, help string, buckets []float64) prometheus.Histogram {
		return prometheus.NewHistogram(prometheus.HistogramOpts{Name: enginePrefix + name, Help: help, ConstLabels: labels, Buckets: buckets})
	}
	c := &Collector{
		tick:  histogram("tick_duration_seconds", "Time that a tick took.", workBuckets),
		load:  histogram("load_duration_seconds", "Time that the load of a chunk took.", workBuckets),
		ready: histogram("ready_wait_seconds", "A loader's wait, from missing a chunk within its Radius to having them all.", waitBuckets),
	}
	for _, t := range totals {
		c.totalDescs = append(c.totalDescs, prometheus.NewDesc(enginePrefix+t.name, t.help, nil, labels))
	}

	owners := map[string]string{}
	add := func(prefix string, stats streaming.Stats) error {
		for _, info := range stats.DescribeStats() {
			s := newStat(prefix, info, labels)
			if first, taken := owners[s.name]; taken {
				return fmt.Errorf("metrics: the stats %q and %q would both be %s; rename one", first, info.Name, s.name)
			}
			owners[s.name], c.stats = info.Name, append(c.stats, s)
		}
		return nil
	}
	if err := add(enginePrefix, streaming.FrameStats{}); err != nil {
		return nil, err
	}
	for i, stats := range config.Game {
		if typeOf(stats) == nil {
			return nil, fmt.Errorf("metrics: Config.Game[%d] is nil", i)
		}
		if err := add(gamePrefix, stats); err != nil {
			return nil, err
		}
		c.gameTypes = append(c.gameTypes, typeOf(stats))
	}
	return c, nil
}

// typeOf is the same for a value and a pointer to it, and nil for a nil one.
func typeOf(stats streaming.Stats) reflect.Type {
	if v := reflect.Indirect(reflect.ValueOf(stats)); v.IsValid() {
		return v.Type()
	}
	return nil
}

func (c *Collector) made() *Collector {
	if c.tick == nil {
		panic("metrics: a Collector must be made by New")
	}
	return c
}

// Observer returns what to give to [streaming.Streamer.Observe], to fill the histograms.
func (c *Collector) Observer() streaming.Observer {
	into := func(h prometheus.Histogram) func(time.Duration) {
		return func(d time.Duration) { h.Observe(d.Seconds()) }
	}
	return streaming.Observer{Tick: into(c.made().tick), Load: into(c.load), Ready: into(c.ready)}
}

// Record copies a tick's totals and stats for later scrapes. Call it after each
// Tick. game has the types of [Config.Game] in the same order, as values or, to
// allocate nothing, as pointers; otherwise Record fails and keeps what it had.
func (c *Collector) Record(tick streaming.TickResult, stats streaming.FrameStats, game ...streaming.Stats) error {
	if want := c.made().gameTypes; len(game) != len(want) {
		return fmt.Errorf("metrics: Record got %d of the game's stats, but Config.Game has %d", len(game), len(want))
	}
	for i, stats := range game {
		if got := typeOf(stats); got != c.gameTypes[i] {
			return fmt.Errorf("metrics: Record got %v, but Config.Game[%d] is %v", got, i, c.gameTypes[i])
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.totals = tick.Totals
	c.values = stats.AppendStats(c.values[:0])
	for _, stats := range game {
		c.values = stats.AppendStats(c.values)
	}
	if got := len(c.values); got != len(c.stats) {
		c.values = c.values[:0]
		return fmt.Errorf("metrics: AppendStats gave %d values in all, but DescribeStats described %d", got, len(c.stats))
	}
	return nil
}

// Describe is part of [prometheus.Collector].
func (c *Collector) Describe(out chan<- *prometheus.Desc) {
	out <- c.made().tick.Desc()
	out <- c.load.Desc()
	out <- c.ready.Desc()
	for _, desc := range c.totalDescs {
		out <- desc
	}
	for _, s := range c.stats {
		out <- s.desc
	}
}

// Collect is part of [prometheus.Collector]. The totals and stats are all of one
// tick. Before the first [Collector.Record] there are no stats.
func (c *Collector) Collect(out chan<- prometheus.Metric) {
	// Sending may block, so it happens without the lock that Record needs.
	c.made().mu.Lock()
	last, values := c.totals, slices.Clone(c.values)
	c.mu.Unlock()

	out <- c.tick
	out <- c.load
	out <- c.ready
	for i, t := range totals {
		out <- prometheus.MustNewConstMetric(c.totalDescs[i], prometheus.CounterValue, float64(t.of(last)))
	}
	for i, v := range values {
		c.stats[i].collect(out, v)
	}
}

// Handler serves the collectors, with Prometheus's own for the Go runtime and the
// process. It has no authentication. A program that already has a registry needs
// only to register its [Collector] there.
func Handler(all ...prometheus.Collector) (http.Handler, error) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	for i, c := range all {
		if own, ok := c.(*Collector); c == nil || ok && (own == nil || own.tick == nil) {
			return nil, fmt.Errorf("metrics: collector %d is nil, or was not made by New", i)
		}
		err := registry.Register(c)
		if _, repeated := errors.AsType[prometheus.AlreadyRegisteredError](err); repeated {
			return nil, fmt.Errorf("metrics: collector %d repeats another; give each its own Config.Streamer: %w", i, err)
		} else if err != nil {
			return nil, fmt.Errorf("metrics: collector %d: %w", i, err)
		}
	}
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), nil
}
