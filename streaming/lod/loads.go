package lod

import (
	"context"
	"errors"

	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/fetch"
)

const (
	// notReadyTicks is the wait after [ErrNotReady].
	notReadyTicks = 30
	// nearLead puts a near chunk's job before every other.
	nearLead = 1 << 60
)

// loads owns the loads that are under way, and those that are to be made again:
// after a failure, after ErrNotReady, or to bring an edit into a resident chunk.
type loads[T any] struct {
	tree   *tree
	census *census
	ctx    context.Context
	loader fetch.Loader[Key, built[T]]
	pool   *fetch.Pool[Key, built[T]] // nil without workers
	jobs   int64                      // started so far

	failures, notReady fetch.Retries[Key]
	urgent, due        container.FIFO[*node] // to be loaded again now; one may be listed twice, or wait no longer
	behind             int                   // chunks with that mark
}

func newLoads[T any](ctx context.Context, c *Config[T], b *builder[T], t *tree, counts *census) *loads[T] {
	l := &loads[T]{tree: t, census: counts, ctx: ctx, loader: b.loader()}
	l.failures.BackOff, l.notReady.BackOff = c.backOff(), fetch.BackOff{First: notReadyTicks, Most: notReadyTicks}
	if c.Workers > 0 {
		l.pool = fetch.NewPool(ctx, l.loader, c.Workers)
	}
	return l
}

func (l *loads[T]) inFlight() int {
	if l.pool == nil {
		return 0
	}
	return l.pool.Len()
}

// start begins a load on the workers.
func (l *loads[T]) start(n *node) {
	n.loading, n.waiting = true, false
	l.jobs++
	order := l.jobs
	if n.family.has(needNear) {
		order -= nearLead
	}
	l.pool.Start(n.key(), fetch.Whole, order)
}

// finished returns a load that the workers have ended, if there is one.
func (l *loads[T]) finished() (*node, fetch.Result[built[T]]) {
	j := l.pool.Next()
	if j == nil {
		return nil, fetch.Result[built[T]]{}
	}
	l.pool.End(j)
	return l.tree.find(j.Key), j.Result
}

// ended notes how a load went, and reports whether err counts as a failure.
func (l *loads[T]) ended(n *node, err error, now int64) (failed bool) {
	k := n.key()
	failed = err != nil && !errors.Is(err, ErrNotReady)
	l.census.change(n, func() { n.loading, n.waiting, n.failed = false, err != nil, failed })
	l.setBehind(n, n.resident && err != nil && !failed)
	if failed {
		l.failures.Fail(k, err, now)
	} else {
		l.failures.Forget(k)
	}
	if err != nil && !failed {
		l.notReady.Fail(k, err, now)
	} else {
		l.notReady.Forget(k)
	}
	return failed
}

// abandon cancels a chunk's load and forgets its failures.
func (l *loads[T]) abandon(n *node) {
	if n.loading {
		l.pool.End(l.pool.Find(n.key()))
	}
	if n.loading || n.waiting {
		l.ended(n, nil, 0)
	}
}

// reload has a resident chunk loaded again. One that waits after a failure will be anyway.
func (l *loads[T]) reload(n *node) {
	if !n.waiting {
		n.waiting = true
		l.setBehind(n, true)
		l.urgent.Push(n)
	}
}

func (l *loads[T]) setBehind(n *node, behind bool) {
	switch {
	case behind && !n.behind:
		l.behind++
	case !behind && n.behind:
		l.behind--
	}
	n.behind = behind
}

// wake lines up the chunks whose wait is over.
func (l *loads[T]) wake(now int64) {
	for _, retries := range [2]*fetch.Retries[Key]{&l.failures, &l.notReady} {
		for k, ok := retries.NextDue(now); ok; k, ok = retries.NextDue(now) {
			if n := l.tree.find(k); n.family.has(needNear) {
				l.urgent.Push(n)
			} else {
				l.due.Push(n)
			}
		}
	}
}

// nextAgain returns a chunk that is to be loaded again now, or nil.
func (l *loads[T]) nextAgain() *node {
	for _, q := range [2]*container.FIFO[*node]{&l.urgent, &l.due} {
		for q.Len() > 0 {
			switch n := q.Pop(); {
			case !n.waiting:
			case n.resident || n.family.wanted():
				return n
			default: // it is only kept now; a plan lists it if it is asked for again
				l.abandon(n)
			}
		}
	}
	return nil
}
