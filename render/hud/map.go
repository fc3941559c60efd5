package hud

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"strconv"

	"golang.org/x/image/vector"

	"github.com/chunkstream/chunkstream/internal/debugmap"
)

var unsavedColor = color.RGBA{0xff, 0xd3, 0x3d, 0xff}

// mapQuery asks for the viewer's layer. From outside a world's bounds it takes the
// nearest layer, and it shows no more of the void than it must.
func mapQuery(s debugmap.Streamer) (q debugmap.Query) {
	view, bounds := s.LastTick().Grid, s.Tracker().Grid().Bounds
	if bounds == nil || view.Box.Empty() {
		return q
	}
	c := view.Center
	q.Layer = min(max(c.Y, bounds.Min.Y), bounds.Max.Y) - c.Y
	if reach := max(c.X-bounds.Min.X, bounds.Max.X-c.X, c.Z-bounds.Min.Z, bounds.Max.Z-c.Z); reach <= view.Reach.X {
		q.Reach = min(int(reach)+1, debugmap.MaxReach)
	}
	return q
}

// mapPanel draws a snapshot at most room pixels wide, between its counts and its legend.
func (p *pen) mapPanel(m *debugmap.MapSnapshot, room int) *image.RGBA {
	cell := min(max(room/max(m.Side, 1), 1), p.px(28))
	side, gap := cell*m.Side, p.px(6)
	head := []line{
		{{fmt.Sprintf("Active: %d  Events: %d", m.Active, m.Events), plain}},
		{{fmt.Sprintf("Layer y = %d; up is -z", m.Center[1]), dim}},
	}
	const legendRows, legendColumns, entryColumns = 4, 3, 12
	width := max(side, legendColumns*entryColumns*p.advance)
	img := p.panel(width, (len(head)+legendRows)*p.height+side+2*gap, panelColor)
	for i, l := range head {
		p.write(img, image.Pt(p.padding, p.padding+i*p.height), l)
	}

	corner := image.Pt(p.padding+(width-side)/2, p.padding+len(head)*p.height+gap)
	chart := img.SubImage(image.Rectangle{corner, corner.Add(image.Pt(side, side))}).(*image.RGBA)
	p.drawCells(chart, m, cell)
	for _, l := range slices.Backward(m.Loaders) {
		p.drawLoader(chart, l, cell, m.Side)
	}

	entries := 0
	entry := func(label string) (swatch image.Rectangle) {
		at := image.Pt(p.padding+entries%legendColumns*width/legendColumns, chart.Rect.Max.Y+gap+entries/legendColumns*p.height)
		entries++
		p.write(img, at.Add(image.Pt(2*p.advance, 0)), line{{label, plain}})
		size := p.px(11)
		return image.Rect(0, 0, size, size).Add(at.Add(image.Pt(0, (p.height-size)/2)))
	}
	for mark := debugmap.None + 1; mark < debugmap.MarkCount; mark++ {
		p.drawMark(img, entry(mark.String()), mark)
	}
	drawUnsaved(img, entry("unsaved"), 1)
	if m.Hidden == nil {
		entries++ // the radii get a row of their own
	} else {
		swatch := entry("not shown")
		p.drawMark(img, swatch, debugmap.Loaded)
		p.hollow(img, swatch)
	}
	for i := len(radii) - 1; i >= 0; i-- {
		p.outline(img, entry(radii[i].label), i, p.px(1))
	}
	return img
}

func (p *pen) drawCells(chart *image.RGBA, m *debugmap.MapSnapshot, cell int) {
	size := cell
	if cell >= 6 {
		size--
	}
	square := func(i int) image.Rectangle {
		return image.Rect(0, 0, size, size).Add(chart.Rect.Min).Add(image.Pt(i%m.Side, i/m.Side).Mul(cell))
	}
	for i, mark := range m.Marks {
		r := square(i)
		p.drawMark(chart, r, mark)
		if m.RefCounts[i] == 0 || mark == debugmap.Failed || cell < p.px(10) {
			continue
		}
		count := span{strconv.Itoa(m.RefCounts[i]), dim}
		if mark == debugmap.Loaded || mark == debugmap.Loading || mark == debugmap.Unloading {
			count.color = ink
		}
		p.small.write(chart, r.Min.Add(image.Pt(size-len(count.text)*p.small.advance, size-p.small.height).Div(2)), line{count})
	}
	for _, i := range m.Hidden {
		p.hollow(chart, square(i))
	}
	for _, i := range m.Unsaved {
		drawUnsaved(chart, square(i), 0.5)
	}
}

// drawMark gives cached and failed chunks a shape as well as a colour.
func (p *pen) drawMark(dst *image.RGBA, r image.Rectangle, mark debugmap.Mark) {
	fill(dst, r, mark.Color())
	switch size := r.Dx(); mark {
	case debugmap.Cached:
		fill(dst, r.Inset(size*2/5), dim)
	case debugmap.Failed:
		for i := size / 4; i < size-size/4; i++ {
			dot := image.Rect(0, 0, p.px(1)+1, 1).Add(r.Min)
			fill(dst, dot.Add(image.Pt(i-1, i)), ink)
			fill(dst, dot.Add(image.Pt(size-1-i, i)), ink)
		}
	}
}

// hollow leaves the rim of a square whose chunk is resident while those of another level are shown in its place.
func (p *pen) hollow(dst *image.RGBA, r image.Rectangle) {
	fill(dst, r.Inset(max(r.Dx()/10, 1)), debugmap.None.Color())
}

// drawUnsaved folds down a share of a square's corner.
func drawUnsaved(dst *image.RGBA, r image.Rectangle, share float64) {
	n := max(int(float64(r.Dx())*share), 1)
	for y := range n {
		fill(dst, image.Rect(0, y, n-y, y+1).Add(r.Min), unsavedColor)
	}
}

func (p *pen) drawLoader(chart *image.RGBA, l debugmap.MapLoader, cell, side int) {
	// An edge beyond the map is drawn just outside it, however far away it is.
	pixel := func(cells int64) int { return int(min(max(cells, -1), int64(side)+1)) * cell }
	for i, r := range [3]debugmap.MapRect{l.Unload, l.Preload, l.Load} {
		// Radii that the world's bounds make equal stay visible, one inside the other.
		inset := min(p.px(float64(2*i)), cell/3) - p.px(2)
		switch {
		case r.Corners != nil:
			p.trace(chart, insetCorners(r.Corners, cell, inset+p.px(1)), i, p.px(2))
		case r.W > 0:
			box := image.Rect(pixel(r.X), pixel(r.Y), pixel(r.X+r.W), pixel(r.Y+r.H)).Inset(inset)
			p.outline(chart, box.Add(chart.Rect.Min), i, p.px(2))
		}
	}

	dx, dy := l.Heading[0], l.Heading[1]
	if dx == 0 && dy == 0 {
		dy = -1
	}
	reach := p.px(16)
	at := chart.Rect.Min.Add(image.Pt(int(math.Round(l.X*float64(cell))), int(math.Round(l.Y*float64(cell)))))
	arrow := func(size float64, c color.RGBA) {
		z := vector.NewRasterizer(2*reach, 2*reach)
		point := func(along, across float64) (x, y float32) {
			return float32(float64(reach) + size*(along*dx-across*dy)), float32(float64(reach) + size*(along*dy+across*dx))
		}
		z.MoveTo(point(1.8, 0))
		z.LineTo(point(-1.2, 1.2))
		z.LineTo(point(-0.6, 0))
		z.LineTo(point(-1.2, -1.2))
		z.ClosePath()
		mask := image.NewAlpha(z.Bounds())
		z.Draw(mask, mask.Rect, image.Opaque, image.Point{})
		stencil(chart, at.Sub(image.Pt(reach, reach)), mask, image.NewUniform(c))
	}
	arrow(8*p.scale, ink)
	arrow(5.5*p.scale, white)
}
