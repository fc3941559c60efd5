package hud

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"unicode/utf8"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// The colours are those of the web overlay, premultiplied.
var (
	panelColor = color.RGBA{0x0b, 0x0f, 0x14, 0xe0}
	alertColor = color.RGBA{0x96, 0x14, 0x14, 0xff}
	ink        = color.RGBA{0x0d, 0x11, 0x17, 0xff}
	white      = color.RGBA{0xff, 0xff, 0xff, 0xff}
	plain      = color.RGBA{0xe6, 0xed, 0xf3, 0xff}
	dim        = color.RGBA{0x91, 0x98, 0xa1, 0xff}
	green      = color.RGBA{0x3f, 0xb9, 0x50, 0xff}
	yellow     = color.RGBA{0xe3, 0xb3, 0x41, 0xff}
	red        = color.RGBA{0xf8, 0x51, 0x49, 0xff}
)

// span is text of one colour.
type span struct {
	text  string
	color color.RGBA
}

type line []span

func (l line) columns() (n int) {
	for _, s := range l {
		n += utf8.RuneCountInString(s.text)
	}
	return n
}

// typeface is a monospaced font of one size. It keeps each glyph, which the font package would rasterise at every use.
type typeface struct {
	face                    font.Face
	advance, ascent, height int
	glyphs                  map[rune]*image.Alpha
}

func newTypeface(f *opentype.Font, pixels float64) (*typeface, error) {
	face, err := opentype.NewFace(f, &opentype.FaceOptions{Size: pixels, DPI: 72, Hinting: font.HintingFull})
	if err != nil {
		return nil, err
	}
	advance, _ := face.GlyphAdvance('0')
	height := int(math.Round(pixels * 1.35))
	ascent := (height + int(math.Round(pixels*0.72)) + 1) / 2 // centres the digits
	return &typeface{face, advance.Round(), ascent, height, map[rune]*image.Alpha{}}, nil
}

// write draws a line whose top left corner is at.
func (t *typeface) write(dst *image.RGBA, at image.Point, l line) {
	for _, s := range l {
		paint := image.NewUniform(s.color)
		for _, c := range s.text {
			stencil(dst, at, t.glyph(c), paint)
			at.X += t.advance
		}
	}
}

func (t *typeface) glyph(c rune) *image.Alpha {
	if t.glyphs[c] == nil {
		bounds, mask, from, _, _ := t.face.Glyph(fixed.P(0, t.ascent), c)
		t.glyphs[c] = image.NewAlpha(bounds)
		if mask != nil {
			draw.Draw(t.glyphs[c], bounds, mask, from, draw.Src)
		}
	}
	return t.glyphs[c]
}

// pen draws panels at one scale.
type pen struct {
	*typeface
	small   *typeface
	scale   float64
	padding int
}

func newPen(scale float64) (*pen, error) {
	f, err := opentype.Parse(gomono.TTF)
	if err != nil {
		return nil, err
	}
	p := &pen{scale: max(scale, 1)}
	p.padding = p.px(10)
	if p.typeface, err = newTypeface(f, 13.4*p.scale); err != nil {
		return nil, err
	}
	p.small, err = newTypeface(f, 10*p.scale)
	return p, err
}

// px turns points into pixels.
func (p *pen) px(points float64) int { return int(math.Round(points * p.scale)) }

// panel returns a background with room for content of the given size inside its padding.
func (p *pen) panel(width, height int, background color.RGBA) *image.RGBA {
	img := image.NewRGBA(image.Rect(0, 0, width+2*p.padding, height+2*p.padding))
	fill(img, img.Rect, background)
	return img
}

// textPanel is at least columns wide.
func (p *pen) textPanel(lines []line, columns int, background color.RGBA) *image.RGBA {
	for _, l := range lines {
		columns = max(columns, l.columns())
	}
	img := p.panel(columns*p.advance, len(lines)*p.height, background)
	for i, l := range lines {
		p.write(img, image.Pt(p.padding, p.padding+i*p.height), l)
	}
	return img
}

// crosshair has a dark edge, so that it shows on snow.
func (p *pen) crosshair() *image.RGBA {
	arm, half := p.px(8), p.px(1)
	mid := arm + 1
	img := image.NewRGBA(image.Rect(0, 0, 2*mid, 2*mid))
	across, down := image.Rect(1, mid-half, mid+arm, mid+half), image.Rect(mid-half, 1, mid+half, mid+arm)
	edge := color.RGBA{A: 0x90}
	fill(img, across.Inset(-1), edge)
	fill(img, down.Inset(-1), edge)
	fill(img, across, white)
	fill(img, down, white)
	return img
}

func fill(dst *image.RGBA, r image.Rectangle, c color.RGBA) {
	draw.Draw(dst, r, image.NewUniform(c), image.Point{}, draw.Src)
}

// stencil paints through a mask whose origin is at.
func stencil(dst *image.RGBA, at image.Point, mask *image.Alpha, paint image.Image) {
	draw.DrawMask(dst, mask.Rect.Add(at), paint, image.Point{}, mask, mask.Rect.Min, draw.Over)
}
