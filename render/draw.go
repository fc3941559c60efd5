package render

import (
	"fmt"
	"image"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
)

// imageTile is the side of the tiles in which an Image is drawn, each finished
// before the next. Windows resets a driver that spends two seconds on one batch.
const imageTile = 1024

// output is where a picture goes in the current framebuffer.
type output struct {
	area  image.Rectangle
	depth bool
	tiled bool
}

func (r *Renderer) drawToScreen(cam camera.Camera, v view) error {
	if r.closed {
		return errClosed
	}
	out := output{area: r.area, depth: r.options.Depth.on()}
	if out.area.Empty() {
		out.area = viewport()
	}
	if out.depth && !hasDepthBuffer() {
		return fmt.Errorf("%w: render.Options.Depth is set, and the framebuffer has no depth buffer; ask the window for 24 depth bits", streaming.ErrInvalid)
	}
	return r.draw(cam, v, out)
}

func (r *Renderer) drawToImage(cam camera.Camera, v view, width, height int) (*image.RGBA, error) {
	if r.closed {
		return nil, errClosed
	}
	if width <= 0 || height <= 0 {
		return nil, fmt.Errorf("%w: picture size %dx%d must be positive", streaming.ErrInvalid, width, height)
	}
	defer currentTarget().restore()
	var c canvas
	defer c.close()
	if err := c.bind(image.Pt(width, height), false); err != nil {
		return nil, err
	}
	if err := r.draw(cam, v, output{area: image.Rectangle{Max: c.size}, tiled: true}); err != nil {
		return nil, err
	}
	return c.read(), nil
}

func (r *Renderer) draw(cam camera.Camera, v view, out output) error {
	f, err := r.prepare(cam, v, out.area.Size())
	if err != nil || out.area.Empty() {
		return err
	}
	scene, err := r.scenes.get(variant{levels: v.top > 0, caves: r.options.DarkCaves})
	if err != nil {
		return err
	}
	for _, feature := range [...]uint32{gl.BLEND, gl.CULL_FACE, gl.DEPTH_TEST, gl.STENCIL_TEST, gl.SCISSOR_TEST} {
		gl.Disable(feature)
	}
	if out.depth {
		defer overwriteDepth().restore()
	}
	gl.BindVertexArray(r.vertices)
	return r.scaler.draw(out.area, f.rays, out.depth, func(area image.Rectangle) {
		r.store.textures.bind(scene)
		f.set(scene)
		fill(scene, area, out.tiled)
		r.drawn = f.air
	})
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
	if err := r.store.upload(v.seenFrom(f.eyeChunk), r.options.DarkCaves); err != nil {
		return frame{}, err
	}
	if f.table = &r.store.table; f.table.Near(f.eyeChunk) {
		var margin int64
		if r.scenes.materials {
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

// fill runs a scene's program over an area of the framebuffer.
func fill(scene *uniforms, area image.Rectangle, tiled bool) {
	gl.UseProgram(scene.program)
	scene.vec2("firstPixel", float32(area.Min.X), float32(area.Min.Y))
	if !tiled {
		setViewport(area)
		gl.DrawArrays(gl.TRIANGLES, 0, 3)
		return
	}
	for y := area.Min.Y; y < area.Max.Y; y += imageTile {
		for x := area.Min.X; x < area.Max.X; x += imageTile {
			setViewport(image.Rect(x, y, x+imageTile, y+imageTile).Intersect(area))
			gl.DrawArrays(gl.TRIANGLES, 0, 3)
			gl.Finish()
		}
	}
}
