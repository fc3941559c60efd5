package gpu

import (
	"errors"
	"fmt"
	"image"
	"math/bits"
	"syscall/js"
)

// ErrNoWebGL2 means that a canvas gives no WebGL2 context.
var ErrNoWebGL2 = errors.New("this browser gives no WebGL2")

// webGL is a Device on a canvas. A call into JavaScript is slow, so it makes few.
type webGL struct {
	canvas, gl js.Value
	onLost     js.Func
	losses     int

	// These are asked of the context once, and again after a loss.
	known    bool
	limits   Limits
	rowShift int // Words lie in a 2D texture whose rows have 2^rowShift of them
	hasDepth bool

	staging   staging
	unpacking *webWords // bound for uploads since the picture began, or nil
}

// OnCanvas returns the device of an HTMLCanvasElement or an OffscreenCanvas.
func OnCanvas(canvas js.Value) (Device, error) {
	if canvas.Type() != js.TypeObject || canvas.Get("getContext").Type() != js.TypeFunction {
		return nil, fmt.Errorf("%w: it was asked of %s, which is no canvas", ErrNoWebGL2, js.Global().Call("String", canvas).String())
	}
	context, err := getContext(canvas)
	if err != nil {
		return nil, err
	}
	d := &webGL{canvas: canvas, gl: context}
	d.onLost = js.FuncOf(func(_ js.Value, args []js.Value) any {
		args[0].Call("preventDefault") // asks the browser to restore the context
		d.losses++
		d.known = false
		return nil
	})
	canvas.Call("addEventListener", "webglcontextlost", d.onLost)
	return d, nil
}

func getContext(canvas js.Value) (context js.Value, err error) {
	defer func() {
		// A canvas whose control has gone to a worker throws.
		if thrown := recover(); thrown != nil {
			err = fmt.Errorf("%w: %v", ErrNoWebGL2, thrown)
		}
	}()
	context = canvas.Call("getContext", "webgl2", map[string]any{"antialias": false, "powerPreference": "high-performance"})
	if !context.Truthy() {
		return context, fmt.Errorf("%w; update it, or turn on hardware acceleration in its settings", ErrNoWebGL2)
	}
	return context, nil
}

func (d *webGL) Begin() (losses int, ok bool) {
	d.unpacking = nil
	if d.gl.Call("isContextLost").Bool() {
		return d.losses, false
	}
	if !d.known {
		d.known = d.query()
	}
	return d.losses, d.known
}

// query reports false if the context is lost meanwhile, and so answers null.
func (d *webGL) query() bool {
	largest, attributes := d.gl.Call("getParameter", glMaxTextureSize), d.gl.Call("getContextAttributes")
	if !largest.Truthy() || !attributes.Truthy() {
		return false
	}
	const longestRow = 8192 // a longer one would only waste memory in small arrays
	side := largest.Int()
	d.rowShift = bits.Len(uint(min(side, longestRow))) - 1
	d.limits = Limits{Words: side << d.rowShift, CanvasSide: side}
	d.hasDepth = attributes.Get("depth").Truthy()
	return true
}

func (d *webGL) Limits() Limits { return d.limits }

func (d *webGL) Viewport() image.Rectangle {
	return image.Rect(0, 0, d.gl.Get("drawingBufferWidth").Int(), d.gl.Get("drawingBufferHeight").Int())
}

func (d *webGL) HasDepth() bool { return d.hasDepth }

func (d *webGL) Draw(p Pass) {
	gl, target := d.gl, js.Null()
	if p.Target != nil {
		target = p.Target.(*webCanvas).framebuffer
		defer gl.Call("bindFramebuffer", glFramebuffer, nil)
	}
	gl.Call("bindFramebuffer", glFramebuffer, target)
	for _, feature := range [...]int{glBlend, glCullFace, glStencilTest, glScissorTest, glRasterizerDiscard} {
		gl.Call("disable", feature)
	}
	gl.Call("colorMask", true, true, true, true)
	if p.Depth != IgnoreDepth {
		gl.Call("enable", glDepthTest)
		gl.Call("depthFunc", [...]int{OverwriteDepth: glAlways, TestDepth: glLess}[p.Depth])
		gl.Call("depthMask", true)
	} else {
		gl.Call("disable", glDepthTest)
	}
	for unit, input := range p.Inputs {
		if input != nil {
			input.bind(unit)
		}
	}
	gl.Call("viewport", p.Area.Min.X, p.Area.Min.Y, p.Area.Dx(), p.Area.Dy())
	gl.Call("bindVertexArray", nil)
	p.Program.(*webProgram).use()
	gl.Call("drawArrays", glTriangles, 0, p.Vertices)
	if p.Depth != IgnoreDepth {
		gl.Call("disable", glDepthTest)
		gl.Call("depthFunc", glLess)
	}
	if p.Submit {
		gl.Call("flush")
	}
}

func (d *webGL) Close() {
	d.canvas.Call("removeEventListener", "webglcontextlost", d.onLost)
	d.onLost.Release()
}

// outOfMemory empties the list of errors and reports whether that was among them.
func (d *webGL) outOfMemory() (found bool) {
	for range 8 {
		code := d.gl.Call("getError").Int()
		if code == 0 {
			break
		}
		found = found || code == glOutOfMemory
	}
	return found
}

// The constants of WebGL2 that are in use. Reading one from the context would be a call.
const (
	glTriangles           = 0x0004
	glLess                = 0x0201
	glAlways              = 0x0207
	glOutOfMemory         = 0x0505
	glCullFace            = 0x0b44
	glDepthTest           = 0x0b71
	glStencilTest         = 0x0b90
	glBlend               = 0x0be2
	glScissorTest         = 0x0c11
	glUnpackRowLength     = 0x0cf2
	glUnpackSkipRows      = 0x0cf3
	glUnpackSkipPixels    = 0x0cf4
	glUnpackAlignment     = 0x0cf5
	glPackRowLength       = 0x0d02
	glPackSkipRows        = 0x0d03
	glPackSkipPixels      = 0x0d04
	glPackAlignment       = 0x0d05
	glMaxTextureSize      = 0x0d33
	glTexture2D           = 0x0de1
	glUnsignedByte        = 0x1401
	glUnsignedInt         = 0x1405
	glRGBA                = 0x1908
	glRenderer            = 0x1f01
	glNearest             = 0x2600
	glLinear              = 0x2601
	glTextureMagFilter    = 0x2800
	glTextureMinFilter    = 0x2801
	glTextureWrapS        = 0x2802
	glTextureWrapT        = 0x2803
	glRGBA8               = 0x8058
	glClampToEdge         = 0x812f
	glR32UI               = 0x8236
	glTexture0            = 0x84c0
	glPixelPackBuffer     = 0x88eb
	glPixelUnpackBuffer   = 0x88ec
	glFragmentShader      = 0x8b30
	glVertexShader        = 0x8b31
	glLinkStatus          = 0x8b82
	glRasterizerDiscard   = 0x8c89
	glDepthComponent32F   = 0x8cac
	glFramebufferComplete = 0x8cd5
	glColorAttachment0    = 0x8ce0
	glDepthAttachment     = 0x8d00
	glFramebuffer         = 0x8d40
	glRedInteger          = 0x8d94
	glUnpackFlipY         = 0x9240
	glUnpackPremultiply   = 0x9241
)
