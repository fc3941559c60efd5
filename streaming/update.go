package streaming

// Update applies the changes to loaders since the last call, and returns the
// events that follow from where they all are now. The result is valid until the
// next Update. Its cost follows the slabs entered and left, not the number of loaders.
func (t *Tracker) Update() *Events {
	if t.events.count > 0 {
		t.release(t.events)
		t.events = t.newEvents()
	}
	if len(t.changed) > 0 || len(t.moves) > 0 {
		t.apply(t.events)
	}
	return t.events
}

func (t *Tracker) apply(e *Events) {
	t.collectMoves()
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

	for _, d := range t.demands {
		d.observe(e, t.moves)
	}
	for i := range t.moves {
		m := &t.moves[i]
		for f := m.feeds; f != nil; f = f.next {
			f.follow(m.to)
		}
		m.feeds = nil
	}
	t.moves = t.moves[:0]
	if e.count > 0 {
		for _, s := range t.subscriptions {
			s.push(e)
		}
	}
}

func (t *Tracker) collectMoves() {
	changed, placed, chunk, states := t.loaders.Changed(), t.loaders.Placed(), t.loaders.Chunk(), t.loaders.Payload()
	for _, row := range t.changed {
		if !changed[row] {
			continue
		}
		changed[row], placed[row] = false, true
		l := &states[row]
		to := t.grid.region(coordOf(chunk[row]), l.reach)
		t.moves = append(t.moves, move{id: t.id(int(row)), row: row, from: l.region, to: to, feeds: l.feeds})
		l.region = to
	}
	t.changed = t.changed[:0]
}

// enter counts the chunks that came within the UnloadRadius, and loads those
// that came within the Radius. Every loader that covers a chunk not yet loaded
// entered it in this update, so the entered slabs give the whole of LoadedFor.
func (t *Tracker) enter(m *move, e *Events) {
	var w pageWalk
	for w.start(t.shape, m.to.Unload, m.from.Unload); w.next(); {
		t.pages.obtain(w.key).kept.Add(&w.mask)
	}
	var fresh, woken mask
	for w.start(t.shape, m.to.Load, m.from.Load); w.next(); {
		p := t.pages.find(w.key)
		fresh.AndNot(&w.mask, &p.loaded)
		if !fresh.Empty() {
			woken.AndNot(&fresh, &p.active)
			t.active += woken.Count()
			e.count += fresh.Count()
			p.loaded.Or(&fresh)
			p.active.Or(&fresh)
		}
		e.loads.record(w.key, &p.run, &fresh, &w.mask, m.id)
	}
}

func (t *Tracker) preload(m *move, e *Events) {
	var w pageWalk
	var fresh mask
	for w.start(t.shape, m.to.Preload, m.from.Preload); w.next(); {
		p := t.pages.find(w.key)
		fresh.AndNot(&w.mask, &p.active)
		n := fresh.Count()
		t.active += n
		e.count += n
		p.active.Or(&fresh)
		e.preloads.record(w.key, &p.run, &fresh, &w.mask, m.id)
	}
}

func (t *Tracker) leave(m *move, e *Events) {
	var w pageWalk
	var gone mask
	for w.start(t.shape, m.from.Unload, m.to.Unload); w.next(); {
		p := t.pages.find(w.key)
		p.kept.Sub(&w.mask)
		gone.AndNot(&p.active, &p.kept.Any)
		if !gone.Empty() {
			n := gone.Count()
			t.active -= n
			e.count += n
			p.active.AndNot(&p.active, &gone)
			p.loaded.AndNot(&p.loaded, &gone)
			e.unloads = append(e.unloads, run{gone, w.key})
		}
		if p.kept.Any.Empty() {
			t.pages.release(w.key)
		}
	}
}
