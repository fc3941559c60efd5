// Package hud draws the panels over the demo's scene into images, with no GL.
// A HUD belongs to the streamer's goroutine.
package hud

import (
	"image"
	"reflect"
	"time"

	"github.com/chunkstream/chunkstream/internal/debugmap"
	"github.com/chunkstream/chunkstream/streaming"
)

const (
	statsInterval = time.Second / 4
	mapInterval   = time.Second / 10
	newsTime      = 4 * time.Second
)

// Panel is an image and the place of its top left corner on the screen. The
// image has premultiplied alpha and never changes: new content gets a new one.
type Panel struct {
	Image *image.RGBA
	At    image.Point
}

// Frame is what the panels show at one moment.
type Frame struct {
	Now time.Time
	// Size is the screen's, in pixels.
	Size image.Point
	// Stats.FrameTimeMs is 0 if no frame was timed.
	Stats    streaming.FrameStats
	Streamer debugmap.Streamer
	// Alerts stay on screen, in red, for as long as they are given.
	Alerts []string
}

// HUD is the crosshair, the messages and the three panels that can be switched on.
type HUD struct {
	ShowStats, ShowMap, ShowHelp bool

	pen       *pen
	times     frameTimes
	snapshot  debugmap.Snapshot
	news      string
	newsUntil time.Time

	crosshair, stats, chunks, help, messages, progress cached
}

// New returns a HUD for a screen with scale pixels to a point.
func New(scale float64) (*HUD, error) {
	p, err := newPen(scale)
	return &HUD{pen: p}, err
}

// Say shows a message for a few seconds, in place of the last.
func (h *HUD) Say(now time.Time, message string) { h.news, h.newsUntil = message, now.Add(newsTime) }

// Panels returns what to draw, back to front. Call it once a frame.
func (h *HUD) Panels(f Frame) []Panel {
	h.times.add(f.Stats.FrameTimeMs)
	p, margin := h.pen, h.pen.px(10)
	var panels []Panel
	// place puts an image at the start (0), middle (1) or end (2) of each axis.
	place := func(img *image.RGBA, x, y int) {
		room := f.Size.Sub(img.Rect.Size()).Sub(image.Pt(2*margin, 2*margin))
		panels = append(panels, Panel{img, image.Pt(margin+room.X*x/2, margin+room.Y*y/2)})
	}
	place(h.crosshair.get(nil, p.crosshair), 1, 1)

	if h.ShowStats {
		if h.stats.due(f.Now, statsInterval) {
			lines := statsLines(f.Stats, &h.times)
			h.stats.get(lines, func() *image.RGBA { return p.textPanel(lines, statsColumns, panelColor) })
		}
		place(h.stats.image, 0, 0)
	}
	if h.ShowMap {
		if h.chunks.due(f.Now, mapInterval) {
			h.snapshot.Capture(f.Streamer, mapQuery(f.Streamer))
			h.chunks.image = p.mapPanel(&h.snapshot, min(f.Size.X/3, f.Size.Y*5/9))
		}
		place(h.chunks.image, 2, 0)
	}
	if h.ShowHelp {
		place(h.help.get(nil, func() *image.RGBA { return p.textPanel(helpLines(), 0, panelColor) }), 0, 2)
	}

	var lines []line
	columns, background := (f.Size.X-2*margin-2*p.padding)/p.advance, panelColor
	for _, alert := range f.Alerts {
		lines, background = append(lines, wrap(alert, columns)...), alertColor
	}
	if f.Now.Before(h.newsUntil) {
		lines = append(lines, wrap(h.news, columns)...)
	}
	if len(lines) > 0 {
		place(h.messages.get([]any{lines, background}, func() *image.RGBA { return p.textPanel(lines, 0, background) }), 1, 2)
	}
	return panels
}

// Progress returns a panel with a title and a bar, for the middle of the screen.
func (h *HUD) Progress(size image.Point, title string, fraction float64) Panel {
	lines := append(wrap(title, size.X/h.pen.advance-4), progressLine(fraction))
	img := h.progress.get(lines, func() *image.RGBA { return h.pen.textPanel(lines, 0, panelColor) })
	return Panel{img, size.Sub(img.Rect.Size()).Div(2)}
}

// cached is a panel's image, kept while it would look the same.
type cached struct {
	image   *image.RGBA
	content any
	next    time.Time
}

func (c *cached) get(content any, paint func() *image.RGBA) *image.RGBA {
	if c.image == nil || !reflect.DeepEqual(c.content, content) {
		c.image, c.content = paint(), content
	}
	return c.image
}

// due is true at most once in an interval.
func (c *cached) due(now time.Time, interval time.Duration) bool {
	if c.image != nil && now.Before(c.next) {
		return false
	}
	c.next = now.Add(interval)
	return true
}
