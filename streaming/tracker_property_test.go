package streaming_test

import (
	"maps"
	"math"
	"slices"
	"testing"

	. "github.com/chunkstream/chunkstream/streaming"
)

func checkEvents(g Grid, events *Events, want map[Coord]modelEvent) {
	n := 0
	check := func(c Coord, center Vec3, got modelEvent) {
		assert(got == want[c], "chunk %v got %v, want %v", c, got, want[c])
		assert(center == g.Center(c), "chunk %v has the centre %v", c, center)
		n++
	}
	seen := map[Coord]bool{}
	// Collected first, so that LoadedFor has to outlive the loop.
	for _, e := range slices.Collect(events.Loads()) {
		check(e.Pos, e.WorldPos, modelEvent{"load", idText(e.LoadedFor)})
		seen[e.Pos] = true
	}
	for _, e := range slices.Collect(events.Preloads()) {
		check(e.Pos, e.WorldPos, modelEvent{"preload", idText(e.LoadedFor)})
		seen[e.Pos] = true
	}
	for e := range events.Unloads() {
		check(e.Pos, e.WorldPos, modelEvent{kind: "unload"})
		seen[e.Pos] = true
	}
	assert(n == len(want) && len(seen) == n && events.Len() == n, "%d events for %d chunks, Len %d; want %d", n, len(seen), events.Len(), len(want))
}

type subscriberModel struct {
	sub  *Subscription
	owed []map[Coord]modelEvent
}

func (m *trackerModel) subscribe() *subscriberModel {
	s := &subscriberModel{sub: m.tracker.Subscribe()}
	first, loads, preloads := map[Coord]modelEvent{}, m.covering(loadRadius), m.covering(preloadRadius)
	for c, state := range m.states {
		if first[c] = (modelEvent{"load", idText(loads[c])}); state == ChunkPreloaded {
			first[c] = modelEvent{"preload", idText(preloads[c])}
		}
	}
	if len(first) > 0 {
		s.owed = append(s.owed, first)
	}
	return s
}

func (s *subscriberModel) read(g Grid) {
	assert(s.sub.Backlog() == len(s.owed), "backlog %d, want %d", s.sub.Backlog(), len(s.owed))
	events, more := s.sub.Next()
	assert(more == (len(s.owed) > 0), "Next said %v with %d batches owed", more, len(s.owed))
	if more {
		checkEvents(g, events, s.owed[0])
		s.owed = s.owed[1:]
	}
}

func (m *trackerModel) checkQueries(near Coord) {
	t, kept := m.tracker, m.covering(unloadRadius)
	assert(t.ActiveCount() == len(m.states), "%d active, want %d", t.ActiveCount(), len(m.states))
	assert(maps.Equal(maps.Collect(t.Active()), m.states), "Active differs from the model")
	for c := range cube(near, 1).All() {
		assert(t.State(c) == m.states[c], "chunk %v is %v, want %v", c, t.State(c), m.states[c])
		assert(t.RefCount(c) == len(kept[c]), "chunk %v counts %d, want %d", c, t.RefCount(c), len(kept[c]))
		assert(idText(slices.Collect(t.LoadersAt(c))) == idText(kept[c]), "wrong loaders at %v", c)
	}
}

func runTracker(g Grid, ops []op) {
	m := newTrackerModel(g)
	var subs []*subscriberModel
	update := func() {
		got, want := m.update()
		checkEvents(g, got, want)
		for _, s := range subs {
			if len(want) > 0 {
				s.owed = append(s.owed, want)
			}
		}
	}
	for _, o := range ops {
		switch kind := o.Kind % 20; {
		case kind < 9:
			m.change(o)
		case kind < 14:
			update()
		case kind == 14 && len(subs) < 3:
			subs = append(subs, m.subscribe())
		case kind == 14:
			subs[0].sub.Close()
			subs = subs[1:]
		case kind == 15 && len(subs) > 0:
			subs[o.Who%len(subs)].read(g)
		case kind == 16 && len(m.ids) > 0:
			m.addFeed(m.pick(o), must(m.tracker.Feed(m.pick(o))))
		case kind == 17 && o.N%3 == 0:
			m.closeFeed(o)
		case kind == 18:
			for _, f := range m.feeds {
				f.read(1 + o.N%50)
			}
		default:
			m.checkQueries(o.coord())
			for _, f := range m.feeds {
				f.read(math.MaxInt)
				for c := range cube(o.coord(), 1).All() {
					assert(f.feed.Has(c) == f.told[c], "Has(%v) is %v", c, f.feed.Has(c))
				}
				assert(maps.Equal(f.told, f.inView), "the feed told of %d chunks, and %d are in view", len(f.told), len(f.inView))
			}
		}
	}
	for _, id := range m.ids {
		noError(m.tracker.Remove(id))
	}
	clear(m.loaders)
	update()
	m.checkQueries(Coord{})
	for _, s := range subs {
		for range len(s.owed) + 1 {
			s.read(g)
		}
	}
	for _, f := range m.feeds {
		f.read(math.MaxInt)
		assert(len(f.told) == 0, "%d chunks never left a removed loader's feed", len(f.told))
	}
}

// The model's rule allows only ((Preload Load? | Load) Unload)* Preload? Load? for a chunk.
func TestEventsFeedsAndQueriesEqualABruteForceModel(t *testing.T) {
	for name, g := range modelGrids {
		t.Run(name, func(t *testing.T) { checkOps(t, 30, func(ops []op) { runTracker(g, ops) }) })
	}
}
