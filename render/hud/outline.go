package hud

import (
	"cmp"
	"image"
	"image/color"
)

// radii are a loader's three outlines, outermost first. A dash is in points, drawn and then skipped.
var radii = [3]struct {
	label string
	color color.RGBA
	dash  [2]float64
}{
	{"unload", color.RGBA{0xff, 0xa1, 0x98, 0xff}, [2]float64{2, 3}},
	{"preload", color.RGBA{0xf2, 0xcc, 0x60, 0xff}, [2]float64{7, 4}},
	{"radius", white, [2]float64{1, 0}},
}

// outline draws the inside edge of r in the style of radii[style].
func (p *pen) outline(dst *image.RGBA, r image.Rectangle, style, width int) {
	c, on, off := radii[style].color, p.px(radii[style].dash[0]), p.px(radii[style].dash[1])
	for x := r.Min.X; x < r.Max.X; x += on + off {
		end := min(x+on, r.Max.X)
		fill(dst, image.Rect(x, r.Min.Y, end, r.Min.Y+width), c)
		fill(dst, image.Rect(x, r.Max.Y-width, end, r.Max.Y), c)
	}
	for y := r.Min.Y; y < r.Max.Y; y += on + off {
		end := min(y+on, r.Max.Y)
		fill(dst, image.Rect(r.Min.X, y, r.Min.X+width, end), c)
		fill(dst, image.Rect(r.Max.X-width, y, r.Max.X, end), c)
	}
}

// insetCorners turns the corners of a round radius into pixels, and moves its outline inwards.
func insetCorners(corners []int, cell, inset int) (points []image.Point) {
	at := func(n int) int { return corners[(n+len(corners))%len(corners)] }
	for n := 0; n < len(corners); n += 2 {
		// The outline runs clockwise, so its inside is to the right of the way from the last corner to the next.
		dx, dy := cmp.Compare(at(n+2), at(n-2)), cmp.Compare(at(n+3), at(n-1))
		points = append(points, image.Pt(at(n)*cell-dy*inset, at(n+1)*cell+dx*inset))
	}
	return points
}

// trace draws a closed path of level and upright lines, counted from dst's corner, in the style of radii[style].
func (p *pen) trace(dst *image.RGBA, path []image.Point, style, width int) {
	c, on, off := radii[style].color, p.px(radii[style].dash[0]), p.px(radii[style].dash[1])
	dot := image.Rect(0, 0, width, width).Add(dst.Rect.Min).Sub(image.Pt(width/2, width/2))
	gone := 0
	for i, at := range path {
		for to := path[(i+1)%len(path)]; at != to; gone++ {
			if off == 0 || gone%(on+off) <= max(on-width, 0) {
				fill(dst, dot.Add(at), c)
			}
			at = at.Add(image.Pt(cmp.Compare(to.X, at.X), cmp.Compare(to.Y, at.Y)))
		}
	}
}
