package streaming_test

import (
	"fmt"
	"math"
	"testing"
	"testing/synctest"

	. "github.com/chunkstream/chunkstream/streaming"
)

func pull[T any](o *Outbox[T], most int) (list []Delivery[T]) {
	for len(list) < most {
		d, more := o.Next()
		if !more {
			break
		}
		list = append(list, d)
	}
	return list
}

func TestAJoinerGetsItsOwnChunkFirstAndThenTheNearest(t *testing.T) {
	t.Parallel()
	s := newServer(t, columns, Config[int32]{})
	s.add(Loader{Radius: 20})
	s.fill(4)
	id := s.add(Loader{Pos: columns.Center(at(3, 0, 2)), Radius: 8})
	outbox := must(s.Outbox(id))
	equal(t, "before an update", pull(outbox, 1), nil)
	s.frame()
	list, last := pull(outbox, 999), int32(0)
	equal(t, "first", list[0], Delivery[int32]{Kind: Entered, Pos: at(3, 0, 2), Data: 3})
	for _, d := range list {
		distance := distanceOf(at(d.Pos.X-3, 0, d.Pos.Z-2))
		equal(t, "outwards", distance >= last, true)
		last = distance
	}
	equal(t, "deliveries", len(list), 289)
}

func TestEditsMergeAndTakeTurnsWithNewChunks(t *testing.T) {
	t.Parallel()
	withRig(t, usual(Coord{}), Config[content]{Budget: 400}, func(t *testing.T, r *rig) {
		outbox := must(r.Outbox(r.id))
		r.frame()
		for _, d := range pull(outbox, 3) {
			for range 10 {
				r.edit(d.Pos)
				r.frame()
			}
		}
		r.edit(at(3, 3, 3)) // not yet sent
		r.frame()
		var kinds []string
		for _, d := range pull(outbox, 8) {
			kinds = append(kinds, fmt.Sprint(d.Kind, d.Data.Edits))
		}
		equal(t, "deliveries", kinds, []string{"updated 10", "entered 0", "updated 10", "entered 0", "updated 10", "entered 0", "entered 0", "entered 0"})
		ok(t, r.tracker.Remove(r.id))
		r.frame()
		equal(t, "left", len(pull(outbox, 999)), 8)
	})
}

// Not parallel, since it measures the heap.
func TestASlowClientOnAFastFlightCostsOnlyItsView(t *testing.T) {
	s := newServer(t, columns, Config[int32]{Budget: 200, Slots: Unbounded(0)})
	id := s.add(Loader{Radius: 8, UnloadRadius: 9})
	slow, silent := must(s.Outbox(id)), must(s.Outbox(id))
	fly := func(from, to int32) {
		for x := from; x < to; x++ {
			s.move(id, columns.Center(at(2*x, 0, 0)))
			s.frame()
			ok(t, s.Edit(at(2*x, 0, 0), func(*int32) {}))
			s.Discard(at(2*x, 0, 0))
			for _, d := range pull(slow, 16) {
				if d.Kind != Left && (d.Data != d.Pos.X || distanceOf(at(d.Pos.X-2*x, 0, d.Pos.Z)) > 9) {
					t.Fatalf("at %d: %+v", 2*x, d)
				}
			}
		}
	}
	fly(0, 500)
	before := liveHeap()
	fly(500, 5000)
	if grown := liveHeap() - before; grown > 64<<10 {
		t.Errorf("the heap grew by %d bytes", grown)
	}
	equal(t, "what a client that never read gets", len(pull(silent, 9999)), 289)
}

func TestAnEditWhoseChunkIsEvictedInThatTickIsReportedAgain(t *testing.T) {
	t.Parallel()
	tracker := must(NewTracker(columns))
	id := must(tracker.Add(Loader{Radius: 2, UnloadRadius: 3}))
	s := must(NewStreamer(tracker, Config[content]{Source: &testSource{}, Slots: LRU(25), Budget: 25}))
	defer s.Close()
	feed, client, edge := must(s.Feed(id)), map[Coord]int{}, at(-2, 0, 0)
	for i, x := range []int32{0, 1, 0} {
		if i == 1 {
			ok(t, s.Edit(edge, func(v *content) { v.Edits++ }))
		}
		ok(t, tracker.Move(id, columns.Center(at(x, 0, 0))))
		tracker.Update()
		for _, change := range s.Tick().Changes {
			if v, resident := s.Get(change.Pos); change.Kind == ChunkEdited && resident && feed.Has(change.Pos) {
				client[change.Pos] = v.Edits
			}
		}
		for e := range feed.Read() {
			v, _ := s.Get(e.Pos)
			client[e.Pos] = v.Edits
		}
		equal(t, "the client's copy", client[edge], i/2)
	}
}

func TestAnUpdateWaitsWhileItsChunkIsEvicted(t *testing.T) {
	t.Parallel()
	s := newServer(t, columns, Config[int32]{Slots: LRU(25), Budget: 25})
	id, edge := s.add(Loader{Radius: 2, UnloadRadius: 3}), at(-2, 0, 0)
	outbox := must(s.Outbox(id))
	s.frame()
	pull(outbox, 99)
	ok(t, s.Edit(edge, func(v *int32) { *v = 7 }))
	s.frame() // the client is slow, and reads only after the step
	s.move(id, columns.Center(at(1, 0, 0)))
	s.frame()
	equal(t, "deliveries after a step", len(pull(outbox, 99)), 5)
	s.move(id, Vec3{})
	s.frame()
	equal(t, "after a step back", pull(outbox, 99), []Delivery[int32]{{Kind: Updated, Pos: edge, Data: 7}})
}

// client applies what its outbox delivers.
type client struct {
	id     LoaderID
	outbox *Outbox[content]
	chunks map[Coord]int
}

type outboxModel struct {
	*trackerModel
	s       *Streamer[content]
	store   *testStore
	source  *testSource
	clients []*client
	want    map[Coord]int
	fetches int // not yet answered
}

func (m *outboxModel) read(c *client, most int) {
	l, alive := m.applied[c.id]
	others := false
	for _, d := range pull(c.outbox, most) {
		_, has := c.chunks[d.Pos]
		assert(has == (d.Kind != Entered), "%v for %v, which the client has: %v", d.Kind, d.Pos, has)
		if d.Kind == Left {
			assert(!others, "Left came after another kind")
			delete(c.chunks, d.Pos)
			continue
		}
		now, resident := m.s.Get(d.Pos)
		assert(resident && now == d.Data, "%+v is not the server's %+v", d, now)
		assert(alive && l.covers(d.Pos, map[FeedKind]int{Entered: l.Radius, Updated: l.UnloadRadius}[d.Kind]), "%+v is out of view", d)
		c.chunks[d.Pos], others = d.Data.Edits, true
	}
}

func (m *outboxModel) edit(c Coord) {
	_ = m.s.Edit(c, func(v *content) {
		assert(v.Edits == m.want[c], "chunk %v has %d edits, want %d", c, v.Edits, m.want[c])
		v.Edits++
		m.want[c]++
	})
}

func (m *outboxModel) tick() TickStats {
	m.update()
	st := m.s.Tick().Stats
	synctest.Wait()
	noError(m.s.Check())
	return st
}

func (m *outboxModel) step(o op) {
	target := m.tracker.Grid().ChunkAt(m.tracker.Grid().Center(o.coord()))
	if len(m.ids) > 0 && o.Who%4 > 0 {
		near := m.loaders[m.pick(o)].center
		target = m.tracker.Grid().ChunkAt(m.tracker.Grid().Center(at(near.X+int32(o.X/2), near.Y+int32(o.Y/4), near.Z+int32(o.Z/3))))
	}
	switch kind := o.Kind % 25; {
	case kind < 6:
		m.change(o)
	case kind < 8 && len(m.ids) > 0 && len(m.clients) < 5:
		m.clients = append(m.clients, &client{m.pick(o), must(m.s.Outbox(m.pick(o))), map[Coord]int{}})
	case kind == 8 && len(m.clients) > 2:
		m.clients[0].outbox.Close()
		assert(pull(m.clients[0].outbox, 1) == nil, "a closed outbox delivered")
		m.clients = m.clients[1:]
	case kind < 13:
		m.edit(target)
	case kind < 15: // another server saves it
		if !m.s.Explain(target).Unsaved {
			m.want[target]++
			m.store.put(target, m.want[target])
			m.s.Invalidate(target)
		}
	case kind == 15:
		m.fetches++
		m.s.Fetch(target, func(v content, err error) {
			if m.fetches--; err == nil {
				assert(v.Edits == m.want[target], "fetched %+v, want %d edits", v, m.want[target])
				m.edit(target)
			}
		})
	case kind == 16:
		m.source.mu.Lock()
		m.source.fail = func(c Coord) error { return map[bool]error{true: errSource}[int(c.X+c.Z)%7 == o.X] }
		m.source.mu.Unlock()
	case kind == 17:
		_, _ = m.s.Pregenerate(cube(target, 1))
	case kind < 22 && len(m.clients) > 0:
		m.read(m.clients[o.Who%len(m.clients)], []int{1, 5, 30, math.MaxInt}[o.N%4])
	}
	for range o.N / 7 % 3 {
		m.tick()
	}
}

func runOutboxes(g Grid, c Config[content], ops []op) {
	m := &outboxModel{trackerModel: newTrackerModel(g), store: &testStore{}, source: &testSource{}, want: map[Coord]int{}}
	c.Source, c.Sink, c.Store, c.Codec, c.Budget, c.AutosaveTicks = m.source, newSink(), m.store, &testCodec{}, 30, 4
	c.RetryTicks, c.MaxRetryTicks, c.Size = 1, 2, func(v content) int64 { return int64(4 + v.Edits%3) }
	m.s = must(NewStreamer(m.tracker, c))
	defer m.s.Close()
	for _, o := range ops {
		m.step(o)
	}
	m.source.mu.Lock()
	m.source.fail = nil
	m.source.mu.Unlock()
	for quiet, n := 0, 0; quiet < 6; n++ {
		assert(n < 300, "still busy: %+v", m.s.LastTick().Stats)
		totals := m.s.LastTick().Totals
		if st := m.tick(); st.LoadedThisTick+st.InFlight+st.Unsaved > 0 || totals != m.s.LastTick().Totals {
			quiet = 0
		}
		quiet++
	}
	assert(m.fetches == 0, "%d fetches were not answered", m.fetches)
	for _, c := range m.clients {
		m.read(c, math.MaxInt)
		l, alive := m.applied[c.id]
		for pos := range c.chunks {
			assert(alive && l.covers(pos, l.UnloadRadius), "the client still has %v", pos)
		}
		for _, pos := range l.chunks(l.Radius) {
			if _, resident := m.s.Get(pos); alive && (resident || m.s.LastTick().Stats.State == Idle) {
				edits, has := c.chunks[pos]
				assert(has && edits == m.want[pos], "the client has %v (%v) with %d edits, want %d", pos, has, edits, m.want[pos])
			}
		}
	}
	noError(m.s.Close())
	saved := m.store.edits()
	for pos, edits := range m.want {
		assert(saved[pos] == edits, "the store has %d edits of %v, want %d", saved[pos], pos, edits)
	}
}

func TestEveryClientEndsWithTheServersContent(t *testing.T) {
	t.Parallel()
	for gridName, g := range modelGrids {
		for policy, slots := range map[string]Slots{"no_cache": Unbounded(0), "LRU": LRU(30), "bytes": Bytes(150), "modular": Modular(5, 3, 5)} {
			for _, workers := range []int{0, 2} {
				t.Run(fmt.Sprintf("%s/%s/%d_workers", gridName, policy, workers), func(t *testing.T) {
					t.Parallel()
					checkOps(t, 12, func(ops []op) {
						inBubble(t, func() { runOutboxes(g, Config[content]{Slots: slots, Workers: workers}, ops) })
					})
				})
			}
		}
	}
}
