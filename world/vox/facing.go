package vox

import (
	"math"

	"github.com/chunkstream/chunkstream/streaming"
)

const (
	sketchSide   = 48
	sketchVoxels = 1 << 18 // at most about this many are drawn
)

// sketch is a tiny picture of a scene from one upper corner.
type sketch struct {
	dx, dz float64 // the signs of the direction of view
	color  [sketchSide][sketchSide]uint8
	depth  [sketchSide][sketchSide]float64
}

// facing picks the corner from which the scene shows the most detail, so that a
// room with two walls is not seen from behind them. MagicaVoxel's own front wins
// unless another is clearly better.
func (w *World) facing() streaming.Vec3 {
	sketches := []sketch{{dx: -1, dz: -1}, {dx: 1, dz: -1}, {dx: -1, dz: 1}, {dx: 1, dz: 1}}
	var shown []*instance
	var total int64
	for i := range w.instances {
		if in := &w.instances[i]; !in.bounds().intersect(w.focus).empty() {
			shown, total = append(shown, in), total+int64(len(in.model.voxels))
		}
	}
	lo, hi := w.focus.lo, w.focus.hi
	scale := 1 / float64(1+max(hi[0]-lo[0], hi[1]-lo[1], hi[2]-lo[2]))
	// An odd stride does not fall into step with the rows of a solid model.
	stride, next := total/sketchVoxels|1, int64(0)
	for _, in := range shown {
		voxels := in.model.voxels
		for ; next < int64(len(voxels)); next += stride {
			v := voxels[next]
			p := in.place.apply(point{int64(v[0]), int64(v[1]), int64(v[2])})
			var q [3]float64
			for i := range q {
				q[i] = float64(2*p[i]-lo[i]-hi[i]) * scale
			}
			for i := range sketches {
				sketches[i].plot(q[0], q[1], q[2], v[3])
			}
		}
		next -= int64(len(voxels))
	}
	best, most := &sketches[0], sketches[0].detail()*5/4
	for i := range sketches {
		if d := sketches[i].detail(); d > most {
			best, most = &sketches[i], d
		}
	}
	return streaming.Vec3{X: best.dx, Z: best.dz}.Unit()
}

// plot draws a point of the cube from -1 to 1, looking about 30° down.
func (s *sketch) plot(x, y, z float64, color uint8) {
	const cos, sin, pixels = 0.87, 0.5, sketchSide / 3.2
	across, ahead := (x*s.dz-z*s.dx)/math.Sqrt2, (x*s.dx+z*s.dz)/math.Sqrt2
	i, j := int(sketchSide/2+across*pixels), int(sketchSide/2+(y*cos+ahead*sin)*pixels)
	if uint(i) >= sketchSide || uint(j) >= sketchSide {
		return
	}
	if depth := ahead*cos - y*sin; s.color[j][i] == 0 || depth < s.depth[j][i] {
		s.color[j][i], s.depth[j][i] = color, depth
	}
}

// detail counts the changes of colour between neighbouring pixels.
func (s *sketch) detail() (n int) {
	for j := 1; j < sketchSide; j++ {
		for i := 1; i < sketchSide; i++ {
			if c := s.color[j][i]; c != s.color[j][i-1] || c != s.color[j-1][i] {
				n++
			}
		}
	}
	return n
}
