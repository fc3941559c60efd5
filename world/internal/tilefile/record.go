package tilefile

import (
	"sync"

	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/internal/coarse"
	"github.com/chunkstream/chunkstream/world/voxel"
)

const rawSize = 2 * voxel.ChunkVolume

// The spare bytes let the decoder copy in whole words.
var buffers = sync.Pool{New: func() any { return new([rawSize + 64]byte) }}

// Encode packs a chunk. The voxels are compressed as they are, since runs as
// voxel.Codec makes them take longer to read back.
func Encode(c *voxel.Chunk) []byte {
	raw := buffers.Get().(*[rawSize + 64]byte)
	defer buffers.Put(raw)
	var voxels [voxel.ChunkVolume]voxel.Voxel
	c.CopyTo(&voxels)
	for i, v := range &voxels {
		le.PutUint16(raw[2*i:], uint16(v))
	}
	return compress(raw[:rawSize])
}

// Decode unpacks a record. Nil stands for an empty chunk.
func Decode(record []byte) (*voxel.Chunk, error) {
	if record == nil {
		return voxel.Uniform(0), nil
	}
	buffer := buffers.Get().(*[rawSize + 64]byte)
	defer buffers.Put(buffer)
	unpacked, err := expand(record, buffer[:])
	if err != nil || len(unpacked) != rawSize {
		return nil, errDamaged
	}
	raw := (*[rawSize]byte)(unpacked)
	var voxels [voxel.ChunkVolume]voxel.Voxel
	for i := 0; i < len(voxels)-3; i += 4 {
		four := le.Uint64(raw[2*i : 2*i+8])
		voxels[i], voxels[i+1], voxels[i+2], voxels[i+3] = voxel.Voxel(four), voxel.Voxel(four>>16), voxel.Voxel(four>>32), voxel.Voxel(four>>48)
	}
	return voxel.Pack(&voxels), nil
}

// SurveyKey is the key of a survey's record. No chunk has it, since level 0 is never stored.
var SurveyKey lod.Key

// EncodeSurvey packs a survey. Its bytes are always fewer than a chunk's.
func EncodeSurvey(s *coarse.Survey) []byte { return compress(s.Bytes()) }

// DecodeSurvey unpacks a survey's record. Nil stands for an empty one.
func DecodeSurvey(record []byte) (*coarse.Survey, error) {
	if record == nil {
		return nil, nil
	}
	unpacked, err := expand(record, nil)
	if err != nil {
		return nil, errDamaged
	}
	return coarse.ParseSurvey(unpacked)
}
