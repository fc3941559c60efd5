package streaming_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"
	"testing/synctest"

	. "github.com/chunkstream/chunkstream/streaming"
)

type requestModel struct {
	request *Request
	class   Class
	areas   []modelLoader
	curve   *line
}

// streamerModel checks each tick against classes worked out by brute force.
type streamerModel struct {
	*trackerModel
	s          *Streamer[content]
	config     Config[content]
	source     *testSource
	sink       *testSink
	requests   []requestModel
	activated  map[Coord]bool
	classes    map[Coord]Class
	views      scoredViews
	frontTicks int // since Near and Urgent were last seen to run out
	seenCalls  int
	paused     bool
	failed     bool // some load has failed, so the order may have gaps
	bounded    bool // the slots can run out
}

func newStreamerModel(g Grid) *streamerModel {
	return &streamerModel{trackerModel: newTrackerModel(g), sink: newSink(), activated: map[Coord]bool{}, views: scoredViews{}}
}

func (m *streamerModel) start(c Config[content]) {
	m.config, m.bounded = c, c.Slots != Unbounded(0) && c.Slots != Unbounded(30)
	m.s = must(NewStreamer(m.tracker, c))
}

func (m *streamerModel) classify() {
	m.classes = map[Coord]Class{}
	mark := func(class Class, chunks []Coord) {
		for _, c := range chunks {
			m.classes[c] = min(m.class(c), class)
		}
	}
	mark(ClassTrailing, slices.Collect(maps.Keys(m.states)))
	for _, l := range m.applied {
		mark(ClassPreload, l.chunks(l.PreloadRadius))
		mark(ClassVisible, l.chunks(l.Radius))
		mark(ClassNear, slices.DeleteFunc(l.chunks(l.Radius), func(c Coord) bool { return !cube(l.center, 1).Contains(c) }))
	}
	for _, r := range m.requests {
		for i, area := range r.areas {
			if r.curve == nil || r.curve.progress < float64(i+1)/4 {
				mark(r.class, area.chunks(area.Radius))
			}
		}
	}
}

func (m *streamerModel) class(c Coord) Class {
	if class, wanted := m.classes[c]; wanted {
		return class
	}
	return ClassCached
}

func (m *streamerModel) request(o op) {
	g := m.tracker.Grid()
	pos := g.Center(at(int32(2*o.X), int32(o.Y), int32(o.Z)))
	area := func(pos Vec3, radius int) modelLoader { return modelLoader{Loader{Radius: radius}, g, g.ChunkAt(pos)} }
	switch kind := o.N % 5; {
	case len(m.requests) > 2 || kind == 0 && len(m.requests) > 0:
		m.requests[0].request.Cancel()
		m.requests = m.requests[1:]
	case kind < 3:
		h := Hint{Pos: pos, Radius: o.Who % 3, Cap: Coord{X: int32(o.N / 5 % 4 / 3)}, Round: o.N/20%2 == 0, Urgent: kind == 1, View: randomView(o)}
		class := map[bool]Class{true: ClassUrgent, false: ClassHinted}[h.Urgent]
		covered := area(pos, h.Radius)
		covered.View, covered.Cap, covered.Round = h.View, h.Cap, h.Round
		m.requests = append(m.requests, requestModel{must(m.s.PreloadView(h)), class, []modelLoader{covered}, nil})
	case kind == 3:
		curve := &line{to: pos}
		r := requestModel{must(m.s.Predict(curve)), ClassPredicted, nil, curve}
		for i := range 4 {
			r.areas = append(r.areas, area(curve.At(float64(i+1)/4), 1))
		}
		m.requests = append(m.requests, r)
	default:
		for _, r := range m.requests {
			if r.curve != nil {
				r.curve.progress += 0.3
			}
		}
	}
}

func (m *streamerModel) tick() TickStats {
	m.classify()
	m.sink.log = nil
	tick := m.s.Tick()
	synctest.Wait()
	st := tick.Stats
	puts := m.checkSink(st)
	m.checkOrder(puts, st)
	m.followChanges(tick.Changes)
	m.checkActivated()
	m.checkCounts(st)
	noError(m.s.Check())
	for _, c := range m.source.calls[m.seenCalls:] {
		assert(m.class(c.pos) < ClassTrailing || m.config.Workers > 0, "chunk %v was loaded while %v", c.pos, m.class(c.pos))
	}
	m.seenCalls = len(m.source.calls)
	for _, c := range m.source.waiting {
		assert(m.class(c.pos) != ClassCached || c.ctx.Err() != nil, "the load of unwanted chunk %v was not cancelled", c.pos)
	}
	for _, f := range m.feeds {
		for _, c := range f.read(math.MaxInt) {
			assert(m.sink.has(c), "the feed told of %v, which is not resident", c)
		}
		for c := range f.told {
			assert(f.inView[c], "the feed never said that %v left", c)
		}
		for c := range f.inView {
			assert(f.told[c] || !m.sink.has(c), "the feed never said that resident chunk %v entered", c)
		}
	}
	return st
}

func (m *streamerModel) checkSink(st TickStats) (puts []Coord) {
	spent := 0.0
	for i, call := range m.sink.log {
		if !call.Put {
			if m.bounded {
				next := m.sink.log[min(i+1, len(m.sink.log)-1)]
				assert(next.Put && next.Slot == call.Slot, "chunk %v was evicted for nothing", call.Pos)
				assert(m.class(next.Pos) < m.class(call.Pos), "%v chunk %v was evicted for a %v one", m.class(call.Pos), call.Pos, m.class(next.Pos))
			} else {
				assert(m.class(call.Pos) == ClassCached, "%v chunk %v was evicted", m.class(call.Pos), call.Pos)
			}
			continue
		}
		assert(spent < float64(st.Budget), "a chunk was loaded after the budget of %d was spent", st.Budget)
		if spent++; m.config.Cost != nil {
			spent += m.config.Cost(call.Data) - 1
		}
		puts = append(puts, call.Pos)
		assert(m.class(call.Pos) != ClassCached, "unwanted chunk %v was made resident", call.Pos)
		for _, later := range m.source.calls[call.Data.Call+1:] {
			assert(later.pos != call.Pos, "a stale result for %v was accepted", call.Pos)
		}
	}
	assert(len(puts) == st.LoadedThisTick && len(m.sink.log)-len(puts) == st.UnloadedThisTick, "the sink heard %d calls: %+v", len(m.sink.log), st)
	assert(spent == st.BudgetUsed && len(puts) <= 16*st.Budget, "spent %v on %d chunks: %+v", spent, len(puts), st)
	assert(!m.paused || len(puts) == 0, "loaded while paused")
	return puts
}

func (m *streamerModel) update() {
	m.trackerModel.update()
	m.views.follow(m.applied)
}

func (m *streamerModel) askers() (all []*asker) {
	for _, id := range slices.Sorted(maps.Keys(m.applied)) {
		l := m.applied[id]
		l.View = m.views[id].View
		all = append(all, l.askers(id)...)
	}
	for _, r := range m.requests {
		for i, area := range r.areas {
			if t := float64(i+1) / 4; r.curve == nil || r.curve.progress < t {
				all = append(all, &asker{class: r.class, chunks: area.chunks(area.Radius), center: area.center, most: area.Radius, view: area.View, soon: 1 - t})
			}
		}
	}
	return all
}

// checkOrder holds the tick's loads to the oracle.
func (m *streamerModel) checkOrder(puts []Coord, st TickStats) {
	if m.frontTicks++; m.config.Workers > 0 || m.bounded || m.failed || m.paused {
		return
	}
	o := newOrderOracle(scoring{m.tracker.Grid().ChunkSize, m.s.Weights(), m.config.LOD, m.config.MaxLOD}, m.askers(),
		func(c Coord) bool { return !m.sink.has(c) || slices.Contains(puts, c) })
	relieved, done := o.check(puts, m.frontTicks > 8), o.firstTurn() == 6
	spent := st.BudgetUsed >= float64(st.Budget) || len(puts) == 16*st.Budget
	assert(spent || done, "budget left over with chunks queued")
	if relieved || !spent {
		m.frontTicks = 0
	}
}

func (m *streamerModel) followChanges(changes []Change) {
	for _, c := range changes {
		assert((c.Err != nil) == (c.Kind == ChunkLoadFailed), "%v has the error %v", c.Kind, c.Err)
		if c.Kind == ChunkLoadFailed || c.Kind == ChunkEdited && m.config.Store != nil {
			continue
		}
		assert(m.activated[c.Pos] == (c.Kind == ChunkDeactivated), "%v twice in a row for %v", c.Kind, c.Pos)
		if delete(m.activated, c.Pos); c.Kind == ChunkActivated {
			m.activated[c.Pos] = true
		}
	}
}

func (m *streamerModel) checkActivated() {
	n := 0
	for c := range m.states {
		assert(m.activated[c] == m.sink.has(c), "active chunk %v: activated %v, resident %v", c, m.activated[c], m.sink.has(c))
		if m.activated[c] {
			n++
		}
	}
	assert(n == len(m.activated), "%d inactive chunks are activated", len(m.activated)-n)
}

func (m *streamerModel) checkCounts(st TickStats) {
	visible, pending := 0, 0
	for c, class := range m.classes {
		if class <= ClassVisible {
			if visible++; !m.sink.has(c) {
				pending++
			}
		}
	}
	resident := len(m.sink.slots)
	got, want := [4]int{st.TotalVisible, st.PendingCount, st.TotalLoaded, st.CachedCount}, [4]int{visible, pending, resident, resident - visible + pending}
	assert(got == want, "visible, pending, loaded and cached are %v, want %v", got, want)
	assert((st.State == Idle) == (pending == 0) && (st.State == Stalled) == (st.Reason != StallNone), "%+v", st)
	assert(st.State != Stalled || st.LoadedThisTick == 0, "%+v", st)
	assert(st.Reason != StallNoSlot || m.bounded, "no slot, though they are unbounded: %+v", st)
}

func (m *streamerModel) checkChunks() {
	listed := 0
	for info := range m.s.Chunks(cube(Coord{}, 1000)) {
		c := info.Pos
		data, resident := m.s.Get(c)
		assert(resident == m.sink.has(c) && resident == (info.Residency == Resident) && (!resident || data.Pos == c), "%+v has %v", info, data)
		assert(info.Class == m.class(c) && info.State == m.states[c], "%+v, want %v and %v", info, m.class(c), m.states[c])
		if info.Class != ClassCached {
			listed++
		}
	}
	assert(listed == len(m.classes), "%d chunks listed, want %d", listed, len(m.classes))
}

func (m *streamerModel) step(o op) {
	switch kind := o.Kind % 25; {
	case kind < 6:
		m.change(o)
	case kind == 6:
		m.update()
	case kind == 7:
		m.request(o)
	case kind == 8 && o.N%2 == 0:
		m.paused = o.N%8 == 0
		m.s.SetPaused(m.paused)
		noError(m.s.SetBudget(1 + o.Who%40))
	case kind == 8:
		noError(m.s.SetWeights(PriorityWeights{Distance: float32(o.N / 2 % 3), Direction: float32(o.N / 6 % 3), LOD: 0.3, Visibility: float32(o.Who % 2)}))
	case kind == 9 && o.N%3 == 0:
		m.closeFeed(o)
	case kind == 9 && len(m.ids) > 0:
		m.addFeed(m.pick(o), must(m.s.Feed(m.pick(o))))
	case kind == 24 && len(m.ids) > 0:
		m.bounce(m.pick(o))
	case kind < 16 && m.config.Workers > 0:
		for i := range 1 + o.Who%24 {
			m.source.end(o.N+7*i, map[bool]error{true: errSource}[(o.N+i)%9 == 0])
		}
	case kind == 10 && o.N%4 == 0:
		m.failed = true
		m.source.fail = func(c Coord) error { return map[bool]error{true: errSource}[int(c.X+c.Z)%5 == o.X] }
	default:
		m.update()
		for range 1 + o.N%3 {
			m.tick()
		}
		if o.N%5 == 0 {
			m.checkChunks()
		}
	}
}

// bounce takes a loader away and back, so that chunks are wanted again while
// their cancelled loads still run.
func (m *streamerModel) bounce(id LoaderID) {
	l, paused := m.loaders[id].Loader, m.paused
	for _, away := range []bool{true, false} {
		to := l
		if away {
			to.Pos = l.Pos.Add(Vec3{X: 1000})
		}
		noError(m.tracker.Set(id, to))
		m.remember(id, to)
		m.paused = paused || away
		m.s.SetPaused(m.paused)
		m.update()
		m.tick()
	}
}

// finish mends the source, leaves the streamer alone, and then empties the world.
func (m *streamerModel) finish() {
	m.source.fail, m.paused = nil, false
	m.source.release()
	m.s.SetPaused(false)
	noError(m.s.SetBudget(200))
	m.update()
	var st TickStats
	for quiet, n := 0, 0; quiet < 4; n++ {
		assert(n < 200, "still busy: %+v", st)
		calls := len(m.source.calls)
		if st = m.tick(); len(m.sink.log) > 0 || len(m.source.calls) > calls {
			quiet = 0
		}
		quiet++
	}
	assert(st.InFlight == 0 && (st.State == Idle || st.Reason == StallNoSlot), "left alone: %+v", st)
	for c, class := range m.classes {
		if class < ClassTrailing && !m.sink.has(c) {
			assert(m.bounded, "%v", m.s.Explain(c))
			m.checkNoSlot(c)
		}
	}

	m.empty()
	m.update()
	m.tick()
	if st = m.tick(); st.TotalLoaded == 0 {
		assert(m.s.Footprint() == 0, "%d pages, rows and wants leaked", m.s.Footprint())
	}
	noError(m.s.Close())
	assert(len(m.sink.slots) == 0, "Close left %d chunks in the sink", len(m.sink.slots))
}

// empty removes every loader and hint.
func (m *streamerModel) empty() {
	for _, id := range m.ids {
		noError(m.tracker.Remove(id))
	}
	for _, r := range m.requests {
		r.request.Cancel()
	}
	m.ids, m.requests = nil, nil
	clear(m.loaders)
}

const modelLRU = 60

// checkNoSlot asserts that every slot that c could take holds a chunk at least as urgent.
func (m *streamerModel) checkNoSlot(c Coord) {
	first, last := 0, modelLRU-1
	if m.config.Slots == Modular(5, 4, 3) {
		first = int((c.X%5+5)%5 + 5*((c.Y%4+4)%4+4*((c.Z%3+3)%3)))
		last = first
	}
	for slot := first; slot <= last; slot++ {
		holder, taken := m.sink.slots[slot]
		assert(taken && m.class(holder) <= m.class(c), "slot %d could be had: %v", slot, m.s.Explain(c))
	}
}

func runStreamer(g Grid, c Config[content], ops []op) {
	m := newStreamerModel(g)
	m.source = &testSource{manual: c.Workers > 0}
	// The streamer joins a tracker that is already in use.
	early := min(len(ops), 6)
	for _, o := range ops[:early] {
		if m.change(o); o.N%2 == 0 {
			m.trackerModel.update()
		}
	}
	// It starts from the views last given, whether or not they have been through an update.
	for id, l := range m.applied {
		if latest, ok := m.loaders[id]; ok {
			l.View, l.PreloadRadius = latest.View, latest.PreloadRadius
		}
		m.views[id] = l
	}
	c.Source, c.Sink, c.Budget, c.MaxInFlight, c.RetryTicks, c.MaxRetryTicks = m.source, m.sink, 10, c.Workers, 1, 2
	if len(ops)%2 == 0 {
		c.Cost = func(c content) float64 { return float64(c.Pos.X&3) / 2 }
		c.LOD, c.MaxLOD = func(c Coord, distance int) uint8 { return uint8(distance) + uint8(c.Z&1) }, 4
	}
	c.Size = func(content) int64 { return 8 }
	m.start(c)
	defer func() { m.source.release(); _ = m.s.Close() }()
	for _, o := range ops[early:] {
		m.step(o)
	}
	m.finish()
}

// inBubble runs f where goroutines can be waited for, and passes on a broken assertion.
func inBubble(t *testing.T, f func()) {
	var message string
	synctest.Test(t, func(*testing.T) { message = brokenBy(f) })
	assert(message == "", "%s", message)
}

func TestStreamerKeepsItsInvariantsInAnyOrderOfCompletion(t *testing.T) {
	t.Parallel()
	policies := map[string]Slots{"no_cache": Unbounded(0), "cache": Unbounded(30), "LRU": LRU(modelLRU), "bytes": Bytes(8 * modelLRU), "modular": Modular(5, 4, 3)}
	for gridName, g := range modelGrids {
		for policy, slots := range policies {
			for _, workers := range []int{0, 40} {
				t.Run(fmt.Sprintf("%s/%s/%d_workers", gridName, policy, workers), func(t *testing.T) {
					t.Parallel()
					checkOps(t, 8, func(ops []op) {
						inBubble(t, func() { runStreamer(g, Config[content]{Slots: slots, Workers: workers}, ops) })
					})
				})
			}
		}
	}
}

// Regions this large make the queue skip chunks that cannot be among the first.
func TestPruningNeverChangesTheOrder(t *testing.T) {
	t.Parallel()
	checkOps(t, 16, func(ops []op) {
		tracker, sink := must(NewTracker(Grid{})), newSink()
		s := must(NewStreamer(tracker, Config[content]{Source: &testSource{}, Sink: sink, Slots: Unbounded(1 << 20)}))
		defer s.Close()
		id, views := must(tracker.Add(Loader{})), scoredViews{}
		var l Loader
		for i, o := range ops[:min(len(ops), 4)] {
			if i%2 == 1 { // nothing but a zoom, large or small
				l.View.FOV *= []float64{0.3, 0.94, 1.7}[o.N%3]
			} else {
				l = Loader{Pos: mid(o.coord()), Radius: 6 + o.N%5, PreloadRadius: max(o.N%12, 6+o.N%5), Round: o.N/60%2 == 0, View: randomView(o)}
				noError(s.SetWeights(PriorityWeights{Distance: float32(o.Kind % 4), Direction: float32(o.Kind / 4 % 3), Visibility: float32(o.Kind/12%3) / 2}))
			}
			noError(tracker.Set(id, l))
			views.follow(map[LoaderID]modelLoader{id: {l, tracker.Grid(), tracker.Grid().ChunkAt(l.Pos)}})
			noError(s.SetBudget(1 + o.Who%10))
			tracker.Update()
			oracle := newOrderOracle(scoring{size: tracker.Grid().ChunkSize, weights: s.Weights()}, views[id].askers(id), func(c Coord) bool { return !sink.has(c) })
			sink.log = nil
			for range 12 {
				s.Tick()
			}
			oracle.check(sink.puts(), false)
		}
	})
}

func TestExplainGivesTheChunksPlaceInOneLoadersQueue(t *testing.T) {
	t.Parallel()
	withRig(t, Loader{Radius: 3, PreloadRadius: 4, View: looking(Vec3{X: 1, Z: 0.4})}, Config[content]{}, func(t *testing.T, r *rig) {
		must(r.PreloadView(Hint{Pos: mid(at(4, 0, 0)), Radius: 1, Urgent: true}))
		r.frame()
		places := map[Coord]int{}
		for info := range r.Chunks(cube(Coord{}, 9)) {
			places[info.Pos] = r.Explain(info.Pos).QueuePosition
		}
		r.forget()
		r.settle()
		equal(t, "loads", len(r.puts()), 729+9-4)
		for i, c := range r.puts() {
			equal(t, "place of "+c.String(), places[c], i+1)
		}
	})
}
