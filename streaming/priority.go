package streaming

import (
	"fmt"

	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// PriorityWeights scales the four terms of a chunk's score.
type PriorityWeights struct {
	// Distance favours chunks close to the loader.
	Distance float32 `json:"distance"`
	// Direction favours chunks ahead of it.
	Direction float32 `json:"direction"`
	// LOD favours chunks of fine detail.
	LOD float32 `json:"lod"`
	// Visibility favours chunks in its frustum.
	Visibility float32 `json:"visibility"`
}

// DefaultWeights returns the weights 1, 0.5, 0.3 and 0.8.
func DefaultWeights() PriorityWeights {
	return PriorityWeights{Distance: 1, Direction: 0.5, LOD: 0.3, Visibility: 0.8}
}

// Validate returns an error unless every weight is finite and not negative, as a streamer needs.
func (w PriorityWeights) Validate() error {
	names := [4]string{"distance", "direction", "lod", "visibility"}
	for i, v := range [4]float32{w.Distance, w.Direction, w.LOD, w.Visibility} {
		if !space.Finite(float64(v)) || v < 0 {
			return fmt.Errorf("%w: the %s weight is %v; it must be finite and not negative", ErrInvalid, names[i], v)
		}
	}
	return nil
}

// PriorityInput describes a chunk as one loader sees it.
type PriorityInput struct {
	// Distance and MaxDistance are Chebyshev distances in chunks. A streamer
	// gives the loader's PreloadRadius as MaxDistance.
	Distance, MaxDistance uint32
	// DirectionDot runs from -1, behind, to 1, ahead. NaN counts as 0.
	DirectionDot float32
	// LOD is the level of detail, from 0, the finest, to MaxLOD.
	LOD, MaxLOD uint8
	// InFrustum says that the loader can see the chunk.
	InFrustum bool
}

// ComputePriority returns a chunk's score. A higher one loads first.
//
//	Distance   · (1 − distance / maxDistance)
//	+ Direction  · (dot + 1) / 2
//	+ LOD        · (1 − lod / maxLOD)
//	+ Visibility · (1 if in the frustum, else 0)
//
// Each factor is clamped to lie between 0 and 1, and a maximum of 0 counts as 1.
func ComputePriority(in PriorityInput, w PriorityWeights) float32 {
	return rank.Weights(w).Score(rank.Input(in))
}
