package render

import (
	_ "embed" // for the shader
	"image"

	"github.com/go-gl/gl/v4.1-core/gl"
)

//go:embed shaders/stretch.frag
var stretchSource string

// scaler lets the scene be drawn with more or fewer rays than there are pixels.
// It stretches with a shader because a blit cannot scale into a multisampled window.
type scaler struct {
	canvas    canvas
	program   uint32
	pixelSize int32
}

func newScaler() (*scaler, error) {
	program, err := link(stretchSource)
	if err != nil {
		return nil, err
	}
	return &scaler{program: program, pixelSize: uniform(program, "pixelSize")}, nil
}

// draw has scene fill a viewport of the size rays, and brings that to size in the current framebuffer.
func (s *scaler) draw(size, rays image.Point, scene func()) error {
	if rays == size {
		setViewport(image.Rectangle{Max: size})
		scene()
		return nil
	}
	to := currentTarget()
	if err := s.canvas.bind(rays); err != nil {
		to.restore()
		return err
	}
	setViewport(image.Rectangle{Max: rays})
	scene()
	to.viewport = image.Rectangle{Max: size}
	to.restore()
	bindTexture(0, gl.TEXTURE_2D, s.canvas.texture)
	gl.UseProgram(s.program)
	gl.Uniform2f(s.pixelSize, 1/float32(size.X), 1/float32(size.Y))
	gl.DrawArrays(gl.TRIANGLES, 0, 3)
	return nil
}

func (s *scaler) close() {
	s.canvas.close()
	gl.DeleteProgram(s.program)
}
