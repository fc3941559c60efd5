package render

import (
	_ "embed" // for the shader
	"image"
	"testing"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/render/internal/atlas"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

//go:embed testdata/baseline.glsl
var baselineSource string

// baseline is the renderer to beat. It shares the product's shading and
// palette, so that the two differ only in how they store and find voxels.
type baseline struct {
	of      *Renderer
	grid    streaming.GridInfo
	program *uniforms
	table   wordBuffer
	dense   uint32
}

func newBaseline(t testing.TB, of *Renderer, all chunks, grid streaming.GridInfo) *baseline {
	t.Helper()
	program, err := of.scenes.link(variant{}, baselineSource)
	if err != nil {
		t.Fatal(err)
	}
	b := &baseline{of: of, grid: grid, program: program, table: wordBuffer{unit: tableUnit}}
	t.Cleanup(func() {
		gl.DeleteProgram(program.program)
		b.table.close()
		gl.DeleteTextures(1, &b.dense)
	})
	const side = voxel.ChunkSize
	nx, ny, nz := grid.Box.Size()
	sx, sy, sz := int32(nx+2), int32(ny+2), int32(nz+2)
	b.dense = newTexture(blocksUnit, gl.TEXTURE_3D, gl.NEAREST)
	gl.TexImage3D(gl.TEXTURE_3D, 0, gl.R16UI, sx*side, sy*side, sz*side, 0, gl.RED_INTEGER, gl.UNSIGNED_SHORT, nil)
	flags, filled := make([]uint32, sx*sy*sz), make([]voxel.Voxel, voxel.ChunkVolume)
	for i := range int32(len(flags)) {
		x, y, z, lo := i%sx, i/sx%sy, i/sx/sy, grid.Box.Min
		chunk := all[streaming.Coord{X: lo.X + x - 1, Y: lo.Y + y - 1, Z: lo.Z + z - 1}]
		if chunk == nil {
			chunk = new(voxel.Chunk)
		}
		voxels := chunk.Voxels()
		fill, uniform := chunk.Uniform()
		if uniform {
			voxels = filled
			for j := range filled {
				filled[j] = fill
			}
		}
		if !uniform || fill != 0 {
			flags[i] = 1
		}
		gl.TexSubImage3D(gl.TEXTURE_3D, 0, x*side, y*side, z*side, side, side, side, gl.RED_INTEGER, gl.UNSIGNED_SHORT, gl.Ptr(&voxels[0]))
	}
	must(t, b.table.reserve(len(flags)))
	b.table.put(0, flags)
	return b
}

// draw must follow a Draw of the product, which fills the palette and works out the fog.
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
	bindTexture(blocksUnit, gl.TEXTURE_3D, b.dense)
	b.table.bind()
	bindTexture(paletteUnit, gl.TEXTURE_2D, b.of.store.textures.palette.id)
	f.set(b.program)
	fill(b.program, image.Rectangle{Max: size}, false)
}
