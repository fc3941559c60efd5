package render

import (
	"cmp"
	"errors"
	"image"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/render/internal/atlas"
	"github.com/chunkstream/chunkstream/render/internal/gpu"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

var (
	errClosed = errors.New("the renderer is closed")
	errLost   = errors.New("the graphics context is lost; try again once the browser has restored it")
)

// Renderer keeps the chunks of a streamer or a pyramid in textures and draws them.
type Renderer struct {
	bounds    *streaming.Box
	materials bool // the config has Material
	options   Options
	light     Light
	boxes     []Box
	area      image.Rectangle // empty until Resize or SetViewport
	drawn     Atmosphere      // that of the last picture
	closed    bool

	store    *store
	levels   levelSink
	device   gpu.Device
	graphics graphics
}

var _ streaming.Sink[*voxel.Chunk] = (*Renderer)(nil)

func newOn(open func() (gpu.Device, error), cfg Config) (*Renderer, error) {
	if err := cfg.check(); err != nil {
		return nil, err
	}
	device, err := open()
	if err != nil {
		return nil, err
	}
	r := &Renderer{
		materials: cfg.Material != nil, options: cfg.Options, light: DefaultLight(),
		store: newStore(cfg, cmp.Or(cfg.MaxCells, MaxCells)), device: device,
	}
	r.drawn.Light, r.levels.renderer = r.light, r
	if cfg.Bounds != nil {
		r.bounds = new(*cfg.Bounds)
	}
	// A driver that refuses the shaders does so now.
	err = r.inContext(func() error {
		_, err := r.scene(view{})
		return err
	})
	if err != nil && !errors.Is(err, errLost) {
		r.Close()
		return nil, err
	}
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
// It leaves the viewport at the picture's place, and resets whatever would change its pixels: blending,
// culling, the depth, stencil and scissor tests, the colour mask, the polygon mode and the like. It changes
// the program, the vertex array, the pixel-store settings, texture units 0 to 2 and the buffer bindings for transfers.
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
	r.closed, r.levels, r.boxes = true, levelSink{renderer: r}, nil
	r.store = newStore(Config{}, 0)
	r.graphics.begin(r.device) // what a lost context took with it is not freed twice
	r.graphics.close()
	r.device.Close()
}
