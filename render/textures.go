package render

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/chunkstream/chunkstream/render/internal/atlas"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// The texture units of the scene's program. The pages take the rest of GL 4.1's sixteen.
const (
	paletteUnit = iota
	tableUnit
	blocksUnit
	firstPageUnit
)

// A page is a 3D texture of cells in stacks along Y, one behind the other along Z.
// No side passes the 2,048 that GL 4.1 promises. march.glsl has the same sums.
const (
	cellSide  = voxel.ChunkSize
	stackSize = 64
)

const cellWords = len(atlas.Blocks{})

var errNoMemory = fmt.Errorf("%w: no graphics memory to grow the atlas; use a smaller radius", ErrTooLarge)

// textures is the atlas in graphics memory.
type textures struct {
	palette       palette
	table, blocks wordBuffer
	blocksRoom    int // the atlas.Store.Room for which blocks was filled
	pages         []uint32
	pageEnds      atlas.Pages
	noPage        uint32 // stands in for the pages to come, and is shaped like one; see odd
}

func newTextures(materialOf func(voxel.Voxel) voxel.Material) *textures {
	resetPixelStore()
	t := &textures{table: wordBuffer{unit: tableUnit}, blocks: wordBuffer{unit: blocksUnit}, noPage: newPage(2, 2, 2)}
	t.palette.open(materialOf)
	return t
}

func newPage(width, height int32, depth int) uint32 {
	id := newTexture(firstPageUnit, gl.TEXTURE_3D, gl.NEAREST)
	gl.TexImage3D(gl.TEXTURE_3D, 0, gl.R16UI, width, height, odd(depth), 0, gl.RED_INTEGER, gl.UNSIGNED_SHORT, nil)
	return id
}

// odd rounds up a side of a texture that may change, so that it is never a power
// of two. Mesa's software rasteriser compiles the shader anew, for a third
// of a second, whenever a texture changes its format or that property of a side.
func odd(side int) int32 { return int32(max(side, 3) | 1) }

// growPages grows the textures of materials to the size of the atlas.
func (t *textures) growPages(a *atlas.Atlas) error {
	for t.pageEnds.Cells() < a.Total() {
		end := t.pageEnds.Next(a.Total())
		cells := end - t.pageEnds.Cells()
		id := newPage(cellSide, stackSize*cellSide, (cells+stackSize-1)/stackSize*cellSide)
		if outOfMemory() {
			gl.DeleteTextures(1, &id)
			return errNoMemory
		}
		t.pages, t.pageEnds = append(t.pages, id), append(t.pageEnds, end)
	}
	return nil
}

func (t *textures) putCell(cell atlas.Cell, voxels []voxel.Voxel) {
	page, index := t.pageEnds.Find(cell)
	bindTexture(uint32(firstPageUnit+page), gl.TEXTURE_3D, t.pages[page])
	gl.TexSubImage3D(gl.TEXTURE_3D, 0, 0, int32(index%stackSize)*cellSide, int32(index/stackSize)*cellSide,
		cellSide, cellSide, cellSide, gl.RED_INTEGER, gl.UNSIGNED_SHORT, unsafe.Pointer(&voxels[0]))
}

// putBlocks uploads the blocks that have changed, or all of them if the buffer must grow.
// Blocks cannot be paged, since rays read them at every step; but they are a quarter of the size.
func (t *textures) putBlocks(store *atlas.Store) error {
	if err := t.blocks.reserve(store.Room() * cellWords); err != nil {
		return err
	}
	for place, blocks := range store.Changed(store.Room() != t.blocksRoom) {
		t.blocks.put(place*cellWords, blocks[:])
	}
	t.blocksRoom = store.Room()
	return nil
}

// putTable uploads the table and the roof after it.
func (t *textures) putTable(table, roof []uint32) error {
	if n := len(table) + len(roof); n > t.table.words {
		if err := t.table.reserve(n + n/8); err != nil {
			return err
		}
	}
	t.table.put(0, table)
	if len(roof) > 0 {
		t.table.put(len(table), roof)
	}
	return nil
}

// bind gives the textures to a scene's program.
func (t *textures) bind(scene *uniforms) {
	var ends [atlas.MaxPages]int32
	for page := range ends {
		id := t.noPage
		if ends[page] = math.MaxInt32; page < len(t.pages) {
			id, ends[page] = t.pages[page], int32(t.pageEnds[page])
		}
		bindTexture(uint32(firstPageUnit+page), gl.TEXTURE_3D, id)
	}
	gl.ProgramUniform1iv(scene.program, scene.place("pageEnds"), int32(len(ends)), &ends[0])
	t.blocks.bind()
	t.table.bind()
	bindTexture(paletteUnit, gl.TEXTURE_2D, t.palette.id) // last, to leave unit 0 active
}

func (t *textures) close() {
	t.table.close()
	t.blocks.close()
	ids := append([]uint32{t.palette.id, t.noPage}, t.pages...)
	gl.DeleteTextures(int32(len(ids)), &ids[0])
}
