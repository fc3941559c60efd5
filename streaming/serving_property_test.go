package streaming_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/chunkstream/chunkstream/streaming"
)

var errVeto = errors.New("that land is somebody else's")

// promise is a request, with what must hold once it has succeeded: each of its chunks has at least so high a stamp.
type promise struct {
	what    string
	request *Request
	least   map[Coord]int
}

// servingModel adds to the streamer's model all that a server does. Each change of content gets
// a stamp that is higher than any before, and which the chunk carries as its Edits.
type servingModel struct {
	*streamerModel
	journal *journal
	faults  faults
	vetoed  func(Coord) bool

	stamp        int
	latest       map[Coord]int
	stored       map[Coord]int // as of the journal's log
	transactions []map[Coord]int
	promises     []promise // flushes and pregenerations
	fetches      []promise
	invalidated  map[Coord]bool // at any time, so they may be stale
	troubled     bool           // something has been made to fail
	versions     map[Coord]versioned
	players      []*playerModel
}

// versioned is a chunk's content at a version.
type versioned struct {
	version uint64
	edits   int
}

// playerModel is what a client has been sent.
type playerModel struct {
	id     LoaderID
	outbox *Outbox[content]
	chunks map[Coord]versioned
	resent map[Coord]bool
}

func (m *servingModel) canEdit(c Coord) error {
	if m.vetoed != nil && m.vetoed(c) {
		return errVeto
	}
	return nil
}

// write changes a chunk that the streamer has handed over for editing.
func (m *servingModel) write(c Coord, v *content) {
	assert(v.Pos == c && v.Edits == m.latest[c], "an edit of %v got %+v; the latest is %d", c, *v, m.latest[c])
	assert(m.canEdit(c) == nil, "%v was edited against CanEdit", c)
	v.Edits, m.latest[c] = m.stamp, m.stamp
}

func (m *servingModel) checkRefusal(c Coord, err error) {
	_, resident := m.s.Get(c)
	assert(err == nil || errors.Is(err, ErrNotResident) && !resident || errors.Is(err, errVeto) && m.canEdit(c) != nil ||
		errors.Is(err, ErrStale) && m.invalidated[c], "an edit of %v gives: %v", c, err)
}

func (m *servingModel) edit(c Coord) {
	m.stamp++
	m.checkRefusal(c, m.s.Edit(c, func(v *content) { m.write(c, v) }))
}

func (m *servingModel) transact(a, b Coord) {
	m.stamp++
	_ = m.s.EditAll([]Coord{a, b}, func(v []*content) { // it fails as Edit does, or if a is b
		m.write(a, v[0])
		m.write(b, v[1])
		m.transactions = append(m.transactions, map[Coord]int{a: m.stamp, b: m.stamp})
	})
}

// deactivate writes back to some chunks. Its change of a vetoed one must come to nothing.
func (m *servingModel) deactivate(c Coord, v *content) bool {
	if (c.X+c.Y+c.Z)%5 != 0 || m.invalidated[c] {
		return false
	}
	if m.canEdit(c) != nil {
		m.invalidated[c] = true
		return !m.s.Explain(c).Unsaved
	}
	m.stamp++
	m.write(c, v)
	return true
}

func (m *servingModel) invalidate(c Coord) {
	m.invalidated[c] = true
	m.s.Invalidate(c)
}

// overwrite saves or deletes a chunk as another server would.
func (m *servingModel) overwrite(c Coord, remove bool) {
	if m.s.Explain(c).Unsaved {
		return
	}
	m.replay()
	m.stamp++
	m.latest[c] = m.stamp
	if remove {
		m.journal.write(map[Coord]int{c: -1})
		m.revert(c)
	} else {
		m.journal.write(map[Coord]int{c: m.stamp})
	}
	m.invalidate(c)
}

// revert makes a chunk's latest content that of the store, and lifts what was promised about it.
func (m *servingModel) revert(c Coord) {
	m.latest[c], _ = m.journal.find(c)
	m.invalidated[c] = true
	for _, p := range slices.Concat(m.promises, m.fetches) {
		delete(p.least, c)
	}
	m.transactions = slices.DeleteFunc(m.transactions, func(t map[Coord]int) bool { return t[c] > 0 })
}

func (m *servingModel) discard(c Coord) {
	before := maps.Collect(m.s.Unsaved())
	discarded := m.s.Discard(c)
	after := maps.Collect(m.s.Unsaved())
	assert(discarded == (len(after) < len(before)), "Discard(%v) says %v, and %d of %d are still unsaved", c, discarded, len(after), len(before))
	m.replay()
	for pos := range before {
		if _, unsaved := after[pos]; !unsaved {
			m.revert(pos)
		}
	}
}

func (m *servingModel) fetch(c Coord, then func()) {
	p, answered := promise{"a fetch", nil, map[Coord]int{c: m.latest[c]}}, false
	p.request = m.s.Fetch(c, func(v content, err error) {
		assert(!answered, "the fetch of %v was answered twice", c)
		answered = true
		if err != nil {
			assert(m.troubled || errors.Is(err, ErrInvalid), "the fetch of %v gives: %v", c, err)
			return
		}
		assert(v.Pos == c && v.Edits >= p.least[c], "the fetch of %v got %+v; it was made at %d", c, v, p.least[c])
		then()
	})
	m.fetches = append(m.fetches, p)
}

func (m *servingModel) pregenerate(box Box) {
	request, err := m.s.Pregenerate(box)
	if err != nil {
		return
	}
	least, area := map[Coord]int{}, modelLoader{grid: m.tracker.Grid()}
	for c := range box.All() {
		area.center = area.grid.ChunkAt(area.grid.Center(c))
		if area.covers(c, 0) {
			least[c] = 0
		}
	}
	m.promises = append(m.promises, promise{"a pregeneration", request, least})
}

// edited returns the latest stamps, less those of chunks that are as the source made them.
func (m *servingModel) edited() map[Coord]int {
	edited := maps.Clone(m.latest)
	maps.DeleteFunc(edited, func(_ Coord, stamp int) bool { return stamp == 0 })
	return edited
}

// replay checks the store as a crash after each new batch would leave it.
func (m *servingModel) replay() {
	for _, batch := range m.journal.takeLog() {
		for c, stamp := range batch {
			assert(stamp == -1 || stamp >= m.stored[c], "the record of %v went back from %d to %d", c, m.stored[c], stamp)
			m.stored[c] = stamp
			if stamp == -1 {
				delete(m.stored, c)
			}
		}
		m.transactions = slices.DeleteFunc(m.transactions, func(t map[Coord]int) bool {
			saved := 0
			for c, stamp := range t {
				if m.stored[c] >= stamp {
					saved++
				}
			}
			assert(saved == 0 || saved == len(t), "the batch %v tears the transaction %v", batch, t)
			return saved > 0
		})
	}
}

// kept checks a promise that has ended.
func (m *servingModel) kept(p promise, err error) {
	m.replay()
	assert(err == nil || m.troubled || errors.Is(err, context.Canceled), "%s gives: %v", p.what, err)
	for c, least := range p.least {
		stamp, found := m.stored[c]
		assert(err != nil || found && stamp >= least, "%s succeeded, and the store has %v (%v) at %d, want %d", p.what, c, found, stamp, least)
	}
}

func (m *servingModel) checkVersion(c Coord, now versioned) {
	last := m.versions[c]
	assert(now.version > last.version || now == last && now.version > 0, "%v went from %+v to %+v", c, last, now)
	m.versions[c] = now
}

func (m *servingModel) tick() TickStats {
	m.update()
	m.classify()
	m.sink.log = nil
	tick := m.s.Tick()
	// At once, since the store may yet make good a request that ended too soon.
	m.promises = slices.DeleteFunc(m.promises, func(p promise) bool {
		if p.request.Done() {
			m.kept(p, p.request.Err())
		}
		return p.request.Done()
	})
	m.fetches = slices.DeleteFunc(m.fetches, func(p promise) bool { return p.request.Done() })
	time.Sleep(10 * time.Millisecond)
	synctest.Wait()
	m.replay()

	noError(m.s.Check())
	m.checkCounts(tick.Stats)
	m.followChanges(tick.Changes)
	if m.config.TimeBudget == 0 {
		m.checkActivated()
	}
	for _, call := range m.sink.log {
		if v, resident := m.s.Get(call.Pos); resident {
			m.checkVersion(call.Pos, versioned{m.s.Version(call.Pos), v.Edits})
		}
	}
	return tick.Stats
}

func (m *servingModel) read(p *playerModel, limit int) {
	l, alive := m.applied[p.id]
	waiting, taken, onlyLeft := p.outbox.Len(), 0, true
	for ; taken < limit; taken++ {
		d, more := p.outbox.Next()
		if !more {
			break
		}
		before, has := p.chunks[d.Pos]
		assert(has == (d.Kind != Entered) && p.outbox.Has(d.Pos) == (d.Kind != Left), "%+v, for a client that has it: %v", d, has)
		if p.resent[d.Pos] {
			before.version = 0
		}
		delete(p.resent, d.Pos)
		delete(p.chunks, d.Pos)
		if d.Kind == Left {
			assert(onlyLeft, "Left came after another kind")
			continue
		}
		onlyLeft = false
		present, resident := m.s.Get(d.Pos)
		now, had := p.outbox.Versions()
		assert(resident && present == d.Data && now == m.s.Version(d.Pos), "%+v at version %d is not the server's %+v", d, now, present)
		assert(had == before.version && now > had, "%+v has the versions %d and %d; the client had %d", d, now, had, before.version)
		assert(alive && l.covers(d.Pos, map[FeedKind]int{Entered: l.Radius, Updated: l.UnloadRadius}[d.Kind]), "%+v is out of view", d)
		p.chunks[d.Pos] = versioned{now, d.Data.Edits}
		m.checkVersion(d.Pos, p.chunks[d.Pos])
	}
	assert(taken == min(waiting, limit), "Len was %d, and there were %d deliveries", waiting, taken)
}

// target returns a chunk, mostly near a loader and often the same.
func (m *servingModel) target(o op) Coord {
	g, c := m.tracker.Grid(), at(int32(o.X/2), int32(o.Y/4), int32(o.Z/3))
	if len(m.ids) > 0 && o.Who%5 > 0 {
		near := m.loaders[m.pick(o)].center
		c = at(near.X+c.X/int32(1+o.N%3), near.Y+c.Y, near.Z+c.Z)
	}
	return g.ChunkAt(g.Center(c))
}

func (m *servingModel) trouble(o op) {
	some := func(c Coord) bool { return int(c.X+c.Y+c.Z+1000)%3 == o.Who%3 }
	switch f := &m.faults; o.N % 12 {
	case 0:
		f.outage = true
	case 1:
		f.lostAcks = true
	case 2:
		f.refused = some
	case 3:
		f.failing, f.notReady = some, o.Who%2 == 0
	case 4:
		f.badIndex = true
	case 5:
		m.vetoed = some
	case 6, 7, 8:
		f.slow = []int{1, 4, 30}[o.Who%3]
	default:
		*f, m.vetoed = faults{slow: f.slow}, nil
	}
	m.troubled = m.troubled || o.N%12 < 6
	m.journal.set(m.faults)
}

func (m *servingModel) serve(o op) {
	if len(m.ids) > 0 && len(m.players) < 1+o.N%4 {
		m.players = append(m.players, &playerModel{m.pick(o), must(m.s.Outbox(m.pick(o))), map[Coord]versioned{}, map[Coord]bool{}})
	}
	if len(m.players) == 0 {
		return
	}
	i, c := o.Who%len(m.players), m.target(o)
	switch p := m.players[i]; o.N / 4 % 12 {
	case 0:
		p.outbox.Close()
		m.players = slices.Delete(m.players, i, i+1)
	case 1, 2:
		_, has := p.chunks[c]
		assert(p.outbox.Has(c) == has, "Has(%v) is %v", c, !has)
		p.outbox.Resend(c)
		p.resent[c] = has
	default:
		m.read(p, []int{1, 10, math.MaxInt, math.MaxInt}[o.N/48%4])
	}
}

func (m *servingModel) step(o op) {
	c := m.target(o)
	next := at(c.X+1, c.Y, c.Z)
	switch kind := o.Kind % 50; {
	case kind < 9:
		m.change(o)
	case kind < 10:
		m.request(o)
	case kind < 16:
		m.edit(c)
	case kind < 19:
		m.transact(next, c)
	case kind < 23:
		for range 1 + o.Who%3 { // often enough to overtake a load twice
			m.overwrite(c, o.N%8 == 0)
			m.ticks(o.N / 8 % 2)
		}
	case kind < 25:
		for pos := range cube(c, int32(o.N%2)).All() {
			m.invalidate(pos)
		}
	case kind < 29:
		m.fetch(c, []func(){func() { m.edit(c) }, func() { m.overwrite(next, false) }, func() { m.transact(c, next) }}[o.N%3])
		m.fetch(next, func() { m.edit(next) })
	case kind < 31:
		m.pregenerate(cube(c, int32(1+o.N%2)))
	case kind < 34:
		m.promises = append(m.promises, promise{"a flush", m.s.StartFlush(), m.edited()})
	case kind < 35:
		m.kept(promise{"Flush", nil, m.edited()}, m.s.Flush(context.Background()))
	case kind < 36:
		m.discard(c)
	case kind < 37:
		if all := slices.Concat(m.promises, m.fetches); len(all) > 0 {
			all[o.N%len(all)].request.Cancel()
		}
	case kind < 38:
		m.s.SetPaused(o.N%3 == 0)
		noError(m.s.SetBudget(1 + o.Who%200))
	case kind < 42:
		m.trouble(o)
	default:
		m.serve(o)
	}
	m.ticks(o.N / 7 % 4 * 2 / 3)
}

func (m *servingModel) ticks(n int) {
	for range n {
		m.tick()
	}
}

// until ticks until nothing is awaited and nothing more happens.
func (m *servingModel) until(awaited func() string) {
	for quiet, n := 0, 0; quiet < 4; n++ {
		totals := m.s.LastTick().Totals
		st := m.tick()
		assert(n < 300, "no end to %s: %+v", awaited(), st)
		quiet++
		if awaited() != "" || st.InFlight+len(m.sink.log) > 0 || totals != m.s.LastTick().Totals {
			quiet = 0
		}
	}
}

// finish checks that all work ends, first while the store still refuses some chunks.
func (m *servingModel) finish() {
	m.vetoed = nil
	m.s.SetPaused(false)
	noError(m.s.SetBudget(500))
	m.journal.set(faults{refused: m.faults.refused})
	m.until(func() string {
		for _, p := range m.promises {
			if p.what == "a flush" || m.config.MaxUnsaved == 0 { // with a small limit, refused chunks rightly stop loads
				return p.what
			}
		}
		return ""
	})
	m.journal.set(faults{})
	m.until(m.unfinished)
	m.checkActivated()
	m.checkChunks()
	for _, p := range m.players {
		m.read(p, math.MaxInt)
		m.checkPlayer(p)
	}

	m.empty()
	m.until(m.unfinished)
	assert(m.s.LastTick().Stats.TotalLoaded > 0 || m.s.Footprint() == 0, "%d pages, rows and wants leaked", m.s.Footprint())
	noError(m.s.Close())
	m.replay()
	maps.DeleteFunc(m.stored, func(_ Coord, stamp int) bool { return stamp == 0 })
	assert(maps.Equal(m.stored, m.edited()), "the store has %v, want %v", m.stored, m.edited())
}

// unfinished names some work that is left, or returns "".
func (m *servingModel) unfinished() string {
	for _, p := range slices.Concat(m.promises, m.fetches) {
		return fmt.Sprint(p.what, " of ", p.least)
	}
	if st := m.s.LastTick().Stats; st.Unsaved > 0 || st.SaveErr != nil || st.Failed > 0 && !m.bounded {
		return "saving or failing"
	}
	for c, class := range m.classes {
		v, resident := m.s.Get(c)
		if resident && (v.Edits != m.latest[c] || m.sink.data[c] != v) || !resident && class < ClassTrailing && !m.bounded {
			return fmt.Sprintf("the load of stamp %d, in place of %d, of %v", m.latest[c], v.Edits, m.s.Explain(c))
		}
	}
	// A cancelled pregeneration may still hold a chunk whose source was not ready.
	for info := range m.s.Chunks(cube(Coord{}, 1000)) {
		if info.Residency == Held {
			return fmt.Sprint("the holding of ", m.s.Explain(info.Pos))
		}
	}
	return ""
}

func (m *servingModel) checkPlayer(p *playerModel) {
	l, alive := m.applied[p.id]
	for c, has := range p.chunks {
		assert(alive && l.covers(c, l.UnloadRadius), "the client still has %v", c)
		assert(!m.sink.has(c) || has.edits == m.latest[c], "the client has %v at %d, want %d", c, has.edits, m.latest[c])
	}
	for _, c := range l.chunks(l.Radius) {
		assert(!alive || !m.sink.has(c) || p.outbox.Has(c), "the client lacks %v", c)
	}
}

// runServing takes its settings from the first step, so that a failing run can be shortened.
func runServing(g Grid, c Config[content], ops []op) {
	if len(ops) == 0 {
		return
	}
	random := rand.New(rand.NewPCG(uint64(ops[0].N), 0))
	m := &servingModel{
		streamerModel: newStreamerModel(g), journal: &journal{random: random, records: map[Coord]int{}},
		latest: map[Coord]int{}, stored: map[Coord]int{}, invalidated: map[Coord]bool{}, versions: map[Coord]versioned{},
	}
	c.Source, c.Sink, c.Codec, c.CanEdit = SourceFunc[content](m.journal.generate), m.sink, &testCodec{}, m.canEdit
	c.Store = []Store{m.journal, indexedJournal{m.journal}}[random.IntN(2)]
	c.Slots = []Slots{Unbounded(0), Unbounded(0), Unbounded(30), LRU(modelLRU), Bytes(5 * modelLRU), Modular(5, 4, 3)}[random.IntN(6)]
	c.Budget, c.AutosaveTicks, c.RetryTicks, c.MaxRetryTicks = 10<<random.IntN(6), 1<<random.IntN(5), 1, 2
	c.MaxUnsaved, c.SaveGenerated = []int{0, 0, 12}[random.IntN(3)], random.IntN(4) == 0
	c.TimeBudget = []time.Duration{0, 0, 20 * time.Millisecond}[random.IntN(3)]
	if c.Slots == Bytes(5*modelLRU) {
		c.Size = func(v content) int64 { return int64(4 + v.Edits%3) }
	}
	if random.IntN(3) == 0 {
		c.Cost = func(v content) float64 { return float64(v.Pos.X&3) / 2 }
	}
	if random.IntN(3) == 0 {
		c.Deactivate = m.deactivate
	}
	m.start(c)
	defer func() {
		m.journal.set(faults{})
		_ = brokenBy(func() { _ = m.s.Close() }) // after a broken assertion, the callbacks may break more
	}()
	m.trouble(op{Who: ops[0].Who, N: 6 + ops[0].Kind%4})
	for _, o := range ops[1:] {
		m.step(o)
	}
	m.finish()
}

func TestNoMixOfAServersCallsAndFaultsLosesAnEditBreaksAPromiseOrHangs(t *testing.T) {
	t.Parallel()
	for name, g := range modelGrids {
		for _, workers := range []int{0, 3} {
			t.Run(fmt.Sprintf("%s/%d_workers", name, workers), func(t *testing.T) {
				t.Parallel()
				checkOps(t, 24, func(ops []op) { inBubble(t, func() { runServing(g, Config[content]{Workers: workers}, ops) }) })
			})
		}
	}
}
