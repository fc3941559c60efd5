// Package lanes tells the queue which chunks wait to be loaded. When a chunk comes to
// wait again, as after a failure or an eviction, it wakes the loaders and hints that
// want it, so that they look for it.
package lanes

import (
	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/demand"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/schedule"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// mostWoken bounds the wants that are woken for one page beyond those needed to
// cover its chunks, so that a retry costs the same in a crowd of any size.
const mostWoken = 16

// marked gives, for each lane, the state of a chunk that has come back to wait in it.
// Its wants may have finished looking before it did.
var marked = [...]resident.State{schedule.Retry: resident.Due, schedule.Generate: resident.Unstored, schedule.Fresh: resident.Reopened}

// Lanes is the [schedule.Chunks] of a streamer.
//
// A want that has looked through a zone does not look again. So every chunk in a
// marked state must have a want of its class that is awake, or its page must be listed here.
type Lanes struct {
	chunks  *resident.Chunks
	demand  *demand.Demand
	pending container.FIFO[space.Key]
	listed  space.Pages[struct{}]
}

// New returns the lanes of some chunks.
func New(chunks *resident.Chunks, d *demand.Demand) *Lanes {
	l := &Lanes{chunks: chunks, demand: d}
	d.Left = l.left
	chunks.Waiting = func(c resident.Chunk) { l.list(c.Page().Key()) }
	return l
}

// Keep implements [schedule.Chunks].
func (l *Lanes) Keep(lane schedule.Lane, key space.Key, m *space.Mask) {
	switch p := l.chunks.Find(key); lane {
	case schedule.FreshVisible:
		p.KeepVisible(m)
		p.KeepFresh(m)
	case schedule.Fresh:
		p.KeepFresh(m)
	default:
		p.KeepState(m, marked[lane])
	}
}

// Has implements [schedule.Chunks].
func (l *Lanes) Has(lane schedule.Lane, pos space.Coord) bool {
	if lane < schedule.Fresh {
		return l.chunks.At(pos).State() == marked[lane]
	}
	return l.chunks.At(pos).State() <= resident.Reopened
}

// Waiting implements [schedule.Chunks].
func (l *Lanes) Waiting(lane schedule.Lane, class soa.Class) int {
	if lane < schedule.Fresh {
		return l.chunks.UpTo(marked[lane], class)
	}
	if lane == schedule.FreshVisible {
		class = soa.ClassVisible
	}
	return l.chunks.UpTo(resident.Untouched, class) + l.chunks.UpTo(resident.Reopened, class)
}

func (l *Lanes) list(key space.Key) {
	if l.listed.Find(key) == nil {
		l.listed.Obtain(key)
		l.pending.Push(key)
	}
}

// left lists a page when a want leaves marked chunks, since it may be the one that was woken for them.
func (l *Lanes) left(key space.Key, m *space.Mask) {
	if !l.chunks.AnyRare() {
		return
	}
	p := l.chunks.Find(key)
	for _, state := range marked {
		if left := *m; p != nil {
			if p.KeepState(&left, state); !left.Empty() {
				l.list(key)
			}
		}
	}
}

// Pending reports whether some page has wants yet to be woken.
func (l *Lanes) Pending() bool { return l.pending.Len() > 0 }

// WakeNext calls wake for enough wants to cover the marked chunks of one listed page.
func (l *Lanes) WakeNext(wake func(*demand.Want, schedule.Lane)) {
	key := l.pending.Pop()
	l.listed.Release(key)
	p := l.chunks.Find(key)
	if p == nil {
		return
	}
	for lane, state := range marked {
		chunks := space.FullMask
		p.KeepState(&chunks, state)
		if p.KeepWanted(&chunks); !chunks.Empty() {
			l.cover(p, &chunks, schedule.Lane(lane), wake)
		}
	}
}

func (l *Lanes) cover(p *resident.Page, chunks *space.Mask, lane schedule.Lane, wake func(*demand.Want, schedule.Lane)) {
	shape := l.chunks.Shape()
	box, uncovered, seen := shape.Box(p.Key()), *chunks, 0
	var m space.Mask
	for want := range l.demand.Near(box) {
		seen++
		useful := false
		for zone := range want.Zones {
			shape.InZone(p.Key(), &want.Zones[zone], &m)
			if !m.Meets(chunks) {
				continue
			}
			p.KeepClass(&m, want.ClassOf(zone))
			useful = useful || seen <= mostWoken || m.Meets(&uncovered)
			uncovered.AndNot(&uncovered, &m)
		}
		if useful {
			wake(want, lane)
		}
		if seen >= mostWoken && uncovered.Empty() {
			return
		}
	}
}

// Trim gives back storage after a burst.
func (l *Lanes) Trim() { l.pending.Trim() }
