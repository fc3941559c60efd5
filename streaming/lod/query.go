package lod

import (
	"iter"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/watch"
)

// Get returns a resident chunk's content, shown or not. Change it only through [Pyramid.Edit].
func (p *Pyramid[T]) Get(k Key) (data T, ok bool) {
	if c := p.made().front.tree.chunk(k); c.State() == resident.Resident {
		return p.engine.Content(c), true
	}
	return data, false
}

// Version names the content of a chunk that is in memory; see [streaming.Streamer.Version].
func (p *Pyramid[T]) Version(k Key) uint64 { return p.made().front.tree.chunk(k).Version() }

// IsShown reports whether a chunk is in the cut.
func (p *Pyramid[T]) IsShown(k Key) bool { return p.made().front.tree.isShown(k) }

// ShownAt returns the shown chunk that is base chunk c or holds it, if there is one.
func (p *Pyramid[T]) ShownAt(c streaming.Coord) (Key, bool) {
	if t, k := p.made().front.tree, (Key{Pos: c}); t.inside(k) {
		return t.shownAt(k)
	}
	return Key{}, false
}

// Shown yields the chunks of the cut, in no fixed order. The loop must not tick or close the pyramid.
func (p *Pyramid[T]) Shown() iter.Seq2[Key, T] {
	t := p.made().front.tree
	return func(yield func(Key, T) bool) {
		for level := range t.levels {
			for _, page := range t.levels[level].pages.All() {
				for bit := range page.shown.All() {
					if !yield(t.keyOf(page, bit), p.engine.Content(t.record(page).Chunk(bit))) {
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
	if p.IsShown(k) {
		return p.front.tree.seamsOf(k)
	}
	return Seams{}
}

// Ready reports whether all that a loader needs at every level is resident, and what
// fraction is: the test and the bar of a loading screen. A loader that is unknown, or
// has not been through a tick, is not ready.
func (p *Pyramid[T]) Ready(id streaming.LoaderID) (ready bool, fraction float64) {
	l := p.made().front.demand.loaders[id]
	if l == nil || !l.placed {
		return false, 0
	}
	t, all, have := p.front.tree, 0, 0
	for level, s := range l.spans {
		visible := t.widened(uint8(level), s[needVisible])
		all, have = all+t.shape.Count(visible), have+t.levels[level].chunks.ResidentIn(&visible)
	}
	if have == all {
		return true, 1
	}
	return false, float64(have) / float64(all)
}

func (t *tree) ready(l *loader) bool {
	for level, s := range l.spans {
		chunks, visible := t.levels[level].chunks, t.widened(uint8(level), s[needVisible])
		if all, have := chunks.Visible(); have < all && !chunks.AllResident(&visible) {
			return false
		}
	}
	return true
}

// Waiting yields the loaders that are not ready, each with the ticks that it has
// waited, the longest wait first. The loop must not tick or close the pyramid.
func (p *Pyramid[T]) Waiting() iter.Seq2[streaming.LoaderID, int] {
	waits := p.made().front.waits.All()
	return func(yield func(streaming.LoaderID, int) bool) {
		for l, ticks := range waits {
			if !l.removed && !yield(l.id, ticks) {
				return
			}
		}
	}
}

// Throttled is [Pyramid.Waiting] for the loaders that wait for the network; see [Outbox.Report].
func (p *Pyramid[T]) Throttled() iter.Seq2[streaming.LoaderID, int] {
	return watch.Throttled[streaming.LoaderID](p.made().engine.Post())
}
