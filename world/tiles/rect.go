package tiles

import (
	"math/bits"
	"slices"
)

// Rect is a block of wall tiles: W by H of them, from tile (X, Y) of its chunk.
type Rect struct{ X, Y, W, H int }

// wallMask has bit x of word y set where tile (x, y) is a wall.
type wallMask [ChunkSize]uint64

// merge covers the walls greedily: each run left in a row grows upwards for as
// long as it fits. It works on its own copy of the mask.
func (m wallMask) merge() []Rect {
	rects := make([]Rect, 0, 128)
	for y := range m {
		for m[y] != 0 {
			x := bits.TrailingZeros64(m[y])
			w := bits.TrailingZeros64(^(m[y] >> x))
			run := ^uint64(0) >> (ChunkSize - w) << x
			top := y
			for ; top < ChunkSize && m[top]&run == run; top++ {
				m[top] &^= run
			}
			rects = append(rects, Rect{x, y, w, top - y})
		}
	}
	return slices.Clip(append([]Rect(nil), rects...)) // clipped, so that a caller's append copies
}
