package stages

import (
	"container/list"
	"context"
	"sync"
	"sync/atomic"

	"github.com/chunkstream/chunkstream/streaming"
)

type key struct {
	step int
	pos  streaming.Coord
}

// A result is one step's value for one chunk, or the place for it.
type result[T any] struct {
	key
	value T // never changes once it is ready

	// uses counts the runs of the next step that have read it, and users is how many chunks can.
	uses  atomic.Int32
	users int32

	// The rest is guarded by the cache's lock.
	ready   bool
	running chan struct{} // closed when the load that is computing it stops; nil if none is
	holders int           // the loads that need it
	queue   *list.List    // where it waits for eviction while no load holds it
	place   *list.Element
}

// cache holds every result that a load needs, and up to limit more.
type cache[T any] struct {
	mu      sync.Mutex
	results map[key]*result[T]
	limit   int
	// Results that no load holds, oldest first. A spent one has been read by all
	// the chunks around it, so it goes before any at the edge of the explored world.
	spent, awaited list.List
}

func newCache[T any](limit int) *cache[T] {
	return &cache[T]{results: map[key]*result[T]{}, limit: limit}
}

// hold returns a result that stays until it is released. The caller has the lock.
func (c *cache[T]) hold(k key, users int) *result[T] {
	r := c.results[k]
	if r == nil {
		r = &result[T]{key: k, users: int32(users)}
		c.results[k] = r
	} else if r.holders == 0 {
		r.queue.Remove(r.place)
	}
	r.holders++
	return r
}

// release lets go of a load's results, and evicts what is over the limit.
func (c *cache[T]) release(plan plan[T]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, patch := range plan {
		for _, r := range patch.results {
			if r == nil {
				continue
			}
			if r.holders--; r.holders > 0 {
				continue
			}
			if !r.ready {
				delete(c.results, r.key)
				continue
			}
			r.queue = &c.awaited
			if r.uses.Load() >= r.users {
				r.uses.Store(0) // a further use means that the area is being loaded again
				r.queue = &c.spent
			}
			r.place = r.queue.PushBack(r)
		}
	}
	for _, queue := range [...]*list.List{&c.spent, &c.awaited} {
		for queue.Len() > 0 && c.spent.Len()+c.awaited.Len() > c.limit {
			delete(c.results, queue.Remove(queue.Front()).(*result[T]).key)
		}
	}
}

// complete returns nil once all of the held results are ready. It first computes
// those that no other load has begun, and only then waits for the others. A load
// never waits while it computes, so no two can wait for each other.
func (c *cache[T]) complete(ctx context.Context, results []*result[T], compute func(streaming.Coord) (T, error)) error {
	for len(results) > 0 {
		var elsewhere []*result[T]
		var ended <-chan struct{}
		for _, r := range results {
			if r == nil {
				continue
			}
			mine, running := c.claim(r)
			if mine {
				if err := c.fill(ctx, r, compute); err != nil {
					return err
				}
			} else if running != nil {
				elsewhere, ended = append(elsewhere, r), running
			}
		}
		// If that load fails or is cancelled, the next round computes the result here.
		if results = elsewhere; ended != nil {
			select {
			case <-ended:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return nil
}

// claim reports whether the caller is to compute r, or else what to wait for if it is not ready.
func (c *cache[T]) claim(r *result[T]) (mine bool, running <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if mine = !r.ready && r.running == nil; mine {
		r.running = make(chan struct{})
	}
	return mine, r.running
}

// fill computes a claimed result, and gives up the claim even on a panic.
func (c *cache[T]) fill(ctx context.Context, r *result[T], compute func(streaming.Coord) (T, error)) error {
	ready := false
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		close(r.running)
		r.ready, r.running = ready, nil
	}()
	value, err := compute(r.pos)
	if err == nil {
		err = ctx.Err() // a step that was cancelled may have cut its work short
	}
	if err == nil {
		r.value, ready = value, true
	}
	return err
}
