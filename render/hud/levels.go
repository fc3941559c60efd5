package hud

import (
	"image"
	"strconv"

	"github.com/chunkstream/chunkstream/internal/debugmap"
)

// levelsPerRow keeps each small map large enough to read.
const levelsPerRow = 8

// levelsPanel draws a small map of every level, so that the whole pyramid can be
// watched as it fills. The number of the one that the large map shows is lit.
func (p *pen) levelsPanel(m *debugmap.MapSnapshot, levels []Streamer, large Streamer, width int) *image.RGBA {
	width -= 2 * p.padding
	across := min(max(len(levels), levelsPerRow/2), levelsPerRow)
	pitch := width / across
	side, rowHeight := pitch-p.px(4), pitch+p.height
	img := p.panel(width, (len(levels)+across-1)/across*rowHeight, panelColor)
	for n, level := range levels {
		at := image.Pt(p.padding+n%across*pitch, p.padding+n/across*rowHeight)
		label := span{"L" + strconv.Itoa(n), dim}
		if level.Tracker() == large.Tracker() {
			label.color = yellow
		}
		p.write(img, at, line{label})
		m.Capture(level, mapQuery(level))
		for _, i := range m.Hidden {
			m.Marks[i] = debugmap.Cached // squares this small cannot be hollow
		}
		at.Y += p.height
		for y := range side {
			for x := range side {
				img.SetRGBA(at.X+x, at.Y+y, m.Marks[y*m.Side/side*m.Side+x*m.Side/side].Color())
			}
		}
	}
	return img
}
