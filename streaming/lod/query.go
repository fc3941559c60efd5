package lod

import (
	"iter"

	"github.com/chunkstream/chunkstream/streaming"
)

// Get returns a resident chunk's content, shown or not. Change it only through [Pyramid.Edit].
func (p *Pyramid[T]) Get(k Key) (data T, ok bool) {
	n := p.made().tree.find(k)
	if n == nil || !n.resident {
		return data, false
	}
	return *p.contents.of(n), true
}

// IsShown reports whether a chunk is in the cut.
func (p *Pyramid[T]) IsShown(k Key) bool {
	n := p.made().tree.find(k)
	return n != nil && n.shown
}

// ShownAt returns the shown chunk that is base chunk c or holds it, if there is one.
func (p *Pyramid[T]) ShownAt(c streaming.Coord) (Key, bool) {
	k := Key{Pos: c}
	if n := shownAtOrAbove(p.made().tree.nearest(k)); n != nil && p.tree.inside(k) {
		return n.key(), true
	}
	return Key{}, false
}

// Shown yields the chunks of the cut, in no fixed order. The loop must not tick or close the pyramid.
func (p *Pyramid[T]) Shown() iter.Seq2[Key, T] {
	levels := p.made().tree.levels
	return func(yield func(Key, T) bool) {
		for _, level := range levels {
			for _, f := range level.families {
				for i := range f.members {
					if n := &f.members[i]; n.shown && !yield(n.key(), *p.contents.of(n)) {
						return
					}
				}
			}
		}
	}
}

// Seams says which faces of a shown chunk meet a coarser one. [Result.Restitch]
// tells when that changes. For a chunk that is not shown it is zero.
func (p *Pyramid[T]) Seams(k Key) Seams {
	if n := p.made().tree.find(k); n != nil && n.shown {
		return n.seams
	}
	return Seams{}
}

// Ready reports whether all that a loader needs at every level is resident, and what
// fraction is: the test and the bar of a loading screen. A loader that is unknown, or
// has not been through a tick, is not ready. It looks at each of the loader's chunks.
func (p *Pyramid[T]) Ready(id streaming.LoaderID) (ready bool, fraction float64) {
	l := p.made().demand.loaders[id]
	if l == nil || !l.placed {
		return false, 0
	}
	var counts census
	for level, s := range l.spans {
		for pos := range s[needVisible].All() {
			f := p.tree.levels[level].families[pos]
			for i := range f.members {
				counts.count(&f.members[i], 1)
			}
		}
	}
	if counts.resident == counts.visible {
		return true, 1
	}
	return false, float64(counts.resident) / float64(counts.visible)
}
