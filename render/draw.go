package render

import (
	"errors"
	"fmt"
	"image"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/render/internal/gpu"
	"github.com/chunkstream/chunkstream/streaming"
)

// imageTile is the side of the tiles in which an Image is drawn, each finished
// before the next. Windows resets a driver that spends two seconds on one batch.
const imageTile = 1024

// output is where a picture goes.
type output struct {
	target gpu.Canvas // nil for the screen
	area   image.Rectangle
	depth  bool
	tiled  bool
}

// covering returns the pass that runs a program from linkScreen over the output.
func (o output) covering(program gpu.Program) gpu.Pass {
	pass := gpu.Pass{Program: program, Vertices: screenVertices, Target: o.target, Area: o.area}
	if o.depth {
		pass.Depth = gpu.OverwriteDepth
	}
	return pass
}

// inContext does some work on the device. It returns errLost if the context is lost, or is the cause of a failure.
func (r *Renderer) inContext(work func() error) error {
	if r.closed {
		return errClosed
	}
	if !r.graphics.begin(r.device) {
		return errLost
	}
	err := work()
	if err != nil && !r.graphics.begin(r.device) {
		return errLost
	}
	return err
}

func (r *Renderer) drawToScreen(cam camera.Camera, v view) error {
	err := r.inContext(func() error {
		out := output{area: r.area, depth: r.options.Depth.on()}
		if out.area.Empty() {
			out.area = r.device.Viewport()
		}
		if out.depth && !r.device.HasDepth() {
			return fmt.Errorf("%w: render.Options.Depth is set, and the framebuffer has no depth buffer; ask the window for 24 depth bits", streaming.ErrInvalid)
		}
		return r.draw(cam, v, out)
	})
	if errors.Is(err, errLost) {
		return nil // a game goes on, and is seen again once the context is back
	}
	return err
}

func (r *Renderer) drawToImage(cam camera.Camera, v view, width, height int) (img *image.RGBA, err error) {
	err = r.inContext(func() error {
		if width <= 0 || height <= 0 {
			return fmt.Errorf("%w: picture size %dx%d must be positive", streaming.ErrInvalid, width, height)
		}
		out, err := newCanvas(r.device, image.Pt(width, height), false)
		if err != nil {
			return err
		}
		defer out.target.Close()
		out.tiled = true
		if err := r.draw(cam, v, out); err != nil {
			return err
		}
		read := out.target.Read()
		if !r.graphics.begin(r.device) {
			return errLost
		}
		img = read
		return nil
	})
	return img, err
}

func (r *Renderer) scene(v view) (gpu.Program, error) {
	return r.graphics.scenes.get(r.device, variant{levels: v.top > 0, caves: r.options.DarkCaves, materials: r.materials})
}

func (r *Renderer) draw(cam camera.Camera, v view, out output) error {
	f, err := r.prepare(cam, v, out.area.Size())
	if err != nil || out.area.Empty() {
		return err
	}
	scene, err := r.scene(v)
	if err != nil {
		return err
	}
	g, first, depth := &r.graphics, out, out.depth || len(r.boxes) > 0
	direct := f.rays == out.area.Size() && depth == out.depth
	if !direct {
		if first, err = g.scaler.open(r.device, f.rays, depth); err != nil {
			return err
		}
		first.tiled = out.tiled
	}
	f.set(scene)
	fill(r.device, scene, g.textures.inputs(), first)
	g.boxes.draw(r.device, &f, cam, first)
	if !direct {
		g.scaler.stretch(r.device, out)
	}
	r.drawn = f.air
	return nil
}

// prepare brings the textures up to date for a picture, and describes it.
func (r *Renderer) prepare(cam camera.Camera, v view, size image.Point) (frame, error) {
	if err := cam.Validate(); err != nil {
		return frame{}, err
	}
	if err := checkView(v.grid.Box.Size()); err != nil {
		return frame{}, err
	}
	f := newFrame(cam, r.options, size)
	if len(r.boxes) > 0 && !f.options.Depth.on() {
		f.options.Depth = boxDepth
	}
	if err := r.store.update(v.seenFrom(f.eyeChunk), r.options.DarkCaves, r.device.Limits()); err != nil {
		return frame{}, err
	}
	if err := r.graphics.textures.upload(r.device, r.store); err != nil {
		return frame{}, err
	}
	if err := r.graphics.boxes.upload(r.device, r.boxes, cam.Pos); err != nil {
		return frame{}, err
	}
	f.table = &r.store.table
	if f.table.Near(f.eyeChunk) {
		var margin int64
		if r.materials {
			margin = 1 // so that a ray sees the surface through which it leaves a liquid
		}
		f.enclose(f.table.Content, margin)
	}
	f.air.Light = r.light
	if !r.options.NoFog {
		f.air.addFog(v, r.bounds)
	}
	if r.options.DarkCaves {
		f.air.Cover = r.store.roof.Cover(f.eye)
	}
	return f, nil
}

// fill runs a scene's program over an output.
func fill(d gpu.Device, scene gpu.Program, inputs [3]gpu.Texture, out output) {
	area := out.area
	scene.Set("firstPixel", gpu.Vec2(float32(area.Min.X), float32(area.Min.Y)))
	pass := out.covering(scene)
	pass.Inputs, pass.Submit = inputs, out.tiled
	if !out.tiled {
		d.Draw(pass)
		return
	}
	for y := area.Min.Y; y < area.Max.Y; y += imageTile {
		for x := area.Min.X; x < area.Max.X; x += imageTile {
			pass.Area = image.Rect(x, y, x+imageTile, y+imageTile).Intersect(area)
			d.Draw(pass)
		}
	}
}
