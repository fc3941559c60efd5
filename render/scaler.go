package render

import (
	"cmp"
	_ "embed" // for the shader
	"image"

	"github.com/go-gl/gl/v4.1-core/gl"
)

//go:embed shaders/stretch.frag
var stretchSource string

// scaler lets the scene be drawn with more or fewer rays than there are pixels.
// It stretches with a shader because a blit cannot scale into a multisampled window.
type scaler struct {
	canvas  canvas
	stretch *uniforms
}

func newScaler() (*scaler, error) {
	stretch, err := link(stretchSource)
	if err != nil {
		return nil, err
	}
	stretch.integer("depths", 1)
	return &scaler{stretch: stretch}, nil
}

// draw has scene fill a viewport of the size rays, and brings that to area in the
// current framebuffer, with its depth if asked. It leaves the viewport at area.
func (s *scaler) draw(area image.Rectangle, rays image.Point, depth bool, scene func(image.Rectangle)) error {
	if rays == area.Size() {
		scene(area)
		setViewport(area)
		return nil
	}
	to := currentTarget()
	if err := s.canvas.bind(rays, depth); err != nil {
		to.restore()
		return err
	}
	scene(image.Rectangle{Max: rays})
	to.viewport = area
	to.restore()
	// Without depth the picture stands in, since some drivers complain of a sampler with no texture.
	bindTexture(1, gl.TEXTURE_2D, cmp.Or(s.canvas.depths, s.canvas.texture))
	bindTexture(0, gl.TEXTURE_2D, s.canvas.texture)
	gl.UseProgram(s.stretch.program)
	s.stretch.vec2("firstPixel", float32(area.Min.X), float32(area.Min.Y))
	s.stretch.vec2("pixelSize", 1/float32(area.Dx()), 1/float32(area.Dy()))
	gl.DrawArrays(gl.TRIANGLES, 0, 3)
	return nil
}

func (s *scaler) close() {
	s.canvas.close()
	gl.DeleteProgram(s.stretch.program)
}
