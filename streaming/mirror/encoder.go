package mirror

import (
	"fmt"
	"log/slog"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/guard"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/mirror/internal/send"
	"github.com/chunkstream/chunkstream/streaming/mirror/internal/wire"
)

// leastSweep is how many chunks a tick checks for having left the world's memory.
const leastSweep = 64

// encoder keeps the latest encoded version of each chunk, for as long as the world has the chunk.
type encoder[T any] struct {
	codec  streaming.Codec[T]
	logger *slog.Logger // may be nil
	packer *send.Packer

	latest map[flatKey]encoded
	keys   container.FIFO[lod.Key] // of latest, in the order of the sweep
	added  int                     // since the last sweep
	broken map[lod.Key]uint64      // the versions that have failed since the last retry
}

// flatKey is a key without padding, which a map hashes in one step. Each delivery is looked up.
type flatKey [4]int32

func flatten(k lod.Key) flatKey { return flatKey{k.Pos.X, k.Pos.Y, k.Pos.Z, int32(k.Level)} }

type encoded struct {
	number  uint64
	version *send.Version
}

// known returns a chunk's version of that number, if it has been added.
func (e *encoder[T]) known(k lod.Key, number uint64) (*send.Version, bool) {
	if latest := e.latest[flatten(k)]; latest.number == number {
		return latest.version, true
	}
	return send.Broken, e.broken[k] == number
}

// add encodes a version. It returns [send.Broken] if that fails.
func (e *encoder[T]) add(k lod.Key, number uint64, data T) *send.Version {
	bytes, err := e.encode(data)
	if err != nil {
		if len(e.broken) == 0 && e.logger != nil {
			e.logger.Warn("a chunk cannot be sent", "chunk", k, "error", err)
		}
		e.broken[k] = number
		return send.Broken
	}
	if _, listed := e.latest[flatten(k)]; !listed {
		e.keys.Push(k)
		e.added++
	}
	v := e.packer.Pack(bytes)
	e.latest[flatten(k)] = encoded{number, v}
	return v
}

func (e *encoder[T]) encode(data T) (bytes []byte, err error) {
	defer guard.Catch(&err)
	bytes, err = e.codec.Encode(data)
	if err == nil && len(bytes) > wire.MaxChunk {
		err = fmt.Errorf("%w: it is encoded in %d bytes, above the limit of %d", streaming.ErrLimit, len(bytes), wire.MaxChunk)
	}
	return bytes, err
}

// sweep forgets some of the chunks that the world no longer has. It looks at more than were added, so it keeps up.
func (e *encoder[T]) sweep(get func(lod.Key) (T, bool)) {
	for range min(leastSweep+2*e.added, e.keys.Len()) {
		k := e.keys.Pop()
		if _, resident := get(k); resident {
			e.keys.Push(k)
		} else {
			delete(e.latest, flatten(k))
		}
	}
	e.added = 0
	e.keys.Trim()
}
