// Package coarse decides what the voxels of a far view hold.
//
// A coarse voxel is first filled if any of its eight is, which leaves no holes but
// swells everything. A landscape's top is then cut down and painted to match a
// [Survey] of the fine voxels. Edits are laid over the result by [Rule.FoldEdit].
package coarse

import (
	"crypto/sha256"
	"fmt"
	"math"
	"sync"

	"github.com/chunkstream/chunkstream/world/voxel"
)

const (
	// version is part of every recipe. Raise it when the same fine voxels give other coarse ones.
	version = 2

	size      = voxel.ChunkSize
	sizeShift = 5
	half      = size / 2
)

type array = [voxel.ChunkVolume]voxel.Voxel

// arrays are for work on a whole chunk. Their content is arbitrary.
var arrays = sync.Pool{New: func() any { return new(array) }}

// cover is how well a voxel hides what is behind it. Invisible voxels and small shapes are absent.
type cover uint8

const (
	absent cover = iota
	translucent
	opaque
)

// Rule makes the coarse voxels of one world. It is safe for concurrent use.
type Rule struct {
	Reducer *voxel.Reducer

	covers    [math.MaxUint16 + 1]cover
	landscape bool
}

// NewRule asks for each material once. With nil, every voxel but 0 is an opaque cube.
// A world that is no landscape is not surveyed: its thin walls matter more than its top.
func NewRule(material func(voxel.Voxel) voxel.Material, landscape bool) *Rule {
	r := &Rule{landscape: landscape}
	r.Reducer = voxel.NewReducer(func(v voxel.Voxel) (m voxel.Material) {
		if material != nil {
			m = material(v)
		}
		switch {
		case m.Invisible || m.Shape != voxel.Shape{}:
		case m.Transparency > 0:
			r.covers[v] = translucent
		default:
			r.covers[v] = opaque
		}
		return m
	})
	return r
}

// Recipe returns a text that changes with all that the rule goes by.
func (r *Rule) Recipe() string {
	covers := make([]byte, len(r.covers))
	for v, c := range &r.covers {
		covers[v] = byte(c)
	}
	return fmt.Sprintf("%d %t %x ", version, r.landscape, sha256.Sum256(covers))
}

// Nearest returns the face of a level that is nearest to a fine height, in voxels
// of that level. A tie goes to the even face, which the next level has too.
func Nearest(height int64, level uint8) int64 {
	if level == 0 {
		return height
	}
	return (height + 1<<(level-1) - 1 + height>>level&1) >> level
}
