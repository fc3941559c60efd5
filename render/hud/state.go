package hud

import (
	"image"

	"github.com/go-gl/gl/v4.1-core/gl"
)

// The HUD draws in a program whose GL state it does not know. Each borrow
// function here sets what the HUD relies on, and returns a function that puts back what was there.

func integer(name uint32) (v int32) {
	gl.GetIntegerv(name, &v)
	return v
}

func named(name uint32) uint32 { return uint32(integer(name)) }

func rectangle(name uint32) image.Rectangle {
	var v [4]int32
	gl.GetIntegerv(name, &v[0])
	return image.Rect(int(v[0]), int(v[1]), int(v[0]+v[2]), int(v[1]+v[3]))
}

func currentViewport() image.Rectangle { return rectangle(gl.VIEWPORT) }

func box(r image.Rectangle) (x, y, width, height int32) {
	return int32(r.Min.X), int32(r.Min.Y), int32(r.Dx()), int32(r.Dy())
}

// borrowTextureUnit makes unit 0 active, with no sampler.
func borrowTextureUnit() (restore func()) {
	active := named(gl.ACTIVE_TEXTURE)
	gl.ActiveTexture(gl.TEXTURE0)
	texture, sampler := named(gl.TEXTURE_BINDING_2D), named(gl.SAMPLER_BINDING)
	gl.BindSampler(0, 0)
	return func() {
		gl.BindTexture(gl.TEXTURE_2D, texture)
		gl.BindSampler(0, sampler)
		gl.ActiveTexture(active)
	}
}

// borrowPixelStore makes GL read an image from Go's memory, row after row.
func borrowPixelStore() (restore func()) {
	settings := map[uint32]int32{gl.UNPACK_ALIGNMENT: 4, gl.UNPACK_ROW_LENGTH: 0, gl.UNPACK_SKIP_PIXELS: 0, gl.UNPACK_SKIP_ROWS: 0}
	swap := func() {
		for name, value := range settings {
			settings[name] = integer(name)
			gl.PixelStorei(name, value)
		}
	}
	buffer := named(gl.PIXEL_UNPACK_BUFFER_BINDING)
	gl.BindBuffer(gl.PIXEL_UNPACK_BUFFER, 0)
	swap()
	return func() {
		swap()
		gl.BindBuffer(gl.PIXEL_UNPACK_BUFFER, buffer)
	}
}

// borrowPipeline blends filled triangles of premultiplied colour within clip. It
// also restores the program, the vertex array and the viewport.
func borrowPipeline(clip image.Rectangle) (restore func()) {
	features := map[uint32]bool{
		gl.BLEND: true, gl.SCISSOR_TEST: true, gl.CULL_FACE: false, gl.DEPTH_TEST: false, gl.STENCIL_TEST: false, gl.FRAMEBUFFER_SRGB: false,
		gl.RASTERIZER_DISCARD: false, gl.COLOR_LOGIC_OP: false,
	}
	swap := func() {
		for feature, on := range features {
			if features[feature] = gl.IsEnabled(feature); on {
				gl.Enable(feature)
			} else {
				gl.Disable(feature)
			}
		}
	}
	program, vertices := named(gl.CURRENT_PROGRAM), named(gl.VERTEX_ARRAY_BINDING)
	viewport, scissor := currentViewport(), rectangle(gl.SCISSOR_BOX)
	factors := [4]uint32{named(gl.BLEND_SRC_RGB), named(gl.BLEND_DST_RGB), named(gl.BLEND_SRC_ALPHA), named(gl.BLEND_DST_ALPHA)}
	equations := [2]uint32{named(gl.BLEND_EQUATION_RGB), named(gl.BLEND_EQUATION_ALPHA)}
	var polygonMode [2]int32 // some drivers give one value for each side
	gl.GetIntegerv(gl.POLYGON_MODE, &polygonMode[0])
	var colors [4]int32
	gl.GetIntegerv(gl.COLOR_WRITEMASK, &colors[0])

	swap()
	gl.Scissor(box(clip))
	gl.BlendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA)
	gl.BlendEquation(gl.FUNC_ADD)
	gl.PolygonMode(gl.FRONT_AND_BACK, gl.FILL)
	gl.ColorMask(true, true, true, true)
	return func() {
		swap()
		gl.Scissor(box(scissor))
		gl.Viewport(box(viewport))
		gl.BlendFuncSeparate(factors[0], factors[1], factors[2], factors[3])
		gl.BlendEquationSeparate(equations[0], equations[1])
		gl.PolygonMode(gl.FRONT_AND_BACK, uint32(polygonMode[0]))
		gl.ColorMask(colors[0] != 0, colors[1] != 0, colors[2] != 0, colors[3] != 0)
		gl.UseProgram(program)
		gl.BindVertexArray(vertices)
	}
}
