package fetch

import (
	"context"
	"sync"
	"time"
)

// jobContext is a context that can be cancelled and costs no allocation until
// somebody waits on it. Most sources never do.
type jobContext struct {
	parent context.Context

	mu       sync.Mutex
	ended    bool
	standard context.Context // made on first need
	cancel   context.CancelFunc
}

func (c *jobContext) Deadline() (time.Time, bool) { return c.parent.Deadline() }

func (c *jobContext) Done() <-chan struct{} { return c.inflate().Done() }

// Value goes through the standard context, which lets contexts derived from this
// one hear of its end without a goroutine.
func (c *jobContext) Value(key any) any { return c.inflate().Value(key) }

func (c *jobContext) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.standard != nil:
		return c.standard.Err()
	case c.ended:
		return context.Canceled
	}
	return c.parent.Err()
}

func (c *jobContext) inflate() context.Context {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.standard == nil {
		if c.standard, c.cancel = context.WithCancel(c.parent); c.ended {
			c.cancel()
		}
	}
	return c.standard
}

func (c *jobContext) end() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended = true; c.cancel != nil {
		c.cancel()
	}
}
