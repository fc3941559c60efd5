package render

import (
	"fmt"
	"image/color"
	"slices"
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
	pages         []uint32
	noPage        uint32 // stands in for the pages to come, and is shaped like one; see odd
}

func newTextures(colorOf func(voxel.Voxel) color.RGBA) *textures {
	resetPixelStore()
	t := &textures{table: wordBuffer{unit: tableUnit}, blocks: wordBuffer{unit: blocksUnit}, noPage: newPage(2, 2, 2)}
	t.palette.open(colorOf)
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

// reserve grows the textures to the size of the atlas.
func (t *textures) reserve(a *atlas.Atlas) error {
	for page := len(t.pages); atlas.PageStart(page) < a.Total(); page++ {
		cells := min(atlas.PageEnds[page], a.Total()) - atlas.PageStart(page)
		id := newPage(cellSide, stackSize*cellSide, (cells+stackSize-1)/stackSize*cellSide)
		if outOfMemory() {
			gl.DeleteTextures(1, &id)
			return errNoMemory
		}
		t.pages = append(t.pages, id)
	}
	// Blocks cannot be paged, since rays read them at every step; but they are a quarter of the size.
	first := t.blocks.words == 0
	if err := t.blocks.reserve((int(atlas.FirstCell) + a.BlockCells()) * cellWords); err != nil {
		return err
	}
	if first {
		t.blocks.put(int(atlas.EmptyCell)*cellWords, slices.Repeat([]uint32{atlas.EmptyWord}, cellWords))
		t.blocks.put(int(atlas.SolidCell)*cellWords, slices.Repeat([]uint32{atlas.SolidWord}, cellWords))
	}
	return nil
}

func (t *textures) putCell(u atlas.Upload) {
	t.palette.learn(u.Voxels)
	t.blocks.put(int(u.Cell)*cellWords, u.Blocks[:])
	page, index := atlas.PageOf(u.Cell)
	bindTexture(uint32(firstPageUnit+page), gl.TEXTURE_3D, t.pages[page])
	gl.TexSubImage3D(gl.TEXTURE_3D, 0, 0, int32(index%stackSize)*cellSide, int32(index/stackSize)*cellSide,
		cellSide, cellSide, cellSide, gl.RED_INTEGER, gl.UNSIGNED_SHORT, unsafe.Pointer(&u.Voxels[0]))
}

func (t *textures) putTable(table *atlas.Table) {
	for _, word := range table.Words {
		if atlas.Cell(word) == atlas.SolidCell {
			t.palette.add(voxel.Voxel(word >> 16))
		}
	}
	t.table.put(0, table.Words)
}

func (t *textures) bind() {
	for page := range atlas.PageEnds {
		id := t.noPage
		if page < len(t.pages) {
			id = t.pages[page]
		}
		bindTexture(uint32(firstPageUnit+page), gl.TEXTURE_3D, id)
	}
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
