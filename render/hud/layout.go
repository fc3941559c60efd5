package hud

import (
	"image"
	"image/color"
	"reflect"
	"slices"
	"time"

	"github.com/chunkstream/chunkstream/internal/debugmap"
)

const (
	statsInterval = time.Second / 4
	mapInterval   = time.Second / 10
	newsTime      = 4 * time.Second
)

// panel is an image and the place of its top left corner in the viewport. The
// image has premultiplied alpha and never changes: new content gets a new one.
type panel struct {
	image *image.RGBA
	at    image.Point
}

// switches says which of the optional panels are on.
type switches struct{ stats, chunks, help bool }

// layout paints the panels into images and places them, with no GL.
type layout struct {
	config    Config
	pen       *pen
	snapshot  debugmap.MapSnapshot
	news      string
	newsUntil time.Time

	frameTimes   history
	engine, game described

	crosshair, stats, chunks, levels, help, messages cached
}

func newLayout(c Config) (*layout, error) {
	c.Controls = slices.Clone(c.Controls)
	p, err := newPen(c.Scale)
	return &layout{config: c, pen: p}, err
}

func (l *layout) say(now time.Time, message string) { l.news, l.newsUntil = message, now.Add(newsTime) }

// panels returns what to draw, back to front.
func (l *layout) panels(now time.Time, on switches, f Frame) (panels []panel) {
	if f.Stats.FrameTimeMs > 0 {
		l.frameTimes.add(f.Stats.FrameTimeMs)
	}
	l.engine.add(&f.Stats)
	l.game.add(f.Game)
	p, margin, size := l.pen, l.pen.px(10), f.Viewport.Size()
	// place puts an image at the start (0), middle (1) or end (2) of each axis.
	place := func(img *image.RGBA, x, y int) {
		room := size.Sub(img.Rect.Size()).Sub(image.Pt(2*margin, 2*margin))
		panels = append(panels, panel{img, image.Pt(margin+room.X*x/2, margin+room.Y*y/2)})
	}
	if !l.config.NoCrosshair {
		place(l.crosshair.get(nil, p.crosshair), 1, 1)
	}
	if on.stats {
		if l.stats.due(now, statsInterval) {
			lines := slices.Concat(statsLines(f.Stats, &l.frameTimes), l.engine.lines(), l.game.lines())
			l.stats.get(lines, func() *image.RGBA { return p.textPanel(lines, statsColumns, panelColor) })
		}
		place(l.stats.image, 0, 0)
	}
	if on.chunks && f.Map != nil {
		if l.chunks.due(now, mapInterval) {
			l.snapshot.Capture(f.Map, mapQuery(f.Map))
			l.chunks.image = p.mapPanel(&l.snapshot, min(size.X/3, size.Y*5/9))
			l.levels.image = nil
			if len(f.Levels) > 0 {
				l.levels.image = p.levelsPanel(&l.snapshot, f.Levels, f.Map, l.chunks.image.Rect.Dx())
			}
		}
		place(l.chunks.image, 2, 0)
		if l.levels.image != nil {
			below := panels[len(panels)-1].at.Add(image.Pt(0, l.chunks.image.Rect.Dy()))
			panels = append(panels, panel{l.levels.image, below})
		}
	}
	if on.help && len(l.config.Controls) > 0 {
		place(l.help.get(nil, func() *image.RGBA { return p.textPanel(helpLines(l.config.Controls), 0, panelColor) }), 0, 2)
	}
	if lines, background := l.messageLines(now, f, (size.X-2*margin-2*p.padding)/p.advance); len(lines) > 0 {
		place(l.messages.get([]any{lines, background}, func() *image.RGBA { return p.textPanel(lines, 0, background) }), 1, 2)
	}
	return panels
}

// messageLines puts the alerts, the news and the task in one panel, so that none hides another.
func (l *layout) messageLines(now time.Time, f Frame, columns int) (lines []line, background color.RGBA) {
	background = panelColor
	for _, alert := range f.Alerts {
		lines, background = append(lines, wrap(alert, columns)...), alertColor
	}
	if now.Before(l.newsUntil) {
		lines = append(lines, wrap(l.news, columns)...)
	}
	if f.Task != "" {
		lines = append(append(lines, wrap(f.Task, columns)...), progressLine(f.Progress, columns))
	}
	return lines, background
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
