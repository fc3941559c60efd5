package receive

import (
	"errors"
	"fmt"
	"iter"
	"sync"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/mirror/internal/wire"
)

// entrySize is about what a chunk takes in a replica beside its content.
const entrySize = 192

var errBroken = errors.New("mirror: the server could not encode this chunk; its log says why")

// chunk is content with the digest that the client has worked out for it. That of the
// zero chunk, which stands for one that the server could not encode, matches nothing.
type chunk struct {
	content wire.Content
	digest  wire.Digest
}

func (c chunk) broken() bool { return c.digest == wire.Digest{} }

// Replica is the chunks that a client has in memory. A chunk is live while the server
// vouches for it. Otherwise it is spare: never given out, and kept while there is room,
// in case it is offered again. It is safe for concurrent use.
type Replica struct {
	mu           sync.Mutex
	entries      map[lod.Key]*entry
	spares       container.List[*entry] // the longest unused first
	changed      container.List[*entry]
	changedCount int
	bytes, limit int
}

type entry struct {
	key lod.Key
	chunk
	// refused says that the world asked for it while it was spare, and so waits for it.
	refused        bool
	spare, changed container.Link[*entry]
}

// NewReplica returns a replica that keeps up to so many bytes.
func NewReplica(limit int) *Replica { return &Replica{entries: map[lod.Key]*entry{}, limit: limit} }

// Get returns a live chunk's content, or [lod.ErrNotReady].
func (r *Replica) Get(k lod.Key) (wire.Content, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch e := r.entries[k]; {
	case e == nil:
		return wire.Content{}, lod.ErrNotReady
	case e.spare.Listed():
		e.refused = true
		return wire.Content{}, lod.ErrNotReady
	case e.broken():
		return wire.Content{}, errBroken
	default:
		return e.content, nil
	}
}

// Changed removes and yields the keys for which Get has something new, up to as many as there were at first.
func (r *Replica) Changed() iter.Seq[lod.Key] {
	return func(yield func(lod.Key) bool) {
		r.mu.Lock()
		count := r.changedCount
		r.mu.Unlock()
		for range count {
			if k, ok := r.popChanged(); !ok || !yield(k) {
				return
			}
		}
	}
}

func (r *Replica) popChanged() (k lod.Key, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	first := r.changed.First()
	if first == nil {
		return k, false
	}
	r.unmarkChanged(first.Value)
	return first.Value.key, true
}

func (r *Replica) unmarkChanged(e *entry) {
	if e.changed.Listed() {
		r.changed.Remove(&e.changed)
		r.changedCount--
	}
}

// find returns a chunk, which is the zero chunk if the replica has no content for the key.
func (r *Replica) find(k lod.Key) (c chunk, live bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.entries[k]
	if e == nil {
		return chunk{}, false
	}
	return e.chunk, !e.spare.Listed()
}

// put makes a chunk live, and drops spares to make room for it.
func (r *Replica) put(k lod.Key, c chunk) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.entries[k]
	news := e == nil || e.refused || e.digest != c.digest
	if e == nil {
		e = &entry{key: k}
		e.spare.Value, e.changed.Value = e, e
		r.entries[k] = e
		r.bytes += entrySize
	}
	if e.spare.Listed() {
		r.spares.Remove(&e.spare)
	}
	if news && !e.changed.Listed() {
		r.changed.Push(&e.changed)
		r.changedCount++
	}
	r.bytes += len(c.content.Body) - len(e.content.Body)
	e.chunk, e.refused = c, false
	for r.bytes > r.limit && r.spares.First() != nil {
		r.drop(r.spares.First().Value)
	}
	if r.bytes > r.limit {
		r.drop(e)
		return fmt.Errorf("%w: the chunks in view take more than ClientConfig.MaxBytes, %d; raise it, or lower the radius",
			streaming.ErrLimit, r.limit)
	}
	return nil
}

func (r *Replica) drop(e *entry) {
	if e.spare.Listed() {
		r.spares.Remove(&e.spare)
	}
	r.unmarkChanged(e)
	delete(r.entries, e.key)
	r.bytes -= entrySize + len(e.content.Body)
}

// release makes chunks spare.
func (r *Replica) release(keys []lod.Key) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, k := range keys {
		if e := r.entries[k]; e != nil && !e.spare.Listed() {
			r.spares.Push(&e.spare)
		}
	}
}

// releaseAll makes every chunk spare.
func (r *Replica) releaseAll() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range r.entries {
		if !e.spare.Listed() {
			r.spares.Push(&e.spare)
		}
	}
}
