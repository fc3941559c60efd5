// Package watch follows what one player has been told. A [Board] passes news of a
// page to those who watch it, and an [Outbox] works out what is left to send.
package watch

import (
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// Board lists, for each page, the watchers of type W. The zero value is empty.
type Board[W any] struct {
	pages   space.Pages[watchers[W]]
	alerted []space.Key
}

type watchers[W any] struct {
	list    container.List[W]
	alerted bool
}

// Add starts watching a page.
func (b *Board[W]) Add(page space.Key, l *container.Link[W]) { b.pages.Obtain(page).list.Push(l) }

// Remove stops watching a page, if the link is watching.
func (b *Board[W]) Remove(page space.Key, l *container.Link[W]) {
	if !l.Listed() {
		return
	}
	w := b.pages.Find(page)
	if w.list.Remove(l); w.list.First() == nil {
		w.alerted = false
		b.pages.Release(page)
	}
}

// Each calls f for the watchers of a page. f may remove the one that it is given.
func (b *Board[W]) Each(page space.Key, f func(W)) {
	w := b.pages.Find(page)
	if w == nil {
		return
	}
	for l := w.list.First(); l != nil; {
		watcher := l.Value
		l = l.Next()
		f(watcher)
	}
}

// Alert notes that a page has news for its watchers.
func (b *Board[W]) Alert(page space.Key) {
	if b.pages.Len() > 0 {
		b.alert(page)
	}
}

func (b *Board[W]) alert(page space.Key) {
	if w := b.pages.Find(page); w != nil && !w.alerted {
		w.alerted, b.alerted = true, append(b.alerted, page)
	}
}

// Alerted reports whether Deliver has anything to do.
func (b *Board[W]) Alerted() bool { return len(b.alerted) > 0 }

// Deliver calls f for the watchers of each page alerted since the last call.
func (b *Board[W]) Deliver(f func(W)) {
	for _, page := range b.alerted {
		if w := b.pages.Find(page); w != nil {
			w.alerted = false
			b.Each(page, f)
		}
	}
	b.alerted = b.alerted[:0]
}

// Trim gives back storage after a burst.
func (b *Board[W]) Trim() { b.alerted = container.Trimmed(b.alerted) }
