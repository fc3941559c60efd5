package lod

// evictionsPerLoad keeps evictions ahead of any rate of loading, and yet spreads a teleport's over ticks.
const evictionsPerLoad = 8

// departure is a family that has chunks to evict.
type departure struct {
	family *family
	// tick is when it was let go. It stays for that tick, so that a parent can still
	// take its children's place, and so that Get has what the result calls hidden.
	tick int64
}

// letGo deals with a family that no loader keeps, when it loses the last or when one of its chunks is hidden.
func (p *Pyramid[T]) letGo(f *family) {
	resident := false
	for i := range f.members {
		if n := &f.members[i]; n.resident {
			resident = true
		} else {
			p.loads.abandon(n)
		}
	}
	if !resident {
		p.tree.prune(f)
	} else if !f.leaving {
		f.leaving = true
		p.leaving.Push(departure{f, p.now})
	}
}

// evictSome does a tick's share of evicting. A shown chunk stays until it is
// hidden, which waits for a coarser chunk to take its place.
func (p *Pyramid[T]) evictSome() {
	for left := evictionsPerLoad * p.config.mostPerTick(); left > 0 && p.leaving.Len() > 0 && p.leaving.Front().tick < p.now; {
		f := p.leaving.Pop().family
		left -= len(f.members)
		if f.leaving = false; f.has(needKept) {
			continue
		}
		for i := range f.members {
			if n := &f.members[i]; n.resident && !n.shown {
				p.evict(n)
			}
		}
		p.tree.prune(f)
		if !p.meter.Left() {
			break
		}
	}
	p.leaving.Trim()
}

func (p *Pyramid[T]) evict(n *node) {
	if n.owed != 0 || n.loading || n.waiting {
		p.folds.passUp(n) // its ancestors were waiting for it to catch up
	}
	p.loads.abandon(n)
	p.census.change(n, func() { p.contents.drop(n) })
	p.cut.residencyChanged(n)
	if n.family.level == 0 {
		p.edits.Hurry(n.pos)
	}
	p.last.Stats.UnloadedThisTick++
}
