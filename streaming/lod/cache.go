package lod

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"sync"

	"github.com/chunkstream/chunkstream/streaming"
)

const (
	// A record is the magic, a version, the digest and the codec's bytes.
	cacheMagic  = "CLOD"
	cacheHeader = cacheMagic + "\x02"
	// worthCaching is the number of edited chunks from which their ancestor is cached.
	worthCaching = 32
	// cacheBatch is the most records that a load gathers before it writes them.
	cacheBatch = 64
)

// digest stands for the saved form of every edited chunk below a coarse one. It is zero if there is none.
type digest [sha256.Size]byte

// cache keeps coarse chunks that took many folds to build. Each record names the
// digest of the edits that it was built from, and is used only while the store's
// edits have that digest. So it needs no order of writing and no repair, and any
// error here only costs time.
type cache[T any] struct {
	records, store streaming.Store
	codec          streaming.Codec[T]
	ledger         *ledger[T]
}

// cacheEntry is the place where a chunk belongs in the cache.
type cacheEntry struct {
	key     Key
	version uint64 // of the ledger's entry, when the digest was taken
	header  []byte // nil if the chunk is not to be cached
}

// cachePos gives the chunks of all levels a position each. X at level n has 32-n
// bits, so a set bit above them tells the level.
func cachePos(k Key) streaming.Coord {
	bits := 32 - k.Level
	k.Pos.X = int32(uint32(k.Pos.X) + 1<<(bits-1) + 1<<bits)
	return k.Pos
}

// find returns a chunk if the cache has it as it now should be. The cache may be nil.
func (c *cache[T]) find(ctx context.Context, k Key) (data T, hit bool, e cacheEntry) {
	if c == nil {
		return data, false, e
	}
	below := c.ledger.below(k)
	if below.edited < worthCaching {
		return data, false, e
	}
	sum, saved := c.digest(ctx, k)
	if !saved || sum == (digest{}) {
		return data, false, e
	}
	record, found, err := c.records.Load(ctx, cachePos(k))
	// What is not known to be the cache's own is never overwritten, in case it was given a store in use.
	if found && !bytes.HasPrefix(record, []byte(cacheMagic)) || err != nil && !errors.Is(err, streaming.ErrCorrupt) {
		return data, false, e
	}
	e = cacheEntry{k, below.version, append([]byte(cacheHeader), sum[:]...)}
	if encoded, current := bytes.CutPrefix(record, e.header); current && !below.distrusted {
		data, err = c.codec.Decode(encoded)
		hit = err == nil
	}
	return data, hit, e
}

// digest returns a coarse chunk's digest, or false if an edit below it is unsaved or
// cannot be read. It reads each record once in a run, and again after an edit beside it.
func (c *cache[T]) digest(ctx context.Context, k Key) (digest, bool) {
	below := c.ledger.below(k)
	if below.digest != nil {
		return *below.digest, true
	}
	parts := []byte{k.Level}
	for _, v := range [3]int32{k.Pos.X, k.Pos.Y, k.Pos.Z} {
		parts = binary.BigEndian.AppendUint32(parts, uint32(v))
	}
	heading := len(parts)
	for child := range childrenIn(k, below.octants) {
		sum, ok := c.childDigest(ctx, child)
		if !ok {
			return digest{}, false
		}
		if sum != (digest{}) {
			parts = append(append(parts, octantBit(child)), sum[:]...)
		}
	}
	var sum digest
	if len(parts) > heading {
		sum = sha256.Sum256(parts)
	}
	return sum, c.ledger.remember(k, below.version, &sum)
}

func (c *cache[T]) childDigest(ctx context.Context, k Key) (digest, bool) {
	if k.Level > 0 {
		return c.digest(ctx, k)
	}
	if c.ledger.withUnsaved(k.Pos, func(T) {}) {
		return digest{}, false
	}
	record, found, err := c.store.Load(ctx, k.Pos)
	if !found { // it was invalidated, or deleted since the listing
		return digest{}, err == nil
	}
	return sha256.Sum256(record), err == nil
}

// add puts a chunk that was built in a batch, unless an edit came meanwhile, and writes a batch that is full.
func (c *cache[T]) add(ctx context.Context, batch *[]streaming.Record, e cacheEntry, data T) {
	if e.header == nil || c.ledger.below(e.key).version != e.version {
		return
	}
	if encoded, err := c.codec.Encode(data); err == nil {
		*batch = append(*batch, streaming.Record{Pos: cachePos(e.key), Data: append(e.header, encoded...)})
	}
	if len(*batch) >= cacheBatch {
		c.write(ctx, batch)
	}
}

func (c *cache[T]) write(ctx context.Context, batch *[]streaming.Record) {
	if len(*batch) > 0 {
		_ = c.records.Save(ctx, *batch) // the chunks will be built again
		*batch = nil
	}
}

// sharedCodec lets workers encode too. A codec may reuse a buffer, so they take turns and copy the result.
type sharedCodec[T any] struct {
	streaming.Codec[T]
	mu sync.Mutex
}

func (c *sharedCodec[T]) Encode(data T) ([]byte, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	encoded, err := c.Codec.Encode(data)
	return bytes.Clone(encoded), err
}
