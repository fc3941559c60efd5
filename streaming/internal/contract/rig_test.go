package contract

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
)

// frameTime passes between two ticks.
const frameTime = 10 * time.Millisecond

var (
	columns = streaming.Grid{ChunkSize: streaming.Vec3{X: 16, Z: 16}}

	// home and beside are in every view of the origin. No level of a view there reaches far.
	home, beside, far = at(0, 0), at(1, 0), at(4000, 4000)
)

func at(x, z int32) coord { return coord{X: x, Z: z} }

func base(c coord) key { return key{Pos: c} }

func around(c coord, radius int32) streaming.Box {
	return streaming.Box{Min: at(c.X-radius, c.Z-radius), Max: at(c.X+radius, c.Z+radius)}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// kind is what a test runs against. With 0 levels it is a streamer.
type kind struct{ levels, workers int }

var (
	streamers      = []kind{{0, 0}, {0, 4}}
	pyramids       = []kind{{3, 0}, {3, 4}}
	withWorkers    = []kind{{0, 4}, {1, 4}, {3, 4}}
	withoutWorkers = []kind{{0, 0}, {1, 0}, {3, 0}}
	everyKind      = slices.Concat(withoutWorkers, withWorkers)
)

func (k kind) String() string {
	if k.levels == 0 {
		return fmt.Sprintf("streamer_%d_workers", k.workers)
	}
	return fmt.Sprintf("pyramid_%d_levels_%d_workers", k.levels, k.workers)
}

// loadTicks is the number of ticks in which a quick load starts and arrives.
func (k kind) loadTicks() int { return 1 + min(k.workers, 1) }

// rig is an engine with fakes around it. It checks each tick against the sink.
type rig struct {
	*testing.T
	kind
	engine

	source *source
	sink   *sink
	codec  *codec
	disk   *disk

	last      streaming.TickResult
	changes   []streaming.Change // of every tick so far
	activated map[coord]bool
}

// each runs a test against each kind, in a bubble. The test calls start.
func each(t *testing.T, kinds []kind, test func(*rig)) {
	for _, k := range kinds {
		t.Run(k.String(), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(newRig(t, k)) })
		})
	}
}

func newRig(t *testing.T, k kind) *rig {
	return &rig{T: t, kind: k, source: &source{numbers: map[key]int{}}, codec: &codec{}, disk: &disk{}}
}

// start makes the engine, with the fakes. The default Budget fills a small view in one
// tick, and a streamer has no cache by default, as a pyramid has none.
func (r *rig) start(c config, adjust ...func(*lod.Config[plot])) {
	r.sink, r.activated = &sink{fail: r.Errorf, slots: map[int]key{}, plots: map[key]plot{}}, map[coord]bool{}
	c.Source, c.Sink, c.Codec, c.Workers = r.source, r.sink, r.codec, r.workers
	c.Budget, c.Slots = cmp.Or(c.Budget, 1000), cmp.Or(c.Slots, streaming.Unbounded(0))
	c.Store = cmp.Or(c.Store, streaming.Store(r.disk))
	if r.levels == 0 {
		r.engine = newStreamer(c)
	} else {
		levels := pyramidConfig(c, r.levels)
		for _, f := range adjust {
			f(&levels)
		}
		r.engine = pyramid{must(lod.New(levels))}
	}
	e, s := r.engine, r.sink
	r.Cleanup(func() {
		r.disk.saving.set(nil)
		r.codec.encoding, s.told = nil, nil
		r.ok(e.Close())
		r.want(len(s.slots) == 0, "Close left %d chunks in the sink", len(s.slots))
	})
}

// begin starts the engine, and fills a view of radius 2 at home.
func (r *rig) begin(c config) streaming.LoaderID {
	r.Helper()
	r.start(c)
	id := r.join(home, 2)
	r.rest()
	r.source.calls()
	r.changes = nil
	return id
}

func (r *rig) streamer() streamer { return r.engine.(streamer) }
func (r *rig) pyramid() pyramid   { return r.engine.(pyramid) }

func (r *rig) ok(err error) {
	if err != nil {
		r.Helper()
		r.Fatal(err)
	}
}

func (r *rig) want(holds bool, format string, args ...any) {
	if !holds {
		r.Helper()
		r.Fatalf(format, args...)
	}
}

func (r *rig) wantErr(got, want error) {
	r.Helper()
	r.want(errors.Is(got, want), "got the error %v, want %v", got, want)
}

func (r *rig) join(c coord, radius int) streaming.LoaderID {
	return must(r.Add(loader{Pos: columns.Center(c), Radius: radius}))
}

func (r *rig) moveTo(id streaming.LoaderID, c coord) { r.ok(r.Move(id, columns.Center(c))) }

// tickOnly ticks, and lets no time pass afterwards.
func (r *rig) tickOnly() streaming.TickStats {
	r.Helper()
	r.last = r.tick()
	r.changes = append(r.changes, r.last.Changes...)
	for _, c := range r.last.Changes {
		if c.Kind == streaming.ChunkActivated || c.Kind == streaming.ChunkDeactivated {
			r.want(r.activated[c.Pos] == (c.Kind == streaming.ChunkDeactivated), "%v twice in a row for %v", c.Kind, c.Pos)
			r.activated[c.Pos] = c.Kind == streaming.ChunkActivated
		}
	}
	r.want(r.last.Stats.TotalLoaded == len(r.sink.slots), "the sink has %d chunks: %+v", len(r.sink.slots), r.last.Stats)
	return r.last.Stats
}

// frame ticks, and lets the other goroutines work until the next tick is due.
func (r *rig) frame() streaming.TickStats {
	r.Helper()
	stats := r.tickOnly()
	time.Sleep(frameTime)
	synctest.Wait()
	return stats
}

func (r *rig) frames(n int) streaming.TickStats {
	r.Helper()
	for range n {
		r.frame()
	}
	return r.last.Stats
}

// within runs frames until a condition holds, and fails if that takes more than so many.
func (r *rig) within(ticks int, what string, holds func() bool) {
	r.Helper()
	for n := 0; !holds(); n++ {
		r.want(n < ticks, "not within %d ticks: %s; %+v", ticks, what, r.last.Stats)
		r.frame()
	}
}

// rest runs frames until the views are full and nothing is being loaded or evicted.
func (r *rig) rest() streaming.TickStats {
	r.Helper()
	quiet, totals := 0, r.last.Totals
	r.frame()
	r.within(2000, "rest", func() bool {
		quiet++
		if st := r.last.Stats; st.State != streaming.Idle || st.InFlight > 0 || r.last.Totals != totals {
			quiet, totals = 0, r.last.Totals
		}
		return quiet == 2
	})
	return r.last.Stats
}

func (r *rig) ready(id streaming.LoaderID) func() bool {
	return func() bool {
		ready, _ := r.Ready(id)
		return ready
	}
}

// mark returns the n of a chunk of level 0, or -1 if it is not resident.
func (r *rig) mark(c coord) int {
	p, resident := r.get(base(c))
	if !resident {
		return -1
	}
	return p.n
}

func (r *rig) has(c coord) func() bool { return func() bool { return r.mark(c) >= 0 } }

func (r *rig) shows(c coord, n int) func() bool { return func() bool { return r.mark(c) == n } }

// wantEverywhere checks a chunk's n at every level, in the engine and in the sink.
func (r *rig) wantEverywhere(c coord, n int) {
	r.Helper()
	for level := range uint8(max(r.levels, 1)) {
		k := base(c).Ancestor(level)
		p, resident := r.get(k)
		r.want(resident && p.mark(c) == n && p.equals(r.sink.plots[k]),
			"want %d for %v; it has %d, and the sink %d: %s", n, c, p.mark(c), r.sink.plots[k].mark(c), r.explain(k))
	}
}

func (r *rig) wantSaved(c coord, n int) {
	r.Helper()
	r.want(r.disk.mark(c) == n, "the store has %d for %v, want %d", r.disk.mark(c), c, n)
}

func bump(p *plot) { p.n++ }

func bumpAll(plots []*plot) {
	for _, p := range plots {
		p.n++
	}
}

func (r *rig) edit(chunks ...coord) {
	r.Helper()
	for _, c := range chunks {
		r.ok(r.Edit(c, bump))
	}
}

// overwrite saves a chunk as another server would, and says so.
func (r *rig) overwrite(c coord, n int) {
	r.disk.put(c, n)
	r.invalidate(base(c))
}

// holdSaves makes each Save wait for a value from the gate, or its closing.
func (r *rig) holdSaves() gate {
	g := make(gate)
	r.disk.saving.set(waitsAt[[]coord](g))
	r.Cleanup(func() {
		select {
		case <-g:
		default:
			close(g)
		}
	})
	return g
}

// letOne lets one call that waits at the gate go on.
func (r *rig) letOne(g gate) {
	r.Helper()
	synctest.Wait()
	select {
	case g <- struct{}{}:
	default:
		r.Fatal("nothing waits at the gate")
	}
	synctest.Wait()
}

// count returns how many changes of a kind a chunk has had.
func (r *rig) count(kind streaming.ChangeKind, c coord) (n int) {
	for _, change := range r.changes {
		if change.Kind == kind && change.Pos == c {
			n++
		}
	}
	return n
}

// answer is what a fetch's callback got.
type answer struct {
	*streaming.Request
	calls int
	plot  plot
	err   error
}

func (r *rig) fetch(c coord) *answer {
	a := &answer{}
	a.Request = r.Fetch(c, func(p plot, err error) {
		a.calls++
		a.plot, a.err = p, err
	})
	return a
}

// panicOf returns what f panics with, or nil.
func panicOf(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

func occurrences[T comparable](list []T, v T) (n int) {
	for _, e := range list {
		if e == v {
			n++
		}
	}
	return n
}
