package streaming

import (
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/engine"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// Update applies the changes to loaders since the last call, and returns the
// events that follow from where they all are now. The result is valid until the
// next Update. Its cost follows the slabs entered and left, not the number of loaders.
//
// It panics if it is called from inside a streamer's Tick or Close.
func (t *Tracker) Update() *Events {
	if t.events == nil || t.ticking > 0 || t.bulky {
		t.beforeUpdate()
	}
	if t.events.count > 0 {
		t.release(t.events)
		t.events = t.newEvents()
	}
	if len(t.changed) > 0 || len(t.moves) > 0 {
		t.apply(t.events)
	}
	return t.events
}

// bulkyLen is the length from which an update's storage is worth giving back.
const bulkyLen = 4096

// beforeUpdate does the checks that an ordinary update does not need.
func (t *Tracker) beforeUpdate() {
	const patience = 256
	t.must()
	if t.ticking > 0 {
		panic(engine.Reentry("Tracker.Update", "Tick or Close"))
	}
	// Storage that a burst made large, such as every player joining at once, is let go after a while.
	t.bulkyFor++
	if t.bulkyFor >= patience {
		t.release(t.events)
		t.spareEvents, t.changed, t.moves = nil, container.Trimmed(t.changed), container.Trimmed(t.moves)
		t.events, t.bulky, t.bulkyFor = t.newEvents(), false, 0
	}
}

func (t *Tracker) apply(e *Events) {
	t.collectMoves()
	t.warm()
	// Enter before leaving, so a chunk handed between loaders never counts zero,
	// and load before preloading, so a chunk that gets a Load gets no Preload.
	for i := range t.moves {
		if m := &t.moves[i]; m.to != m.from { // or it only turned
			t.enter(m, e)
		}
	}
	for i := range t.moves {
		if m := &t.moves[i]; m.to.Preload != m.to.Load && m.to != m.from {
			t.preload(m, e)
		}
	}
	for i := range t.moves {
		if m := &t.moves[i]; m.to != m.from {
			t.leave(m, e)
		}
	}

	for _, w := range t.streamers {
		w.observe(e, t.moves)
	}
	for i := range t.moves {
		m := &t.moves[i]
		for l := m.loader.followers.First(); l != nil; l = l.Next() {
			l.Value.follow(&m.to)
		}
		m.loader = nil
	}
	t.moves, t.bulky = t.moves[:0], t.bulky || cap(t.moves) > bulkyLen
	if e.count > 0 {
		for l := t.subscriptions.First(); l != nil; l = l.Next() {
			l.Value.push(e)
		}
	}
}

// warm fetches the pages that the moves will change, in a world too large for the processor's cache.
func (t *Tracker) warm() {
	const manyPages, mostKeys = 4096, 4096
	if t.pages.Len() < manyPages {
		return
	}
	t.keys = t.keys[:0]
	var w space.Walk
	for i := 0; i < len(t.moves) && len(t.keys) < mostKeys; i++ {
		m := &t.moves[i]
		for _, zones := range [2][2]*space.Zone{{&m.to.Unload, &m.from.Unload}, {&m.from.Unload, &m.to.Unload}} {
			for w.StartZones(t.shape, zones[0], zones[1]); len(t.keys) < mostKeys && w.Next(); {
				t.keys = append(t.keys, w.Key)
			}
		}
	}
	t.pages.Warm(t.keys)
}

func (t *Tracker) collectMoves() {
	changed, placed, chunk, states := t.loaders.Changed(), t.loaders.Placed(), t.loaders.Chunk(), t.loaders.Payload()
	for _, row := range t.changed {
		if !changed[row] {
			continue
		}
		changed[row], placed[row] = false, true
		l := states[row]
		to := t.grid.region(coordOf(chunk[row]), l.reach)
		t.moves = append(t.moves, move{id: l.id, row: row, from: l.region, to: to, loader: l})
		l.region = to
	}
	t.changed = t.changed[:0]
}

// enter counts the chunks that came within the UnloadRadius, and loads those
// that came within the Radius. Every loader that covers a chunk not yet loaded
// entered it in this update, so the entered slabs give the whole of LoadedFor.
func (t *Tracker) enter(m *move, e *Events) {
	var w space.Walk
	for w.StartZones(t.shape, &m.to.Unload, &m.from.Unload); w.Next(); {
		t.pages.Obtain(w.Key).kept.Add(&w.Mask)
	}
	var fresh, woken space.Mask
	for w.StartZones(t.shape, &m.to.Load, &m.from.Load); w.Next(); {
		p := t.pages.Find(w.Key)
		fresh.AndNot(&w.Mask, &p.loaded)
		if !fresh.Empty() {
			woken.AndNot(&fresh, &p.active)
			t.active += woken.Count()
			e.count += fresh.Count()
			p.loaded.Or(&fresh)
			p.active.Or(&fresh)
		}
		e.loads.record(w.Key, &p.run, &fresh, &w.Mask, m.id)
	}
}

func (t *Tracker) preload(m *move, e *Events) {
	var w space.Walk
	var fresh space.Mask
	for w.StartZones(t.shape, &m.to.Preload, &m.from.Preload); w.Next(); {
		p := t.pages.Find(w.Key)
		fresh.AndNot(&w.Mask, &p.active)
		n := fresh.Count()
		t.active += n
		e.count += n
		p.active.Or(&fresh)
		e.preloads.record(w.Key, &p.run, &fresh, &w.Mask, m.id)
	}
}

func (t *Tracker) leave(m *move, e *Events) {
	var w space.Walk
	var gone space.Mask
	for w.StartZones(t.shape, &m.from.Unload, &m.to.Unload); w.Next(); {
		p := t.pages.Find(w.Key)
		p.kept.Sub(&w.Mask)
		gone.AndNot(&p.active, &p.kept.Any)
		if !gone.Empty() {
			n := gone.Count()
			t.active -= n
			e.count += n
			p.active.AndNot(&p.active, &gone)
			p.loaded.AndNot(&p.loaded, &gone)
			e.unloads = append(e.unloads, space.Run{Mask: gone, Page: w.Key})
		}
		if p.kept.Any.Empty() {
			t.pages.Release(w.Key)
		}
	}
}
