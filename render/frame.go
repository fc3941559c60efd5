package render

import (
	"cmp"
	"image"
	"math"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// sun is the direction to the sun: behind the right shoulder of a camera with yaw 0.
var sun = streaming.Vec3{X: 0.58, Y: 0.74, Z: 0.31}.Unit()

// maxEyeChunks is how far from the eye chunks are drawn. Beyond it float32 cannot tell voxels apart.
const maxEyeChunks = 1 << 16

// frame is what the shader knows of one picture. Positions count from the corner of the eye's chunk.
type frame struct {
	rays                image.Point
	eyeChunk            [3]float64
	eye                 [3]float32
	pixelToRay          [3][3]float32
	fogAhead, fogBehind [3]float32
	shadows             bool

	boxMin, boxMax         [3]float32
	tableOrigin, tableSize [3]int32
}

func newFrame(cam camera.Camera, grid streaming.GridInfo, bounds *streaming.Box, o Options, size image.Point) frame {
	scaled := func(n int) int { return max(1, int(math.Round(float64(n)*cmp.Or(o.Scale, 1)))) }
	f := frame{rays: image.Pt(scaled(size.X), scaled(size.Y)), shadows: !o.NoShadows}
	for axis, p := range [3]float64{cam.Pos.X, cam.Pos.Y, cam.Pos.Z} {
		f.eyeChunk[axis] = math.Floor(p / voxel.ChunkSize)
		f.eye[axis] = float32(p - f.eyeChunk[axis]*voxel.ChunkSize)
	}

	view := cam.View(float64(size.X) / float64(size.Y))
	halfHeight := math.Tan(view.FOV * math.Pi / 360)
	right, up := cam.Right().Scale(halfHeight*view.Aspect), view.Up.Scale(halfHeight)
	f.pixelToRay = [3][3]float32{
		floats(right.Scale(2 / float64(f.rays.X))),
		floats(up.Scale(2 / float64(f.rays.Y))),
		floats(view.Forward.Sub(right).Sub(up)),
	}
	if !o.NoFog {
		f.fogAhead, f.fogBehind = fogRates(grid, bounds)
	}
	return f
}

// fogRates returns, towards + and - on each axis, one over the distance at which
// fog is complete. That is the least distance from the viewer to the edge of its
// box, so the edge never shows as the box steps along. A side with nothing beyond it gets no fog.
func fogRates(grid streaming.GridInfo, bounds *streaming.Box) (ahead, behind [3]float32) {
	center, reach := ints(grid.Center), ints(grid.Reach)
	lo, hi := ints(grid.Box.Min), ints(grid.Box.Max)
	for axis := range 3 {
		if reach[axis] <= 0 {
			continue
		}
		rate := 1 / float32(reach[axis]*voxel.ChunkSize)
		if hi[axis] >= center[axis]+reach[axis] && (bounds == nil || hi[axis] < ints(bounds.Max)[axis]) {
			ahead[axis] = rate
		}
		if lo[axis] <= center[axis]-reach[axis] && (bounds == nil || lo[axis] > ints(bounds.Min)[axis]) {
			behind[axis] = rate
		}
	}
	return ahead, behind
}

// place tells the frame which chunks the table holds inside its rim, and the height of their content.
func (f *frame) place(box streaming.Box, top int) {
	lo, hi := ints(box.Min), ints(box.Max)
	for axis := range 3 {
		offset := float64(lo[axis]) - f.eyeChunk[axis]
		if box.Empty() || math.Abs(offset) > maxEyeChunks {
			f.boxMin, f.boxMax = [3]float32{}, [3]float32{} // no ray spends any time in a point
			return
		}
		f.tableOrigin[axis], f.tableSize[axis] = 1-int32(offset), int32(hi[axis]-lo[axis])+3
		f.boxMin[axis] = float32(offset * voxel.ChunkSize)
		f.boxMax[axis] = f.boxMin[axis] + float32((hi[axis]-lo[axis]+1)*voxel.ChunkSize)
	}
	f.boxMax[1] = f.boxMin[1] + float32(top)
}

func floats(v streaming.Vec3) [3]float32 { return [3]float32{float32(v.X), float32(v.Y), float32(v.Z)} }

func ints(c streaming.Coord) [3]int64 { return [3]int64{int64(c.X), int64(c.Y), int64(c.Z)} }
