package receive

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/guard"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/mirror/internal/wire"
)

const (
	cacheMagic = "CMIR"
	cacheHead  = cacheMagic + "\x01" // with the format's version
	// cacheReaders is how many records are read at once. A browser's store takes long over each.
	cacheReaders = 4
	// cachePatience is how long a group's reads, or the last write, may take.
	cachePatience   = 5 * time.Second
	cacheWriteEvery = 2 * time.Second
	// maxUnwritten is how many bytes may wait to be written. Further chunks are left out.
	maxUnwritten = 32 << 20
)

// Cache keeps chunks between runs. Nothing in it is believed: a record is used only if
// its content has the digest that the server offers. So its failures only cost downloads.
// The nil Cache is empty and keeps nothing.
type Cache struct {
	store    streaming.Store
	expander wire.Expander
	closing  chan struct{}
	stopped  chan error
	giveUp   context.CancelFunc

	mu        sync.Mutex
	unwritten map[lod.Key]wire.Content
	bytes     int
}

// OpenCache starts to write to a store in the background. It returns nil for no store.
func OpenCache(store streaming.Store, expander wire.Expander) *Cache {
	if store == nil {
		return nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	c := &Cache{
		store: store, expander: expander, closing: make(chan struct{}), stopped: make(chan error), giveUp: cancel,
		unwritten: map[lod.Key]wire.Content{},
	}
	go func() {
		for {
			select {
			case <-time.After(cacheWriteEvery):
				_ = c.write(ctx) // the chunks will be downloaded again
			case <-c.closing:
				c.stopped <- c.write(ctx)
				return
			}
		}
	}()
	return c
}

// Close writes what is left, and returns the error of that.
func (c *Cache) Close() error {
	if c == nil {
		return nil
	}
	defer c.giveUp()
	defer time.AfterFunc(cachePatience, c.giveUp).Stop()
	close(c.closing)
	return <-c.stopped
}

// placeOf gives each level a range of X of its own, far from any world's chunks.
// Two keys that meet all the same only push each other out.
func placeOf(k lod.Key) streaming.Coord {
	k.Pos.X += int32(uint32(3) << (31 - k.Level))
	return k.Pos
}

func (c *Cache) put(k lod.Key, content wire.Content) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bytes < maxUnwritten {
		c.unwritten[k] = content
		c.bytes += entrySize + len(content.Body)
	}
}

func (c *Cache) write(ctx context.Context) error {
	c.mu.Lock()
	unwritten := c.unwritten
	c.unwritten, c.bytes = map[lod.Key]wire.Content{}, 0
	c.mu.Unlock()
	return guard.Apart(func() error {
		var batch []streaming.Record
		for k, content := range unwritten {
			old, found, err := c.store.Load(ctx, placeOf(k))
			if err != nil && !errors.Is(err, streaming.ErrCorrupt) {
				return err
			}
			// A store that was given by mistake must lose nothing.
			if foreign := err == nil && found && !bytes.HasPrefix(old, []byte(cacheMagic)); !foreign {
				batch = append(batch, streaming.Record{Pos: placeOf(k), Data: content.Append([]byte(cacheHead))})
			}
		}
		if len(batch) == 0 {
			return nil
		}
		return c.store.Save(ctx, batch)
	})
}

// fill reads the chunks that have no content yet, and reports whether the store answered in time.
func (c *Cache) fill(ctx context.Context, keys []lod.Key, chunks []chunk) (inTime bool) {
	if c == nil {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, cachePatience)
	defer cancel()
	var readers sync.WaitGroup
	for first := range min(cacheReaders, len(keys)) {
		readers.Go(func() {
			for i := first; i < len(keys); i += cacheReaders {
				if chunks[i].broken() {
					chunks[i], _ = c.read(ctx, keys[i]) // it stays without content
				}
			}
		})
	}
	readers.Wait()
	return ctx.Err() == nil
}

func (c *Cache) read(ctx context.Context, k lod.Key) (_ chunk, err error) {
	defer guard.Catch(&err)
	record, found, err := c.store.Load(ctx, placeOf(k))
	record, ours := bytes.CutPrefix(record, []byte(cacheHead))
	if err != nil || !found || !ours {
		return chunk{}, err
	}
	content, err := wire.ParseContent(record)
	if err != nil {
		return chunk{}, err
	}
	return digest(c.expander, content)
}
