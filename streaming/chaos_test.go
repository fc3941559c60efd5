package streaming_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chunkstream/chunkstream/internal/property"
	. "github.com/chunkstream/chunkstream/streaming"
)

const chaosPanic = "a callback panics"

// chaos makes random calls, and panics, from inside every callback that runs on the streamer's goroutine.
type chaos struct {
	*Streamer[content]
	*rand.Rand
	config  Config[content]
	tracker *Tracker
	loaders []LoaderID
	sink    *testSink
	store   *testStore
	source  *testSource
	codec   testCodec

	want        map[Coord]int // edits of each chunk
	hints, work []*Request
	activated   map[Coord]bool
	depth       int
	calm        bool
	fault       string // a broken assertion, kept here because the streamer may catch its panic
}

func (c *chaos) near() Coord { return at(c.Int32N(9)-4, 0, c.Int32N(3)-1) }

func (c *chaos) bump(pos Coord, v *content) {
	if v.Pos != pos || v.Edits != c.want[pos] {
		c.fault = fmt.Sprintf("chunk %v holds %+v, want %d edits", pos, *v, c.want[pos])
	}
	v.Edits++
	c.want[pos]++
}

func (c *chaos) edit(pos Coord) {
	_ = c.Edit(pos, func(v *content) { c.bump(pos, v); c.callback(pos) })
}

// callback is the body of each of the user's functions.
func (c *chaos) callback(pos Coord) {
	if c.calm || c.depth > 1 {
		return
	}
	c.depth++
	defer func() { c.depth-- }()
	switch n := c.IntN(60); {
	case n == 0:
		panic(chaosPanic)
	case n < 4:
		time.Sleep(time.Millisecond)
	case n < 12:
		c.act(pos)
	case n < 20:
		c.act(c.near())
	}
}

func (c *chaos) act(pos Coord) {
	switch c.IntN(20) {
	case 0, 1, 2:
		c.edit(pos)
	case 3, 4:
		pair := []Coord{pos, c.near()}
		_ = c.EditAll(pair, func(v []*content) { c.bump(pair[0], v[0]); c.bump(pair[1], v[1]) })
	case 5:
		_ = c.Flush(context.Background())
	case 6:
		c.work = append(c.work, c.StartFlush())
	case 7, 8:
		c.work = append(c.work, c.Fetch(pos, func(_ content, err error) {
			if err == nil && !c.calm {
				c.edit(pos)
			}
		}))
	case 9, 10:
		c.Invalidate(pos)
	case 11:
		if r, err := c.PreloadView(Hint{Pos: columns.Center(pos), Radius: c.IntN(2), Urgent: c.IntN(2) == 0}); err == nil {
			c.hints = append(c.hints, r)
		}
	case 12, 13:
		if len(c.hints) > 0 {
			c.hints[0].Cancel()
			c.hints = c.hints[1:]
		}
	case 14:
		c.SetPaused(c.IntN(4) == 0)
		noError(c.SetBudget(1 + c.IntN(30)))
	case 15:
		if r, err := c.Pregenerate(cube(pos, 1)); err == nil {
			c.work = append(c.work, r)
		}
	case 16:
		c.Explain(pos)
		if len(c.work) > 0 {
			c.work[c.IntN(len(c.work))].Cancel()
		}
	case 17:
		c.store.setRefuse([]func(Coord) bool{nil, nil, everything, func(o Coord) bool { return o == pos }}[c.IntN(4)])
	case 18:
		c.failLoads([]func(Coord) error{nil, func(o Coord) error { return map[bool]error{true: errSource}[o.X&1 == pos.X&1] }}[c.IntN(2)])
	default:
		_ = c.tracker.Move(c.loaders[c.IntN(len(c.loaders))], columns.Center(pos))
	}
}

func (c *chaos) failLoads(fail func(Coord) error) {
	c.source.mu.Lock()
	defer c.source.mu.Unlock()
	c.source.fail = fail
}

func (c *chaos) Put(slot int, pos Coord, v content) { c.sink.Put(slot, pos, v); c.callback(pos) }
func (c *chaos) Drop(slot int, pos Coord)           { c.sink.Drop(slot, pos); c.callback(pos) }

func (c *chaos) Decode(b []byte) (content, error) { return c.codec.Decode(b) }

func (c *chaos) Encode(v content) ([]byte, error) {
	c.callback(v.Pos)
	return c.codec.Encode(v)
}

func (c *chaos) Load(ctx context.Context, pos Coord) (content, error) {
	if c.config.Workers == 0 {
		c.callback(pos)
	}
	return c.source.Load(ctx, pos)
}

func newChaos(seed uint64) *chaos {
	c := &chaos{
		Rand: rand.New(rand.NewPCG(seed, 0)), tracker: must(NewTracker(columns)), sink: newSink(), store: &testStore{},
		source: &testSource{}, want: map[Coord]int{}, activated: map[Coord]bool{},
	}
	for range 1 + c.IntN(3) {
		c.loaders = append(c.loaders, must(c.tracker.Add(Loader{Radius: 1, PreloadRadius: c.IntN(3), UnloadRadius: c.IntN(4), Round: c.IntN(2) == 0})))
	}
	c.config = Config[content]{
		Source: c, Sink: c, Store: c.store, Codec: c, Workers: c.IntN(2), SaveGenerated: c.IntN(3) == 0,
		Slots:      []Slots{Unbounded(0), Unbounded(0), LRU(20), Modular(3, 1, 3), Bytes(40)}[c.IntN(5)],
		TimeBudget: time.Duration(c.IntN(2)) * time.Millisecond,
		RetryTicks: 1, MaxRetryTicks: 2, AutosaveTicks: 3,
		CanEdit: func(pos Coord) error {
			if !c.calm && c.IntN(100) == 0 && c.depth == 0 && c.config.Deactivate == nil {
				panic(chaosPanic)
			}
			return nil
		},
	}
	if c.config.Slots == Bytes(40) {
		c.config.Size = func(v content) int64 { c.callback(v.Pos); return int64(1 + v.Edits%4) }
	}
	if c.IntN(4) == 0 {
		c.config.Cost = func(v content) float64 { c.callback(v.Pos); return 1 }
	}
	if c.IntN(2) == 0 {
		c.config.Deactivate = func(pos Coord, _ *content) bool { c.callback(pos); return c.IntN(3) == 0 && !c.calm }
	}
	c.Streamer = must(NewStreamer(c.tracker, c.config))
	c.Observe(Observer{Load: func(time.Duration) { c.callback(Coord{}) }, Ready: func(time.Duration) { c.callback(Coord{}) }})
	return c
}

// survive runs f, and reports whether it returned.
func (c *chaos) survive(f func()) (returned bool) {
	defer func() {
		if r := recover(); r != nil && r != chaosPanic {
			panic(r)
		}
		assert(c.fault == "", "%s", c.fault)
	}()
	f()
	return true
}

func (c *chaos) frame() (st TickStats) {
	c.tracker.Update()
	var result TickResult
	returned := c.survive(func() { result = c.Tick() })
	synctest.Wait()
	noError(c.Check())
	for _, change := range result.Changes {
		if change.Kind == ChunkActivated || change.Kind == ChunkDeactivated {
			assert(c.activated[change.Pos] == (change.Kind == ChunkDeactivated), "%v twice for %v", change.Kind, change.Pos)
			c.activated[change.Pos] = change.Kind == ChunkActivated
		}
	}
	for info := range c.Chunks(cube(Coord{}, 20)) {
		assert(!returned || c.sink.has(info.Pos) == (info.Residency == Resident), "the sink disagrees about %+v", info)
	}
	return result.Stats
}

func (c *chaos) mend() {
	c.calm = true
	c.store.setRefuse(nil)
	c.failLoads(nil)
}

// comeToRest mends everything, and then empties the world.
func (c *chaos) comeToRest() {
	c.mend()
	c.SetPaused(false)
	noError(c.SetBudget(100))
	rest := func() (st TickStats) {
		for range 50 {
			st = c.frame()
		}
		assert(st.Unsaved+st.InFlight == 0 && st.SaveErr == nil, "still busy: %+v", st)
		return st
	}
	st := rest()
	for _, r := range c.work {
		assert(r.Done(), "a request never ends")
	}
	for info := range c.Chunks(cube(Coord{}, 20)) {
		v, resident := c.Get(info.Pos)
		assert(resident || info.Class >= ClassTrailing || c.config.Slots != Unbounded(0), "%v", c.Explain(info.Pos))
		assert(!resident || v.Edits == c.want[info.Pos], "chunk %v holds %+v, want %d edits", info.Pos, v, c.want[info.Pos])
		assert(c.activated[info.Pos] == (resident && info.State != ChunkInactive), "the changes disagree about %+v", info)
	}
	for _, id := range c.loaders {
		noError(c.tracker.Remove(id))
	}
	for _, hint := range c.hints {
		hint.Cancel()
	}
	st = rest()
	assert(st.Failed == 0, "%d failures are remembered of chunks that nothing wants", st.Failed)
	assert(st.TotalLoaded > 0 || c.Footprint() == 0, "%d pages, rows and wants leaked", c.Footprint())
}

func runChaos(seed uint64) {
	c := newChaos(seed)
	defer func() { c.mend(); _ = c.Close() }()
	for range 50 {
		for range c.IntN(4) {
			c.survive(func() { c.act(c.near()) })
		}
		c.frame()
	}
	if seed%4 == 0 {
		c.survive(func() { _ = c.Close() })
		c.mend()
	} else {
		c.comeToRest()
	}
	noError(c.Close())
	for _, r := range c.work {
		assert(r.Done(), "a request outlives Close")
	}
	saved := c.store.edits()
	maps.DeleteFunc(saved, func(_ Coord, edits int) bool { return edits == 0 })
	assert(maps.Equal(saved, c.want), "the store has %v, want %v", saved, c.want)
	assert(len(c.sink.slots) == 0, "Close left %d chunks in the sink", len(c.sink.slots))
}

func TestNoCallOrPanicFromAnyCallbackLosesAnEditOrAChunk(t *testing.T) {
	t.Parallel()
	first, faults := uint64(property.Seed(t))<<20, 0
	for run := range uint64(property.Parameters(t, 120).MinSuccessfulTests) {
		if message := brokenBy(func() { inBubble(t, func() { runChaos(first + run) }) }); message != "" {
			t.Errorf("run %d: %s", run, message)
			if faults++; faults == 8 {
				return
			}
		}
	}
}
