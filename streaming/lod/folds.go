package lod

import (
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/guard"
)

// folds carries edits up through the chunks that are resident, one level at a
// time. A chunk that loads later gets them from the builder instead.
type folds struct {
	queue  container.FIFO[*node] // resident chunks that owe an octant
	edited []*node               // whose content changed since the sink was last told
}

// changed notes that a resident chunk's content is new.
func (f *folds) changed(n *node) {
	if !n.edited {
		n.edited, f.edited = true, append(f.edited, n)
	}
	f.passUp(n)
}

// passUp tells n's ancestors that they lack an edit at or below it. It stops at the
// first that is resident, which passes it on once it has it.
func (f *folds) passUp(n *node) {
	for parent := n.family.parent; parent != nil; n, parent = parent, parent.family.parent {
		parent.owed |= octantBit(n.key())
		if parent.resident {
			f.list(parent)
			return
		}
	}
}

// list lines a resident chunk up if it owes anything.
func (f *folds) list(n *node) {
	if n.owed != 0 && !n.listed {
		n.listed = true
		f.queue.Push(n)
	}
}

// foldSome does a tick's share of folding.
func (p *Pyramid[T]) foldSome() {
	for left := p.config.mostPerTick(); left > 0 && p.folds.queue.Len() > 0; {
		n := p.folds.queue.Pop()
		// A load under way will replace the content, so the debt is kept until it ends.
		if n.listed = false; n.resident && !n.loading {
			left -= p.catchUp(n)
		}
		if !p.meter.Left() {
			return
		}
	}
}

// catchUp folds into n the owed children that are resident, and returns their
// number. If any other is owed, n is loaded again.
func (p *Pyramid[T]) catchUp(n *node) (folded int) {
	for k := range childrenIn(n.key(), n.owed) {
		// After a panic the octant stays owed, and the load reports it if it happens again.
		if child := n.children.member(k.Pos); child != nil && child.resident {
			if folded++; p.fold(n, child) == nil {
				n.owed &^= octantBit(k)
			}
		}
	}
	if folded > 0 {
		p.folds.changed(n)
	}
	if n.owed != 0 {
		p.loads.reload(n)
	}
	return folded
}

func (p *Pyramid[T]) fold(parent, child *node) (err error) {
	defer guard.Catch(&err)
	p.config.Fold(p.contents.of(parent), *p.contents.of(child), child.key())
	return nil
}
