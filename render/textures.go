package render

import (
	"fmt"
	"image/color"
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

// layout places cells in a 3D texture: stacks along Y, one behind the other
// along Z. No side passes the 2,048 that GL 4.1 promises. march.glsl has the same sums.
type layout struct {
	side, stack   int // texels along a cell's edge; cells in a stack
	format, pixel uint32
}

var (
	pageLayout   = layout{voxel.ChunkSize, 64, gl.R16UI, gl.UNSIGNED_SHORT}
	blocksLayout = layout{atlas.BlockSide, 128, gl.R32UI, gl.UNSIGNED_INT}
)

// volume is a 3D texture of cells.
type volume struct {
	id    uint32
	cells int
}

// allocate makes a volume of at least n cells and binds it to a unit.
func (l layout) allocate(unit uint32, n int) (volume, error) {
	stacks := (n + l.stack - 1) / l.stack
	v := volume{newTexture(unit, gl.TEXTURE_3D, gl.NEAREST), stacks * l.stack}
	gl.TexImage3D(gl.TEXTURE_3D, 0, int32(l.format), int32(l.side), int32(l.stack*l.side), odd(stacks*l.side), 0, gl.RED_INTEGER, l.pixel, nil)
	if outOfMemory() {
		gl.DeleteTextures(1, &v.id)
		return volume{}, fmt.Errorf("%w: no graphics memory to grow the atlas; use a smaller radius", ErrTooLarge)
	}
	return v, nil
}

// odd rounds up a side of a texture that may change, so that it is never a power
// of two. Mesa's software rasteriser compiles the shader anew, for a third
// of a second, whenever a texture changes its format or that property of a side.
func odd(side int) int32 { return int32(max(side, 3) | 1) }

// put fills one cell of the volume on the active unit.
func (l layout) put(cell int, data unsafe.Pointer) {
	side := int32(l.side)
	gl.TexSubImage3D(gl.TEXTURE_3D, 0, 0, int32(cell%l.stack)*side, int32(cell/l.stack)*side, side, side, side, gl.RED_INTEGER, l.pixel, data)
}

// textures is the atlas in graphics memory.
type textures struct {
	palette   palette
	table     uint32
	tableSize [3]int32
	blocks    volume
	pages     []volume
	noPage    uint32 // stands in for the pages to come, and is shaped like one; see odd
}

func newTextures(colorOf func(voxel.Voxel) color.RGBA) *textures {
	t := &textures{table: newTexture(tableUnit, gl.TEXTURE_3D, gl.NEAREST)}
	t.palette.open(colorOf)
	t.noPage = newTexture(firstPageUnit, gl.TEXTURE_3D, gl.NEAREST)
	gl.TexImage3D(gl.TEXTURE_3D, 0, int32(pageLayout.format), 2, 2, odd(2), 0, gl.RED_INTEGER, pageLayout.pixel, nil)
	return t
}

// reserve grows the textures to hold the materials of n chunks and the blocks of so many.
func (t *textures) reserve(n, blocks int) error {
	for page := len(t.pages); page < len(atlas.PageEnds) && atlas.PageStart(page) < n; page++ {
		v, err := pageLayout.allocate(uint32(firstPageUnit+page), min(atlas.PageEnds[page], n)-atlas.PageStart(page))
		if err != nil {
			return err
		}
		t.pages = append(t.pages, v)
	}
	if blocks += int(atlas.FirstCell); blocks > t.blocks.cells {
		return t.growBlocks(blocks)
	}
	return nil
}

// growBlocks moves the blocks to a larger texture. Unlike the materials they
// cannot be paged, since rays read them at every step; but they are a quarter of the size.
func (t *textures) growBlocks(n int) error {
	grown, err := blocksLayout.allocate(blocksUnit, n)
	if err != nil {
		return err
	}
	old := t.blocks
	t.blocks = grown
	if old.id == 0 {
		var b atlas.Blocks
		for cell, word := range [...]uint32{atlas.EmptyCell: atlas.EmptyWord, atlas.SolidCell: atlas.SolidWord} {
			for i := range b {
				b[i] = word
			}
			blocksLayout.put(cell, unsafe.Pointer(&b))
		}
		return nil
	}
	defer currentTarget().restore()
	var from uint32
	gl.GenFramebuffers(1, &from)
	gl.BindFramebuffer(gl.READ_FRAMEBUFFER, from)
	for z := range int32(old.cells / blocksLayout.stack * atlas.BlockSide) {
		gl.FramebufferTextureLayer(gl.READ_FRAMEBUFFER, gl.COLOR_ATTACHMENT0, old.id, 0, z)
		gl.CopyTexSubImage3D(gl.TEXTURE_3D, 0, 0, 0, z, 0, 0, atlas.BlockSide, int32(blocksLayout.stack*atlas.BlockSide))
	}
	gl.DeleteFramebuffers(1, &from)
	gl.DeleteTextures(1, &old.id)
	return nil
}

func (t *textures) putCell(u atlas.Upload) {
	t.palette.learn(u.Voxels)
	bindTexture(blocksUnit, gl.TEXTURE_3D, t.blocks.id)
	blocksLayout.put(int(u.Cell), unsafe.Pointer(u.Blocks))
	page, index := atlas.PageOf(u.Cell)
	bindTexture(uint32(firstPageUnit+page), gl.TEXTURE_3D, t.pages[page].id)
	pageLayout.put(index, unsafe.Pointer(&u.Voxels[0]))
}

func (t *textures) putTable(table *atlas.Table) {
	for _, word := range table.Words {
		if atlas.Cell(word) == atlas.SolidCell {
			t.palette.add(voxel.Voxel(word >> 16))
		}
	}
	bindTexture(tableUnit, gl.TEXTURE_3D, t.table)
	x, y, z := table.Size[0], table.Size[1], table.Size[2]
	if size := [3]int32{odd(x), odd(y), odd(z)}; size != t.tableSize {
		t.tableSize = size
		gl.TexImage3D(gl.TEXTURE_3D, 0, gl.R32UI, size[0], size[1], size[2], 0, gl.RED_INTEGER, gl.UNSIGNED_INT, nil)
	}
	gl.TexSubImage3D(gl.TEXTURE_3D, 0, 0, 0, 0, int32(x), int32(y), int32(z), gl.RED_INTEGER, gl.UNSIGNED_INT, unsafe.Pointer(&table.Words[0]))
}

func (t *textures) bind() {
	for page := range atlas.PageEnds {
		id := t.noPage
		if page < len(t.pages) {
			id = t.pages[page].id
		}
		bindTexture(uint32(firstPageUnit+page), gl.TEXTURE_3D, id)
	}
	bindTexture(blocksUnit, gl.TEXTURE_3D, t.blocks.id)
	bindTexture(tableUnit, gl.TEXTURE_3D, t.table)
	bindTexture(paletteUnit, gl.TEXTURE_2D, t.palette.id) // last, to leave unit 0 active
}

func (t *textures) close() {
	ids := []uint32{t.palette.id, t.table, t.blocks.id, t.noPage}
	for _, page := range t.pages {
		ids = append(ids, page.id)
	}
	gl.DeleteTextures(int32(len(ids)), &ids[0])
}
