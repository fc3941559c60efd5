package streaming

import (
	"cmp"
	"context"
	"slices"
	"sync"
)

// job is one load. The worker that runs it owns data and err until it is collected.
type job[T any] struct {
	pos    Coord
	row    int
	turn   uint64 // follows its chunk's class; workers never read it
	order  uint64
	ctx    context.Context
	cancel context.CancelFunc
	data   T
	err    error
}

func compareJobs[T any](a, b *job[T]) int {
	return cmp.Or(cmp.Compare(b.turn, a.turn), cmp.Compare(a.order, b.order))
}

// pool runs jobs on goroutines. It uses no channel because the bound on work in
// flight follows the budget, which can change, and urgent jobs overtake others.
type pool[T any] struct {
	workers sync.WaitGroup

	mu      sync.Mutex
	wake    sync.Cond
	waiting []*job[T]
	done    []*job[T]
	stopped bool
}

func startPool[T any](workers int, f fetcher[T]) *pool[T] {
	p := &pool[T]{}
	p.wake.L = &p.mu
	for range workers {
		p.workers.Go(func() {
			for j := p.exchange(nil); j != nil; j = p.exchange(j) {
				if j.err = j.ctx.Err(); j.err == nil {
					j.data, j.err = f.fetch(j.ctx, j.pos)
				}
			}
		})
	}
	return p
}

// exchange hands in a finished job, if any, and waits for the next. It returns nil after stop.
func (p *pool[T]) exchange(finished *job[T]) *job[T] {
	p.mu.Lock()
	defer p.mu.Unlock()
	if finished != nil {
		p.done = append(p.done, finished)
	}
	for len(p.waiting) == 0 && !p.stopped {
		p.wake.Wait()
	}
	if p.stopped {
		return nil
	}
	j := p.waiting[0]
	p.waiting[0], p.waiting = nil, p.waiting[1:]
	return j
}

func (p *pool[T]) submit(j *job[T]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i, _ := slices.BinarySearchFunc(p.waiting, j, compareJobs)
	p.waiting = slices.Insert(p.waiting, i, j)
	p.wake.Signal()
}

// sort puts the waiting jobs back in order after their turns changed.
func (p *pool[T]) sort() {
	p.mu.Lock()
	defer p.mu.Unlock()
	slices.SortFunc(p.waiting, compareJobs)
}

// collect appends the finished jobs to dst.
func (p *pool[T]) collect(dst []*job[T]) []*job[T] {
	p.mu.Lock()
	defer p.mu.Unlock()
	dst = append(dst, p.done...)
	clear(p.done)
	p.done = p.done[:0]
	return dst
}

// stop drops the waiting jobs and waits for the running ones.
func (p *pool[T]) stop() {
	p.mu.Lock()
	p.stopped = true
	p.wake.Broadcast()
	p.mu.Unlock()
	p.workers.Wait()
}
