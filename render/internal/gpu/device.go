// Package gpu is the little that the renderer needs of a graphics API. It has one
// [Device] on OpenGL 4.1, and in js/wasm one on WebGL2.
package gpu

import (
	"errors"
	"fmt"
	"image"
	"strings"
)

// ErrNoMemory means that the device could not make an object of the size asked for.
var ErrNoMemory = errors.New("no graphics memory")

// Device is a graphics context that the caller may use too, so it relies on none of its state.
type Device interface {
	// Begin starts a picture. It reports false while the context is lost. losses
	// counts how often that has happened; objects made before the last time are gone.
	Begin() (losses int, ok bool)
	// Limits returns the most that the device can hold.
	Limits() Limits
	// Viewport returns the part of the screen that is drawn to by default. The
	// screen is the caller's framebuffer, or in a browser the canvas.
	Viewport() image.Rectangle
	// HasDepth reports whether the screen has a depth buffer.
	HasDepth() bool

	// Link compiles the GLSL that 4.10 and ES 3.00 have in common, without a #version line.
	// A shader declares [Words] as "uniform WORDS name", and reads them with WORD(name, index).
	Link(vertex, fragment string) (Program, error)
	// NewWords makes an array of at least n words, of any content.
	NewWords(n int) (Words, error)
	// NewCanvas makes a framebuffer off the screen.
	NewCanvas(size image.Point, depth bool) (Canvas, error)

	// Draw runs a pass. One to the screen leaves the viewport at its area.
	Draw(Pass)
	// Close frees what the device itself holds.
	Close()
}

// Limits are the largest objects that a device makes.
type Limits struct {
	Words      int
	CanvasSide int
}

// Texture is what a shader can read.
type Texture interface{ bind(unit int) }

// Words is an array of 32-bit words in graphics memory.
type Words interface {
	Texture
	// Put writes words from an index on.
	Put(at int, words []uint32)
	Close()
}

// Canvas is a framebuffer off the screen.
type Canvas interface {
	// Textures returns its colours, filtered linearly, and its depths. Without a depth
	// buffer the colours stand in, since some drivers complain of a sampler with no texture.
	Textures() (colors, depths Texture)
	// Read returns its picture.
	Read() *image.RGBA
	Close()
}

// Program is a linked pair of shaders.
type Program interface {
	// Set gives a uniform its value. A name that the program lacks is ignored.
	Set(name string, value Uniform)
	Close()
}

// Pass is one draw call. Its vertex shader makes triangles from gl_VertexID alone.
type Pass struct {
	Program  Program
	Vertices int
	// Inputs are bound to the texture units of their indexes. A nil one is skipped.
	Inputs [3]Texture
	// Target is nil for the screen.
	Target Canvas
	Area   image.Rectangle
	Depth  DepthUse
	// Submit makes the pass the end of a batch of the driver's.
	Submit bool
}

// DepthUse is what a pass does with the depth buffer.
type DepthUse int

// The uses of the depth buffer.
const (
	IgnoreDepth DepthUse = iota
	OverwriteDepth
	TestDepth
)

func refused(driver string, logs []string) error {
	return fmt.Errorf("the graphics driver (%s) refused a shader: %s", driver, strings.Join(strings.Fields(strings.Join(logs, " ")), " "))
}

// flipRows turns a picture that GL has read, bottom row first, the right way up.
func flipRows(img *image.RGBA) {
	spare := make([]byte, img.Stride)
	for top, bottom := 0, img.Rect.Dy()-1; top < bottom; top, bottom = top+1, bottom-1 {
		a, b := img.Pix[top*img.Stride:][:img.Stride], img.Pix[bottom*img.Stride:][:img.Stride]
		copy(spare, a)
		copy(a, b)
		copy(b, spare)
	}
}
