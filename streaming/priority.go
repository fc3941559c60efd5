package streaming

import "fmt"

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
		if !finite(float64(v)) || v < 0 {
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
	t := w.terms(in)
	return t.Distance + t.Direction + t.LOD + t.Visibility
}

// terms returns the weighted terms. The conversions forbid fused multiply-adds,
// so that a score and its upper bound round alike on every processor.
func (w PriorityWeights) terms(in PriorityInput) PriorityWeights {
	t := PriorityWeights{
		Distance:  float32(w.Distance * remainder(in.Distance, in.MaxDistance)),
		Direction: float32(w.Direction * ahead(in.DirectionDot)),
		LOD:       float32(w.LOD * remainder(uint32(in.LOD), uint32(in.MaxLOD))),
	}
	if in.InFrustum {
		t.Visibility = w.Visibility
	}
	return t
}

// remainder falls from 1 to 0 as n rises from 0 to limit.
func remainder(n, limit uint32) float32 {
	limit = max(limit, 1)
	return 1 - float32(min(n, limit))/float32(limit)
}

func ahead(dot float32) float32 {
	switch {
	case dot >= -1 && dot <= 1:
		return (dot + 1) / 2
	case dot > 1:
		return 1
	case dot < -1:
		return 0
	}
	return 0.5
}
