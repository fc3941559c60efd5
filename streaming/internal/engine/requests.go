package engine

import (
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// requests lists the chunks that must be loaded though no loader or hint picked them:
// for Fetch, Invalidate and Pregenerate. They need no slot. The runner works through them.
type requests[T any] struct {
	byChunk  map[space.Address]*request[T]
	todo     container.FIFO[*request[T]] // these may be able to take a step
	nextTick []*request[T]               // these join todo when the next tick begins
}

// request is all that waits for one chunk, which is flagged Requested meanwhile. One
// with no fetch and no pregeneration is there to load a stale chunk again.
type request[T any] struct {
	chunk   resident.Chunk
	fetches container.FIFO[*fetchCall[T]] // some may have been cancelled
	pregens []*pregeneration

	listed bool    // in todo
	parked [2]bool // in each of the runner's lines
	stored bool    // a load has found the chunk in the store
	err    error   // of its last load
	// seen is 1 more than the calls of Invalidate that the chunk's stale content has
	// seen, if that came from a load that was let finish. Otherwise it is 0.
	seen uint64
}

// find returns a chunk's request, or nil.
func (r *requests[T]) find(c resident.Chunk) *request[T] {
	if !c.Has(resident.Requested) {
		return nil
	}
	return r.byChunk[c.Address()]
}

// obtain returns a chunk's request, and has the runner look at it.
func (r *requests[T]) obtain(c resident.Chunk) *request[T] {
	req := r.find(c)
	if req == nil {
		req = &request[T]{chunk: c}
		r.byChunk[c.Address()] = req
		c.SetFlag(resident.Requested, true)
	}
	r.list(req)
	return req
}

// renew has a chunk that is in memory loaded again.
func (r *requests[T]) renew(c resident.Chunk) {
	c.SetFlag(resident.Stale, true)
	r.obtain(c)
}

// list has the runner look at a request, which may be nil.
func (r *requests[T]) list(req *request[T]) {
	if req != nil && !req.listed {
		req.listed = true
		r.todo.Push(req)
	}
}

// retry is list for a request whose last load no longer counts.
func (r *requests[T]) retry(c resident.Chunk) {
	if req := r.find(c); req != nil {
		req.err = nil
		r.list(req)
	}
}

func (r *requests[T]) remove(req *request[T]) {
	delete(r.byChunk, req.chunk.Address())
	req.chunk.SetFlag(resident.Requested, false)
	req.chunk = resident.Chunk{}
}

func (req *request[T]) ended() bool { return !req.chunk.Known() }

// firstFetch returns the oldest fetch that waits, or nil.
func (req *request[T]) firstFetch() *fetchCall[T] {
	for req.fetches.Len() > 0 {
		if call := *req.fetches.Front(); !call.done {
			return call
		}
		req.fetches.Pop()
	}
	return nil
}
