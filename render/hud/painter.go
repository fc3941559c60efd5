package hud

import (
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/go-gl/gl/v4.1-core/gl"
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

// painter blends panels over the scene.
type painter struct {
	program, vertices uint32
	viewport          image.Rectangle
	panels            []panel
	textures          map[*image.RGBA]uint32
}

func newPainter() (*painter, error) {
	if gl.Init() != nil || gl.GetString(gl.VERSION) == nil {
		return nil, errors.New("no OpenGL 4.1 context is current on this thread; make one current, on a locked thread, before hud.New")
	}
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
		gl.DeleteProgram(p.program)
		return nil, fmt.Errorf("the driver refused the overlay's shader: %s", log[:length])
	}
	gl.GenVertexArrays(1, &p.vertices)
	return p, nil
}

// upload sets the panels to draw, and reports whether they differ from the last.
func (p *painter) upload(viewport image.Rectangle, panels []panel) (changed bool) {
	if viewport == p.viewport && slices.Equal(panels, p.panels) {
		return false
	}
	p.viewport, p.panels = viewport, panels
	p.dropUnusedTextures()
	defer borrowTextureUnit()()
	defer borrowPixelStore()()
	for _, panel := range panels {
		img := panel.image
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

func (p *painter) dropUnusedTextures() {
	for img, texture := range p.textures {
		if !slices.ContainsFunc(p.panels, func(panel panel) bool { return panel.image == img }) {
			gl.DeleteTextures(1, &texture)
			delete(p.textures, img)
		}
	}
}

func (p *painter) draw() {
	if len(p.panels) == 0 {
		return
	}
	defer borrowTextureUnit()()
	defer borrowPipeline(p.viewport)()
	gl.UseProgram(p.program)
	gl.BindVertexArray(p.vertices)
	for _, panel := range p.panels {
		// Panels count rows from the top, and GL from the bottom.
		size := panel.image.Rect.Size()
		corner := image.Pt(p.viewport.Min.X+panel.at.X, p.viewport.Max.Y-panel.at.Y-size.Y)
		gl.Viewport(box(image.Rectangle{corner, corner.Add(size)}))
		gl.BindTexture(gl.TEXTURE_2D, p.textures[panel.image])
		gl.DrawArrays(gl.TRIANGLES, 0, 3)
	}
}

func (p *painter) closed() bool { return p.program == 0 }

func (p *painter) close() {
	p.panels = nil
	p.dropUnusedTextures()
	gl.DeleteProgram(p.program)
	gl.DeleteVertexArrays(1, &p.vertices)
	*p = painter{}
}
