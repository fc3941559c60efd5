package game

import (
	"cmp"
	"context"
	"image/color"
	"math"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world"
	"github.com/chunkstream/chunkstream/world/voxel"
)

const (
	// An object's front is its +Z side. It is seen from above and a little to one side.
	frontYaw, objectPitch = 35, -38
	// screenShare is how much of the picture's width or height an object's box fills.
	screenShare = 0.9
	// maxSurveyChunks is the largest object that is looked at from every side before it is shown.
	maxSurveyChunks = 2048
)

// framed returns the nearest camera that has all of an object on screen, with a margin.
func (v view) framed(yaw, aspect float64) camera.Camera {
	const halfDegree = math.Pi / 360
	narrower := math.Atan(screenShare*math.Tan(camera.DefaultFOV*halfDegree)) / halfDegree
	c := camera.Camera{Yaw: math.Remainder(yaw, 360), Pitch: objectPitch, FOV: narrower}
	c.Fit(v.focus.Min, v.focus.Max, aspect)
	c.FOV = 0
	return c
}

// crossing returns the distances at which a ray enters and leaves an object's box. For a miss, leave is the smaller.
func (v view) crossing(from, dir streaming.Vec3) (enter, leave float64) {
	lo, hi := v.focus.Min.Sub(from), v.focus.Max.Sub(from)
	leave = math.Inf(1)
	for _, t := range [3][2]float64{{lo.X / dir.X, hi.X / dir.X}, {lo.Y / dir.Y, hi.Y / dir.Y}, {lo.Z / dir.Z, hi.Z / dir.Z}} {
		enter, leave = max(enter, min(t[0], t[1])), min(leave, max(t[0], t[1]))
	}
	return enter, leave
}

// bestYaw returns the front, unless another corner shows far more detail: a room's open side, say.
func (v view) bestYaw(w world.World) float64 {
	const handicap = 1.6
	box := streaming.Box{Min: v.grid.ChunkAt(v.focus.Min), Max: v.grid.ChunkAt(v.focus.Max)}
	if x, y, z := box.Size(); x*y*z > maxSurveyChunks {
		return frontYaw
	}
	read := readOnce(context.Background(), w, &box)
	chunkAt := func(c streaming.Coord) (*voxel.Chunk, bool) {
		chunk, _ := read(c)
		return cmp.Or(chunk, air), true
	}
	// detail counts the changes of colour along the rows of a tiny picture.
	detail := func(yaw float64) (changes float64) {
		const side = 48
		c := v.framed(yaw, 1)
		var last color.RGBA
		for i := range side * side {
			x, y := (float64(i%side)+0.5)/side, (float64(i/side)+0.5)/side
			var seen color.RGBA
			dir := c.Ray(2*x-1, 2*y-1, 1)
			enter, leave := v.crossing(c.Pos, dir)
			if h := voxel.Raycast(chunkAt, c.Pos.Add(dir.Scale(enter)), dir, leave-enter, nil); h.Kind == voxel.Blocked {
				seen = w.Color(h.Voxel)
			}
			if seen != last {
				changes++
			}
			last = seen
		}
		return changes
	}
	best, most := float64(frontYaw), handicap*detail(frontYaw)
	for _, yaw := range []float64{-frontYaw, 180 - frontYaw, frontYaw - 180} {
		if d := detail(yaw); d > most {
			best, most = yaw, d
		}
	}
	return best
}
