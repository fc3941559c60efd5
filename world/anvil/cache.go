package anvil

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// cacheSize is enough for the columns of an ordinary world within about 14 chunks of a viewer.
const cacheSize = 64 << 20

// columnCache keeps the columns used last, up to a size in bytes. Loads that
// want the same column at once share one read. A failure is not kept, so a
// mended file is read again.
type columnCache struct {
	mu          sync.Mutex
	entries     *simplelru.LRU[xz, *cacheEntry]
	size, limit int
}

type cacheEntry struct {
	once   sync.Once
	column *column
	err    error
	size   int // counted in the cache's size; guarded by its mutex
}

func newColumnCache(limit int) *columnCache {
	c := &columnCache{limit: limit}
	// NewLRU fails only for a size below 1.
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ xz, e *cacheEntry) { c.size -= e.size })
	return c
}

func (c *columnCache) get(pos xz, read func() (*column, error)) (*column, error) {
	c.mu.Lock()
	e, ok := c.entries.Get(pos)
	if !ok {
		e = new(cacheEntry)
		c.entries.Add(pos, e)
	}
	c.mu.Unlock()
	e.once.Do(func() {
		e.column, e.err = read()
		c.settle(pos, e)
	})
	return e.column, e.err
}

func (c *columnCache) settle(pos xz, e *cacheEntry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if current, _ := c.entries.Peek(pos); current != e {
		return // evicted while it was read
	}
	if e.err != nil {
		c.entries.Remove(pos)
		return
	}
	e.size = e.column.size()
	for c.size += e.size; c.size > c.limit; {
		c.entries.RemoveOldest()
	}
}

func (c *columnCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Purge()
}
