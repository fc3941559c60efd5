package render

import (
	"cmp"
	"image"
	"math"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/render/internal/atlas"
	"github.com/chunkstream/chunkstream/render/internal/gpu"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// levelTint is how much of a colour tells its level, with [Options.TintLevels].
const levelTint = 0.4

// view is the part of the world to draw: the viewer's grid at the coarsest level, which is top.
type view struct {
	grid streaming.GridInfo
	top  uint8
}

// seenFrom returns the view as the atlas takes it.
func (v view) seenFrom(eyeChunk [3]int64) atlas.View {
	// A level is shown up to two chunks past its radius, since parents are split whole.
	const margin = 2
	reach := int(max(v.grid.Reach.X, v.grid.Reach.Y, v.grid.Reach.Z))
	return atlas.View{Top: v.top, Box: v.grid.Box, Ball: v.ball(), Eye: eyeChunk, Reach: min(reach, maxViewSide) + margin}
}

// ball returns the shape of a round view, and the zero Ball for a box.
func (v view) ball() atlas.Ball {
	if !v.grid.Round {
		return atlas.Ball{}
	}
	return atlas.Ball{Center: v.grid.Center, Radius: max(v.grid.Reach.X, v.grid.Reach.Y, v.grid.Reach.Z)}
}

// frame is what the shader knows of one picture. Positions count from the corner of the eye's chunk.
type frame struct {
	rays       image.Point
	aspect     float64
	eyeChunk   [3]int64
	eye        [3]float32
	forward    [3]float32
	pixelToRay [3][3]float32
	options    Options
	air        Atmosphere

	boxMin, boxMax [3]float32
	table          *atlas.Table
}

func newFrame(cam camera.Camera, o Options, size image.Point) frame {
	scaled := func(n int) int { return max(1, int(math.Round(float64(n)*cmp.Or(o.Scale, 1)))) }
	f := frame{rays: image.Pt(scaled(size.X), scaled(size.Y)), aspect: float64(size.X) / float64(size.Y), options: o}
	for axis, p := range [3]float64{cam.Pos.X, cam.Pos.Y, cam.Pos.Z} {
		const remote = 1 << 52 // out of sight of every chunk, and safe in an int64
		chunk := math.Floor(p / voxel.ChunkSize)
		f.eyeChunk[axis] = int64(min(max(chunk, -remote), remote))
		f.eye[axis] = float32(p - chunk*voxel.ChunkSize)
	}

	view := cam.View(f.aspect)
	halfHeight := math.Tan(view.FOV * math.Pi / 360)
	right, up := cam.Right().Scale(halfHeight*view.Aspect), view.Up.Scale(halfHeight)
	f.forward = floats(view.Forward)
	f.pixelToRay = [3][3]float32{
		floats(right.Scale(2 / float64(f.rays.X))),
		floats(up.Scale(2 / float64(f.rays.Y))),
		floats(view.Forward.Sub(right).Sub(up)),
	}
	return f
}

// enclose has rays start and end at the box around the content, widened by a margin of voxels.
// Until it is called the box is a point, in which no ray spends any time.
func (f *frame) enclose(content atlas.Extent, margin int64) {
	for axis, chunk := range f.eyeChunk {
		f.boxMin[axis] = float32(content.Lo[axis] - margin - chunk*voxel.ChunkSize)
		f.boxMax[axis] = float32(content.Hi[axis] + margin - chunk*voxel.ChunkSize)
	}
}

// set gives the frame to a program. Each variant of the shader ignores the uniforms that it lacks.
func (f *frame) set(p gpu.Program) {
	f.air.set(p)
	p.Set("eye", gpu.Vec3(f.eye))
	p.Set("forward", gpu.Vec3(f.forward))
	p.Set("boxMin", gpu.Vec3(f.boxMin))
	p.Set("boxMax", gpu.Vec3(f.boxMax))
	p.Set("pixelToRay", gpu.Mat3(f.pixelToRay))
	p.Set("shadows", gpu.Bool(!f.options.NoShadows))
	var tint float32
	if f.options.TintLevels {
		tint = levelTint
	}
	p.Set("tint", gpu.Float(tint))
	if d := f.options.Depth; d.on() {
		top := 1 / (1 - d.Near/d.Far)
		p.Set("depthCurve", gpu.Vec2(float32(top), float32(top*d.Near)))
	}

	t := f.table
	var origin, eyeChunk [3]int
	for axis, chunk := range f.eyeChunk {
		origin[axis], eyeChunk[axis] = int(chunk-t.Corner[axis]), int(chunk&(atlas.NestAlignment-1))
	}
	p.Set("tableSize", gpu.IVec3(t.Size))
	p.Set("tableOrigin", gpu.IVec3(origin))
	p.Set("eyeChunk", gpu.IVec3(eyeChunk))
	p.Set("planeSize", gpu.Int(t.Plane))
	p.Set("roofStart", gpu.Int(len(t.Words)))
	p.Set("gridMiddle", gpu.Int(t.Size[0]*t.Size[1]*t.Size[2]/2))
	p.Set("perReach", gpu.Float(1/float32(t.Size[0]/2)))
}

func floats(v streaming.Vec3) [3]float32 { return [3]float32{float32(v.X), float32(v.Y), float32(v.Z)} }

func ints(c streaming.Coord) [3]int64 { return [3]int64{int64(c.X), int64(c.Y), int64(c.Z)} }
