//go:build !js

package gpu

import (
	"errors"
	"fmt"
	"image"

	"github.com/go-gl/gl/v4.1-core/gl"
)

// openGL is a Device on the OpenGL context of the calling thread.
type openGL struct {
	limits   Limits
	vertices uint32 // an empty vertex array: the core profile draws nothing without one
}

// Current returns the device of the current context, which must be OpenGL 4.1 or later.
func Current() (Device, error) {
	if err := gl.Init(); err != nil {
		return nil, fmt.Errorf("no OpenGL 4.1: the driver lacks %w", err)
	}
	version := gl.GetString(gl.VERSION)
	if version == nil {
		return nil, errors.New("no OpenGL context is current on this thread; make one current, on a locked thread, before render.New")
	}
	if major, minor := integer(gl.MAJOR_VERSION), integer(gl.MINOR_VERSION); major*10+minor < 41 {
		return nil, fmt.Errorf("no OpenGL 4.1: the context is %s; ask for a 4.1 core one", gl.GoStr(version))
	}
	// One word less leaves room to make a size odd.
	d := &openGL{limits: Limits{Words: int(integer(gl.MAX_TEXTURE_BUFFER_SIZE)) - 1, CanvasSide: int(integer(gl.MAX_TEXTURE_SIZE))}}
	gl.GenVertexArrays(1, &d.vertices)
	return d, nil
}

func (d *openGL) Begin() (losses int, ok bool) { return 0, true }

func (d *openGL) Limits() Limits { return d.limits }

func (d *openGL) Viewport() image.Rectangle { return viewport() }

func (d *openGL) HasDepth() bool {
	attachment, kind := uint32(gl.DEPTH_ATTACHMENT), int32(gl.NONE)
	if integer(gl.DRAW_FRAMEBUFFER_BINDING) == 0 {
		attachment = gl.DEPTH
	}
	gl.GetFramebufferAttachmentParameteriv(gl.DRAW_FRAMEBUFFER, attachment, gl.FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE, &kind)
	return kind != gl.NONE
}

func (d *openGL) Draw(p Pass) {
	if p.Target != nil {
		defer currentTarget().restore()
		gl.BindFramebuffer(gl.FRAMEBUFFER, p.Target.(*glCanvas).framebuffer)
	}
	resetPipeline()
	if p.Depth != IgnoreDepth {
		defer useDepth(p.Depth).restore()
	}
	for unit := len(p.Inputs) - 1; unit >= 0; unit-- { // downwards, to leave unit 0 active
		if input := p.Inputs[unit]; input != nil {
			input.bind(unit)
		}
	}
	setViewport(p.Area)
	gl.BindVertexArray(d.vertices)
	gl.UseProgram(p.Program.(*glProgram).id)
	gl.DrawArrays(gl.TRIANGLES, 0, int32(p.Vertices))
	if p.Submit {
		gl.Finish()
	}
}

func (d *openGL) Close() { gl.DeleteVertexArrays(1, &d.vertices) }
