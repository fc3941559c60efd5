package gpu

import (
	"image"
	"syscall/js"
	"unsafe"
)

type webTexture struct {
	device *webGL
	id     js.Value
}

func (d *webGL) newTexture(size image.Point, format, filter int) *webTexture {
	t := &webTexture{d, d.gl.Call("createTexture")}
	t.bind(0)
	d.gl.Call("texStorage2D", glTexture2D, 1, format, size.X, size.Y)
	d.gl.Call("texParameteri", glTexture2D, glTextureMinFilter, filter)
	d.gl.Call("texParameteri", glTexture2D, glTextureMagFilter, filter)
	d.gl.Call("texParameteri", glTexture2D, glTextureWrapS, glClampToEdge)
	d.gl.Call("texParameteri", glTexture2D, glTextureWrapT, glClampToEdge)
	return t
}

func (t *webTexture) bind(unit int) {
	gl := t.device.gl
	gl.Call("activeTexture", glTexture0+unit)
	gl.Call("bindTexture", glTexture2D, t.id)
	gl.Call("bindSampler", unit, nil) // a caller's filtering would make integer textures unreadable
	t.device.unpacking = nil
}

func (t *webTexture) delete() { t.device.gl.Call("deleteTexture", t.id) }

// staging is the JavaScript array through which words are uploaded, since WebGL cannot be lent Go's memory.
type staging struct{ bytes, words, floats js.Value } // views of one buffer

const stagingWords = 1 << 18

// fill copies in at most stagingWords, and returns the array.
func (s *staging) fill(words []uint32) js.Value {
	if s.words.IsUndefined() {
		s.words = js.Global().Get("Uint32Array").New(stagingWords)
		s.bytes = js.Global().Get("Uint8Array").New(s.words.Get("buffer"))
		s.floats = js.Global().Get("Float32Array").New(s.words.Get("buffer"))
	}
	js.CopyBytesToJS(s.bytes, unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), 4*len(words)))
	return s.words
}

// matrix copies in a matrix, and returns a Float32Array that begins with it.
func (s *staging) matrix(m *[16]float32) js.Value {
	s.fill(unsafe.Slice((*uint32)(unsafe.Pointer(m)), len(m)))
	return s.floats
}

// webWords is a 2D texture, filled row by row: WebGL2 has no buffer textures.
type webWords struct{ *webTexture }

func (d *webGL) NewWords(n int) (Words, error) {
	row := 1 << d.rowShift
	t := d.newTexture(image.Pt(row, max((n+row-1)/row, 1)), glR32UI, glNearest)
	if d.outOfMemory() {
		t.delete()
		return nil, ErrNoMemory
	}
	return &webWords{t}, nil
}

func (w *webWords) Put(at int, words []uint32) {
	if w.device.unpacking != w {
		w.bindForUploads()
	}
	for len(words) > 0 {
		n := min(len(words), stagingWords)
		w.putStaged(at, n, w.device.staging.fill(words[:n]))
		at, words = at+n, words[n:]
	}
}

// bindForUploads also undoes whatever the caller has set that would make WebGL misread an array.
func (w *webWords) bindForUploads() {
	gl := w.device.gl
	w.bind(0)
	gl.Call("bindBuffer", glPixelUnpackBuffer, nil)
	gl.Call("pixelStorei", glUnpackAlignment, 4)
	for _, name := range [...]int{glUnpackRowLength, glUnpackSkipRows, glUnpackSkipPixels, glUnpackFlipY, glUnpackPremultiply} {
		gl.Call("pixelStorei", name, 0)
	}
	w.device.unpacking = w
}

// putStaged uploads n words as three rectangles at most: the end of a row, whole rows, and the start of one.
func (w *webWords) putStaged(at, n int, staged js.Value) {
	row := 1 << w.device.rowShift
	for done := 0; done < n; {
		x, y := (at+done)%row, (at+done)/row
		width, height := min(n-done, row-x), 1
		if width == row {
			height = (n - done) / row
		}
		w.device.gl.Call("texSubImage2D", glTexture2D, 0, x, y, width, height, glRedInteger, glUnsignedInt, staged, done)
		done += width * height
	}
}

func (w *webWords) Close() { w.delete() }

type webCanvas struct {
	gl, framebuffer js.Value
	colors, depths  *webTexture // the same without a depth buffer
	size            image.Point
}

func (d *webGL) NewCanvas(size image.Point, depth bool) (Canvas, error) {
	c := &webCanvas{gl: d.gl, framebuffer: d.gl.Call("createFramebuffer"), size: size}
	d.gl.Call("bindFramebuffer", glFramebuffer, c.framebuffer)
	defer d.gl.Call("bindFramebuffer", glFramebuffer, nil)
	attach := func(attachment, format, filter int) *webTexture {
		t := d.newTexture(size, format, filter)
		d.gl.Call("framebufferTexture2D", glFramebuffer, attachment, glTexture2D, t.id, 0)
		return t
	}
	c.colors = attach(glColorAttachment0, glRGBA8, glLinear)
	c.depths = c.colors
	if depth {
		c.depths = attach(glDepthAttachment, glDepthComponent32F, glNearest)
	}
	if d.outOfMemory() || d.gl.Call("checkFramebufferStatus", glFramebuffer).Int() != glFramebufferComplete {
		c.Close()
		return nil, ErrNoMemory
	}
	return c, nil
}

func (c *webCanvas) Textures() (colors, depths Texture) { return c.colors, c.depths }

func (c *webCanvas) Read() *image.RGBA {
	c.gl.Call("bindFramebuffer", glFramebuffer, c.framebuffer)
	defer c.gl.Call("bindFramebuffer", glFramebuffer, nil)
	c.gl.Call("bindBuffer", glPixelPackBuffer, nil)
	c.gl.Call("pixelStorei", glPackAlignment, 4)
	for _, name := range [...]int{glPackRowLength, glPackSkipRows, glPackSkipPixels} {
		c.gl.Call("pixelStorei", name, 0)
	}
	img := image.NewRGBA(image.Rectangle{Max: c.size})
	pixels := js.Global().Get("Uint8Array").New(len(img.Pix))
	c.gl.Call("readPixels", 0, 0, c.size.X, c.size.Y, glRGBA, glUnsignedByte, pixels)
	js.CopyBytesToGo(img.Pix, pixels)
	flipRows(img)
	return img
}

func (c *webCanvas) Close() {
	c.gl.Call("deleteFramebuffer", c.framebuffer)
	if c.depths != c.colors {
		c.depths.delete()
	}
	c.colors.delete()
}
