package app

import (
	"fmt"
	"image"
	"slices"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/chunkstream/chunkstream/cmd/demo/internal/hud"
)

// The viewport is set to the panel, and one triangle covers it.
const (
	panelVertexShader = `#version 410 core
out vec2 uv;
void main() {
	vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0;
	uv = vec2(corner.x, 1.0 - corner.y);
	gl_Position = vec4(corner * 2.0 - 1.0, 0.0, 1.0);
}`
	panelFragmentShader = `#version 410 core
uniform sampler2D panel;
in vec2 uv;
out vec4 color;
void main() { color = texture(panel, uv); }`
)

// painter blends panels over the scene. Its GL objects go with the context.
type painter struct {
	program, vertices uint32
	panels            []hud.Panel
	textures          map[*image.RGBA]uint32
}

func newPainter() (*painter, error) {
	p := &painter{program: gl.CreateProgram(), textures: map[*image.RGBA]uint32{}}
	for kind, source := range map[uint32]string{gl.VERTEX_SHADER: panelVertexShader, gl.FRAGMENT_SHADER: panelFragmentShader} {
		shader := gl.CreateShader(kind)
		text, free := gl.Strs(source + "\x00")
		gl.ShaderSource(shader, 1, text, nil)
		free()
		gl.CompileShader(shader)
		gl.AttachShader(p.program, shader)
		gl.DeleteShader(shader)
	}
	gl.LinkProgram(p.program)
	var linked, length int32
	if gl.GetProgramiv(p.program, gl.LINK_STATUS, &linked); linked == gl.FALSE {
		log := make([]byte, 1024)
		gl.GetProgramInfoLog(p.program, int32(len(log)), &length, &log[0])
		return nil, fmt.Errorf("the driver refused the overlay's shader: %s", log[:length])
	}
	gl.GenVertexArrays(1, &p.vertices)
	return p, nil
}

// upload sets the panels to draw, and reports whether they differ from the last.
// Call it before the scene is drawn: an upload waits for any draw in flight.
func (p *painter) upload(panels []hud.Panel) (changed bool) {
	if slices.Equal(panels, p.panels) {
		return false
	}
	p.panels = panels
	for img, texture := range p.textures {
		if !slices.ContainsFunc(panels, func(panel hud.Panel) bool { return panel.Image == img }) {
			gl.DeleteTextures(1, &texture)
			delete(p.textures, img)
		}
	}
	gl.ActiveTexture(gl.TEXTURE0)
	gl.PixelStorei(gl.UNPACK_ROW_LENGTH, 0)
	gl.PixelStorei(gl.UNPACK_ALIGNMENT, 4)
	for _, panel := range panels {
		img := panel.Image
		if p.textures[img] != 0 {
			continue
		}
		var texture uint32
		gl.GenTextures(1, &texture)
		gl.BindTexture(gl.TEXTURE_2D, texture)
		gl.TexParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST)
		gl.TexParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, gl.NEAREST)
		gl.TexImage2D(gl.TEXTURE_2D, 0, gl.RGBA8, int32(img.Rect.Dx()), int32(img.Rect.Dy()), 0, gl.RGBA, gl.UNSIGNED_BYTE, gl.Ptr(img.Pix))
		p.textures[img] = texture
	}
	return true
}

func (p *painter) draw(screen image.Point) {
	gl.UseProgram(p.program)
	gl.BindVertexArray(p.vertices)
	gl.ActiveTexture(gl.TEXTURE0)
	gl.Enable(gl.BLEND)
	gl.BlendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA)
	for _, panel := range p.panels {
		size := panel.Image.Rect.Size()
		gl.Viewport(int32(panel.At.X), int32(screen.Y-panel.At.Y-size.Y), int32(size.X), int32(size.Y))
		gl.BindTexture(gl.TEXTURE_2D, p.textures[panel.Image])
		gl.DrawArrays(gl.TRIANGLES, 0, 3)
	}
	gl.Disable(gl.BLEND)
	gl.Viewport(0, 0, int32(screen.X), int32(screen.Y))
}
