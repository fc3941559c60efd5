package render

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"math"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/render/internal/atlas"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// Limits on the box of a view, in chunks. The side keeps every ray below the
// 65,535 loop steps after which Mesa's software rasteriser gives up.
const (
	maxViewSide   = 513
	maxViewChunks = 1 << 22
)

// maxAdvanceCells bounds the memory that is taken on a guess.
const maxAdvanceCells = 1920

var errClosed = errors.New("the renderer is closed")

// Renderer keeps a streamer's chunks in textures and draws them.
type Renderer struct {
	bounds   *streaming.Box
	maxCells int
	options  Options
	size     image.Point // zero until Resize
	closed   bool

	atlas    *atlas.Atlas
	table    atlas.Table
	textures *textures
	scene    *sceneProgram
	scaler   *scaler
	vertices uint32 // an empty vertex array: the core profile draws nothing without one
}

var _ streaming.Sink[*voxel.Chunk] = (*Renderer)(nil)

// New makes a renderer in the current context, which must be OpenGL 4.1 or later.
func New(cfg Config) (*Renderer, error) {
	if err := cfg.check(); err != nil {
		return nil, err
	}
	if err := checkContext(); err != nil {
		return nil, err
	}
	r := &Renderer{maxCells: cmp.Or(cfg.MaxCells, MaxCells), options: cfg.Options}
	if cfg.Bounds != nil {
		r.bounds = new(*cfg.Bounds)
	}
	var err error
	if r.scene, err = newSceneProgram(marcherSource()); err != nil {
		return nil, err
	}
	if r.scaler, err = newScaler(); err != nil {
		gl.DeleteProgram(r.scene.id)
		return nil, err
	}
	r.atlas, r.textures = atlas.New(r.maxCells), newTextures(cfg.Color)
	gl.GenVertexArrays(1, &r.vertices)
	return r, nil
}

// Put implements [streaming.Sink]. It makes no GL call: the chunk is kept until
// its slot changes, and is read by the next Draw or Image. A nil chunk is empty.
func (r *Renderer) Put(slot int, c streaming.Coord, chunk *voxel.Chunk) {
	if !r.closed && slot >= 0 {
		r.atlas.Put(slot, c, chunk)
	}
}

// Drop implements [streaming.Sink]. It makes no GL call.
func (r *Renderer) Drop(slot int, c streaming.Coord) {
	if !r.closed && slot >= 0 {
		r.atlas.Drop(slot, c)
	}
}

// Cells returns how many cells of the atlas hold a chunk, and how many it has grown to.
func (r *Renderer) Cells() (used, total int) { return r.atlas.Used(), r.atlas.Total() }

// Options returns the current settings.
func (r *Renderer) Options() Options { return r.options }

// SetOptions changes the settings from the next frame on, or returns an error and keeps them.
func (r *Renderer) SetOptions(o Options) error {
	if err := o.check(); err != nil {
		return err
	}
	r.options = o
	return nil
}

// CheckRadius tells in advance whether a viewer with this Radius and Cap is too
// large to draw. An endless world is taken to have two mixed chunks in each column.
// Denser content can still fill the atlas; Draw then says so.
func (r *Renderer) CheckRadius(radius int, limit streaming.Coord) error {
	var world [3]int
	if r.bounds != nil {
		world[0], world[1], world[2] = r.bounds.Size()
	}
	var side [3]int
	for axis, most := range [3]int32{limit.X, limit.Y, limit.Z} {
		reach := min(max(radius, 0), math.MaxInt32/2-1)
		if most != 0 {
			reach = min(reach, max(int(most), 0))
		}
		side[axis] = min(2*reach+1, cmp.Or(world[axis], math.MaxInt))
	}
	if err := checkView(side[0], side[1], side[2]); err != nil {
		return err
	}
	if cells := side[0] * side[2] * min(side[1], 2); r.bounds == nil && cells > r.maxCells {
		return fmt.Errorf("%w: radius %d needs about %d atlas cells and the cap is %d; use a radius of at most %d",
			ErrTooLarge, radius, cells, r.maxCells, int(math.Sqrt(float64(r.maxCells)/2)-1)/2)
	}
	return nil
}

func checkView(x, y, z int) error {
	if max(x, y, z) > maxViewSide || x*y*z > maxViewChunks {
		return fmt.Errorf("%w: a view of %d×%d×%d chunks passes the limit of %d a side and %d in all; use a smaller radius",
			ErrTooLarge, x, y, z, maxViewSide, maxViewChunks)
	}
	return nil
}

// Resize sets the size in pixels at which Draw fills the framebuffer. While it is
// zero, as at first or for a minimised window, Draw takes the size of the current viewport.
func (r *Renderer) Resize(width, height int) { r.size = image.Pt(width, height) }

// Draw uploads the chunks that have changed and draws those in grid.Box to the
// current draw framebuffer. On an error it draws nothing, and can be called again.
//
// It leaves the viewport at the picture's size and turns off blending, culling
// and the depth, stencil and scissor tests. It changes the program, the vertex
// array, the pixel-store settings, texture units 0 to 15 and the buffer bindings for transfers.
func (r *Renderer) Draw(cam camera.Camera, grid streaming.GridInfo) error {
	if r.closed {
		return errClosed
	}
	size := r.size
	if size.X <= 0 || size.Y <= 0 {
		size = viewport().Size()
	}
	return r.draw(cam, grid, size)
}

// Image draws like Draw, but off the screen and at any size, and returns the
// picture. It keeps the current framebuffer and viewport.
func (r *Renderer) Image(cam camera.Camera, grid streaming.GridInfo, width, height int) (*image.RGBA, error) {
	if r.closed {
		return nil, errClosed
	}
	if width <= 0 || height <= 0 {
		return nil, fmt.Errorf("%w: picture size %dx%d must be positive", streaming.ErrInvalid, width, height)
	}
	defer currentTarget().restore()
	var c canvas
	defer c.close()
	if err := c.bind(image.Pt(width, height)); err != nil {
		return nil, err
	}
	if err := r.draw(cam, grid, c.size); err != nil {
		return nil, err
	}
	return c.read(), nil
}

func (r *Renderer) draw(cam camera.Camera, grid streaming.GridInfo, size image.Point) error {
	if err := cam.Validate(); err != nil {
		return err
	}
	if err := r.upload(grid.Box); err != nil {
		return err
	}
	if size.X <= 0 || size.Y <= 0 {
		return nil
	}
	for _, feature := range [...]uint32{gl.BLEND, gl.CULL_FACE, gl.DEPTH_TEST, gl.STENCIL_TEST, gl.SCISSOR_TEST} {
		gl.Disable(feature)
	}
	gl.BindVertexArray(r.vertices)
	f := newFrame(cam, grid, r.bounds, r.options, size)
	f.place(r.table.Occupied, r.table.Top)
	return r.scaler.draw(size, f.rays, func() {
		r.textures.bind()
		r.scene.draw(&f)
	})
}

func (r *Renderer) upload(view streaming.Box) error {
	if err := checkView(view.Size()); err != nil {
		return err
	}
	if needed, ok := r.atlas.Fit(view); !ok {
		return fmt.Errorf("%w: the view needs %d atlas cells or more and the cap is %d; use a smaller radius", ErrTooLarge, needed, r.maxCells)
	}
	x, y, z := view.Size()
	if r.bounds == nil {
		// Most of what a landscape will need is taken with the first frame, which is slow anyway.
		r.atlas.Expect(min(x*z*min(y, 3)/2, maxAdvanceCells))
	}
	resetPixelStore()
	if err := r.textures.reserve(r.atlas); err != nil {
		return err
	}
	if err := r.textures.table.reserve((x + 2) * (y + 2) * (z + 2)); err != nil {
		return err
	}
	for u := range r.atlas.Uploads() {
		r.textures.putCell(u)
	}
	if r.table.Update(r.atlas, view) {
		r.textures.putTable(&r.table)
	}
	return nil
}

// Close frees the renderer's graphics memory and lets its chunks go. Its context must
// still be current. Put and Drop do nothing afterwards, so the streamer may be closed later.
func (r *Renderer) Close() {
	if r.closed {
		return
	}
	r.closed, r.atlas, r.table = true, atlas.New(0), atlas.Table{}
	r.textures.close()
	r.scaler.close()
	gl.DeleteProgram(r.scene.id)
	gl.DeleteVertexArrays(1, &r.vertices)
}
