package render

import (
	_ "embed" // for the shader
	"errors"
	"fmt"
	"image"

	"github.com/chunkstream/chunkstream/render/internal/gpu"
)

//go:embed shaders/stretch.frag
var stretchSource string

// scaler lets a picture be drawn off the screen, with more or fewer rays than there are pixels.
// It stretches with a shader because a blit cannot scale into a multisampled window.
type scaler struct {
	program gpu.Program
	canvas  output // without a target until the first use
}

// open returns where to draw so many rays.
func (s *scaler) open(d gpu.Device, rays image.Point, depth bool) (_ output, err error) {
	if s.program == nil {
		if s.program, err = linkScreen(d, stretchSource); err != nil {
			return output{}, err
		}
		s.program.Set("depths", gpu.Int(1))
	}
	if s.canvas.area.Max != rays || s.canvas.depth != depth {
		s.closeCanvas()
		s.canvas, err = newCanvas(d, rays, depth)
	}
	return s.canvas, err
}

// stretch brings what was drawn to an output, with its depth if that has any.
func (s *scaler) stretch(d gpu.Device, to output) {
	s.program.Set("firstPixel", gpu.Vec2(float32(to.area.Min.X), float32(to.area.Min.Y)))
	s.program.Set("pixelSize", gpu.Vec2(1/float32(to.area.Dx()), 1/float32(to.area.Dy())))
	pass := to.covering(s.program)
	pass.Inputs[0], pass.Inputs[1] = s.canvas.target.Textures()
	d.Draw(pass)
}

func (s *scaler) closeCanvas() {
	if s.canvas.target != nil {
		s.canvas.target.Close()
	}
}

func (s *scaler) close() {
	s.closeCanvas()
	if s.program != nil {
		s.program.Close()
	}
}

// newCanvas returns an output off the screen, whose target the caller must close.
func newCanvas(d gpu.Device, size image.Point, depth bool) (output, error) {
	if most := d.Limits().CanvasSide; size.X > most || size.Y > most {
		return output{}, fmt.Errorf("%w: a picture of %dx%d passes the device's %d a side; use a smaller size or scale", ErrTooLarge, size.X, size.Y, most)
	}
	target, err := d.NewCanvas(size, depth)
	if errors.Is(err, gpu.ErrNoMemory) {
		err = fmt.Errorf("%w: no graphics memory for a picture of %dx%d; use a smaller size or scale", ErrTooLarge, size.X, size.Y)
	}
	if err != nil {
		return output{}, err
	}
	return output{target: target, area: image.Rectangle{Max: size}, depth: depth}, nil
}
