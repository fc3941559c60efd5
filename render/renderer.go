package render

import (
	"cmp"
	"errors"
	"image"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/render/internal/atlas"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

var errClosed = errors.New("the renderer is closed")

// Renderer keeps the chunks of a streamer or a pyramid in textures and draws them.
type Renderer struct {
	bounds   *streaming.Box
	maxCells int
	options  Options
	light    Light
	area     image.Rectangle // empty until Resize or SetViewport
	drawn    Atmosphere      // that of the last picture
	closed   bool

	store    *store
	levels   levelSink
	scenes   scenes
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
	r := &Renderer{maxCells: cmp.Or(cfg.MaxCells, MaxCells), options: cfg.Options, light: DefaultLight()}
	r.drawn.Light, r.levels.renderer, r.scenes.materials = r.light, r, cfg.Material != nil
	if cfg.Bounds != nil {
		r.bounds = new(*cfg.Bounds)
	}
	_, err := r.scenes.get(variant{caves: cfg.Options.DarkCaves})
	if err != nil {
		return nil, err
	}
	if r.scaler, err = newScaler(); err != nil {
		r.scenes.close()
		return nil, err
	}
	r.store = newStore(cfg, r.maxCells)
	gl.GenVertexArrays(1, &r.vertices)
	return r, nil
}

// Put implements [streaming.Sink]. It makes no GL call: the chunk is kept until
// its slot changes, and is read by the next Draw or Image. A nil chunk is empty.
func (r *Renderer) Put(slot int, c streaming.Coord, chunk *voxel.Chunk) {
	if !r.closed && slot >= 0 {
		r.store.atlas.Put(slot, atlas.Place{Pos: c}, chunk)
	}
}

// Drop implements [streaming.Sink]. It makes no GL call.
func (r *Renderer) Drop(slot int, c streaming.Coord) {
	if !r.closed && slot >= 0 {
		r.store.atlas.Drop(slot, atlas.Place{Pos: c})
	}
}

// Cells returns how many cells of the atlas hold a chunk, and how many it has grown to.
func (r *Renderer) Cells() (used, total int) { return r.store.atlas.Used(), r.store.atlas.Total() }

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

// Light returns the current light.
func (r *Renderer) Light() Light { return r.light }

// SetLight changes the light from the next frame on, or returns an error and keeps it.
// It costs nothing, so it may be called for each frame.
func (r *Renderer) SetLight(l Light) error {
	l, err := l.settled()
	if err == nil {
		r.light = l
	}
	return err
}

// Atmosphere returns the light and the fog of the last picture, so that meshes can be drawn to match.
func (r *Renderer) Atmosphere() Atmosphere { return r.drawn }

// RefreshMaterials has the next frame ask [Config.Color] or [Config.Material] again for
// every material in use. That frame uploads all chunks anew, so this is not for animation.
func (r *Renderer) RefreshMaterials() { r.store.atlas.Refresh() }

// Resize sets the size in pixels at which Draw fills the framebuffer. While it is
// zero, as at first or for a minimised window, Draw fills the current viewport.
func (r *Renderer) Resize(width, height int) { r.area = image.Rectangle{Max: image.Pt(width, height)} }

// SetViewport is Resize for a part of the framebuffer, such as one side of a split screen.
// As in GL, the pixel (0, 0) is at the bottom left. Draw leaves the pixels outside alone.
func (r *Renderer) SetViewport(area image.Rectangle) { r.area = area }

// Draw uploads the chunks that have changed and draws those in grid.Box to the
// current draw framebuffer. On an error it draws nothing, and can be called again.
//
// It leaves the viewport at the picture's place and turns off blending, culling
// and the depth, stencil and scissor tests. It changes the program, the vertex
// array, the pixel-store settings, texture units 0 to 15 and the buffer bindings for transfers.
func (r *Renderer) Draw(cam camera.Camera, grid streaming.GridInfo) error {
	if err := r.levels.checkUnused(); err != nil {
		return err
	}
	return r.drawToScreen(cam, view{grid: grid})
}

// Image draws like Draw, but off the screen and at any size, and returns the
// picture. It keeps the current framebuffer and viewport.
func (r *Renderer) Image(cam camera.Camera, grid streaming.GridInfo, width, height int) (*image.RGBA, error) {
	if err := r.levels.checkUnused(); err != nil {
		return nil, err
	}
	return r.drawToImage(cam, view{grid: grid}, width, height)
}

// Close frees the renderer's graphics memory and lets its chunks go. Its context must
// still be current. Its sinks do nothing afterwards, so the streamer or pyramid may be closed later.
func (r *Renderer) Close() {
	if r.closed {
		return
	}
	r.closed, r.levels = true, levelSink{renderer: r}
	r.store.close()
	r.scaler.close()
	r.scenes.close()
	gl.DeleteVertexArrays(1, &r.vertices)
}
