package lod

// evictionsPerLoad keeps evictions ahead of any rate of loading, and yet spreads a teleport's over ticks.
const evictionsPerLoad = 8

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
		p.leaving.Push(f)
	}
}

// evictSome does a tick's share of evicting. A shown chunk stays until it is
// hidden, which waits for a coarser chunk to take its place.
func (p *Pyramid[T]) evictSome() {
	for left := evictionsPerLoad * p.config.mostPerTick(); left > 0 && p.leaving.Len() > 0; {
		f := p.leaving.Pop()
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
