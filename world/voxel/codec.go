package voxel

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/chunkstream/chunkstream/streaming"
)

const codecVersion = 1

// Codec is the [streaming.Codec] for chunks; use Codec{}. It is safe for
// concurrent use.
//
// A record is the version byte 1, then runs of equal voxels in [Index] order
// that cover the chunk exactly. A run is two unsigned varints: its length and
// its material.
type Codec struct{}

var _ streaming.Codec[*Chunk] = Codec{}

// Encode returns the record for c.
func (Codec) Encode(c *Chunk) ([]byte, error) {
	if c == nil {
		return nil, errors.New("voxel: cannot encode a nil chunk; use Uniform(0) for an empty one")
	}
	if v, uniform := c.Uniform(); uniform {
		return appendRun([]byte{codecVersion}, ChunkVolume, v), nil
	}
	out := append(make([]byte, 0, 4096), codecVersion)
	c.read(func(voxels *[ChunkVolume]Voxel) { out = appendRuns(out, voxels) })
	return out, nil
}

func appendRuns(out []byte, voxels *[ChunkVolume]Voxel) []byte {
	start, before := 0, uint64(voxels[0])
	for i := 0; i < ChunkVolume; i += 4 {
		// Each of four voxels is compared with the one before it, all at once.
		four := fourAt(voxels[i:])
		for differ := four ^ (four<<16 | before); differ != 0; {
			n := bits.TrailingZeros64(differ) / 16
			out, start = appendRun(out, i+n-start, voxels[start]), i+n
			differ &^= 0xffff << (16 * n)
		}
		before = four >> 48
	}
	return appendRun(out, ChunkVolume-start, voxels[start])
}

func appendRun(out []byte, n int, v Voxel) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(out, uint64(n)), uint64(v))
}

// Decode returns the chunk that a record describes, uniform or packed.
func (Codec) Decode(data []byte) (*Chunk, error) {
	if len(data) == 0 {
		return nil, errors.New("voxel: the record is empty")
	}
	if data[0] != codecVersion {
		return nil, fmt.Errorf("voxel: the record has version %d and this release reads version %d; it is damaged or needs a newer release", data[0], codecVersion)
	}
	voxels := scratch.Get().(*[ChunkVolume]Voxel)
	defer scratch.Put(voxels)
	done := 0
	for at := 1; at < len(data); {
		n, a := binary.Uvarint(data[at:])
		v, b := binary.Uvarint(data[at+max(a, 0):])
		if a <= 0 || b <= 0 || n == 0 || n > uint64(ChunkVolume-done) || v > math.MaxUint16 {
			return nil, fmt.Errorf("voxel: the record has a bad run at byte %d", at)
		}
		at += a + b
		if n == ChunkVolume && at == len(data) {
			return Uniform(Voxel(v)), nil
		}
		if done == 0 {
			clear(voxels[:])
		}
		if v != 0 {
			fill(voxels[done:done+int(n)], Voxel(v))
		}
		done += int(n)
	}
	if done != ChunkVolume {
		return nil, fmt.Errorf("voxel: the record ends after %d of %d voxels", done, ChunkVolume)
	}
	return Pack(voxels), nil
}
