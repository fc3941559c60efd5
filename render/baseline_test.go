//go:build !js

package render

import (
	_ "embed" // for the shader
	"image"
	"testing"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/render/internal/atlas"
	"github.com/chunkstream/chunkstream/render/internal/gpu"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

//go:embed testdata/baseline.glsl
var baselineSource string

// baseline is the renderer to beat. It shares the product's shading and
// materials' looks, so that the two differ only in how they store and find voxels.
type baseline struct {
	of      *Renderer
	grid    streaming.GridInfo
	program gpu.Program
	table   array
	dense   uint32
}

func newBaseline(t testing.TB, of *Renderer, all chunks, grid streaming.GridInfo) *baseline {
	t.Helper()
	program, err := linkScene(of.device, variant{}, baselineSource)
	if err != nil {
		t.Fatal(err)
	}
	b := &baseline{of: of, grid: grid, program: program}
	t.Cleanup(func() {
		program.Close()
		b.table.close()
		gl.DeleteTextures(1, &b.dense)
	})
	const side = voxel.ChunkSize
	nx, ny, nz := grid.Box.Size()
	sx, sy, sz := int32(nx+2), int32(ny+2), int32(nz+2)
	gl.GenTextures(1, &b.dense)
	b.bindDense()
	gl.TexParameteri(gl.TEXTURE_3D, gl.TEXTURE_MIN_FILTER, gl.NEAREST)
	gl.TexParameteri(gl.TEXTURE_3D, gl.TEXTURE_MAG_FILTER, gl.NEAREST)
	gl.TexImage3D(gl.TEXTURE_3D, 0, gl.R16UI, sx*side, sy*side, sz*side, 0, gl.RED_INTEGER, gl.UNSIGNED_SHORT, nil)
	flags, voxels := make([]uint32, sx*sy*sz), new([voxel.ChunkVolume]voxel.Voxel)
	for i := range int32(len(flags)) {
		x, y, z, lo := i%sx, i/sx%sy, i/sx/sy, grid.Box.Min
		chunk := all[streaming.Coord{X: lo.X + x - 1, Y: lo.Y + y - 1, Z: lo.Z + z - 1}]
		if chunk == nil {
			chunk = new(voxel.Chunk)
		}
		chunk.CopyTo(voxels)
		if fill, uniform := chunk.Uniform(); !uniform || fill != 0 {
			flags[i] = 1
		}
		gl.TexSubImage3D(gl.TEXTURE_3D, 0, x*side, y*side, z*side, side, side, side, gl.RED_INTEGER, gl.UNSIGNED_SHORT, gl.Ptr(&voxels[0]))
	}
	must(t, b.table.reserve(of.device, len(flags)))
	b.table.words.Put(0, flags)
	return b
}

func (b *baseline) bindDense() {
	gl.ActiveTexture(gl.TEXTURE0 + blocksUnit)
	gl.BindTexture(gl.TEXTURE_3D, b.dense)
}

// draw must follow a Draw of the product, which learns the looks and works out the fog.
func (b *baseline) draw(cam camera.Camera, size image.Point) {
	f := newFrame(cam, b.of.options, size)
	f.air, f.table = b.of.Atmosphere(), new(atlas.Table)
	var whole atlas.Extent
	for axis, lo := range ints(b.grid.Box.Min) {
		hi := ints(b.grid.Box.Max)[axis] + 1
		whole.Lo[axis], whole.Hi[axis] = lo*voxel.ChunkSize, hi*voxel.ChunkSize
		f.table.Corner[axis], f.table.Size[axis] = lo-1, int(hi-lo)+2
	}
	f.enclose(whole, 0)
	b.bindDense()
	inputs := b.of.graphics.textures.inputs()
	inputs[tableUnit], inputs[blocksUnit] = b.table.words, nil
	f.set(b.program)
	fill(b.of.device, b.program, inputs, output{area: image.Rectangle{Max: size}})
}
