// Package rank scores chunks as one loader or hint sees them, and finds the best
// few of a large region without scoring the rest.
package rank

// Weights scale the four terms of a score; see streaming.PriorityWeights.
type Weights struct{ Distance, Direction, LOD, Visibility float32 }

// Input is a chunk as one loader sees it; see streaming.PriorityInput.
type Input struct {
	Distance, MaxDistance uint32
	DirectionDot          float32
	LOD, MaxLOD           uint8
	InFrustum             bool
}

// Score returns the sum of the terms.
func (w Weights) Score(in Input) float32 {
	t := w.Terms(in)
	return t.Distance + t.Direction + t.LOD + t.Visibility
}

// Terms returns the weighted terms. The conversions forbid fused multiply-adds,
// so that a score and its upper bound round alike on every processor.
func (w Weights) Terms(in Input) Weights {
	t := Weights{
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
	if n == 0 {
		return 1
	}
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
