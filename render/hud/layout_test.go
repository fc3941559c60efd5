package hud

import (
	"context"
	"image"
	"image/color"
	"image/draw"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/sfnt"

	"github.com/chunkstream/chunkstream/internal/debugmap"
	"github.com/chunkstream/chunkstream/streaming"
)

func text(lines []line) string {
	var b strings.Builder
	for _, l := range lines {
		for _, s := range l {
			b.WriteString(s.text)
		}
		b.WriteByte('\n')
	}
	return b.String()
}

func has(img *image.RGBA, c color.RGBA) bool {
	for pixel := range slices.Chunk(img.Pix, 4) {
		if (color.RGBA{pixel[0], pixel[1], pixel[2], pixel[3]}) == c {
			return true
		}
	}
	return false
}

var epoch = time.Unix(1000, 0)

func newTestLayout(t *testing.T, scale float64) (*layout, Frame) {
	t.Helper()
	h, err := newLayout(Config{Scale: scale, Controls: []Control{{"W", "walk"}}})
	if err != nil {
		t.Fatal(err)
	}
	return h, Frame{Viewport: image.Rect(0, 0, 1280*int(scale), 720*int(scale))}
}

func TestOverlayAveragesOnlyTheFrameTime(t *testing.T) {
	l, f := newTestLayout(t, 1)
	for _, ms := range append(slices.Repeat([]float64{500}, 5), slices.Repeat([]float64{10, 0, 30}, 30)...) {
		f.Stats.FrameTimeMs = ms
		l.panels(epoch, switches{}, f)
	}
	got := text(statsLines(streaming.FrameStats{
		CameraX: 70.6, CameraY: -0.2, CameraZ: -3, CameraYaw: 45, CameraPitch: -10, LoadedChunks: 300, AtlasUsed: 7, AtlasTotal: 64,
		WasmMemoryBytes: 3 << 19, StreamingState: streaming.Loading, BudgetUsed: 2, ChunkBudget: 4, PendingChunks: 12, CachedChunks: 45,
		CameraChunkX: 2, CameraChunkZ: -1,
	}, &l.frameTimes))
	want := `FPS: 50
Frame: 20.0 ms (worst 30.0)
Camera: (71, 0, -3)
Yaw: 45°  Pitch: -10°
Resident: 300  Atlas: 7/64
Memory: 1.5 MiB
Stream: Loading ■■□□ 2/4
Pending: 12  Outside radius: 45
Chunk: (2, 0, -1)
`
	if got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestOverlayExplainsTroubleAndCopesWithALargeBudget(t *testing.T) {
	got := text(statsLines(streaming.FrameStats{
		StreamingState: streaming.Stalled, StallReason: streaming.StallSlowSource, BudgetUsed: 1, ChunkBudget: 1000,
		FailedChunks: 2, SaveFailing: true, UnsavedChunks: 3,
	}, &history{}))
	for _, want := range []string{"Stalled ■□□□□□□□□□ 1/1000\n", "Reason: slow source\n", "Failed: 2\n", "Saving fails: 3 unsaved\n"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from\n%s", want, got)
		}
	}
}

func TestStateIsDrawnInItsColorFourTimesASecond(t *testing.T) {
	h, f := newTestLayout(t, 2)
	now, on := epoch, switches{stats: true}
	var last *image.RGBA
	for state, want := range map[streaming.StreamState]color.RGBA{streaming.Idle: green, streaming.Loading: yellow, streaming.Stalled: red} {
		f.Stats.StreamingState = state
		if now = now.Add(statsInterval / 2); last != nil && h.panels(now, on, f)[1].image != last {
			t.Error("the panel changed early")
		}
		now = now.Add(statsInterval / 2)
		last = h.panels(now, on, f)[1].image
		for _, c := range []color.RGBA{green, yellow, red} {
			if has(last, c) != (c == want) {
				t.Errorf("%v: has %v is %v", state, c, has(last, c))
			}
		}
	}
}

func TestFontHasEveryCharacterThatPanelsUse(t *testing.T) {
	font, err := sfnt.Parse(gomono.TTF)
	if err != nil {
		t.Fatal(err)
	}
	all := slices.Concat(statsLines(streaming.FrameStats{}, &history{}), wrap(strings.Repeat("x", 99), 8), []line{progressLine(0.5, 80)})
	for _, c := range strings.ReplaceAll(text(all), "\n", "") {
		if i, err := font.GlyphIndex(nil, c); err != nil || i == 0 {
			t.Errorf("no glyph for %q", c)
		}
	}
}

func TestNewsFadesAndAlertsStay(t *testing.T) {
	h, f := newTestLayout(t, 1)
	now, on := epoch, switches{}
	h.say(now, "hello")
	if n := len(h.panels(now, on, f)); n != 2 {
		t.Errorf("%d panels with news", n)
	}
	if now = now.Add(newsTime); len(h.panels(now, on, f)) != 1 {
		t.Error("the news stayed")
	}
	f.Alerts = []string{"disk full:\n" + strings.Repeat("very/long/path/", 500)}
	first := h.panels(now, on, f)[1]
	if !has(first.image, alertColor) || !first.image.Rect.Add(first.at).In(f.Viewport) {
		t.Errorf("the alert is %v at %v", first.image.Rect, first.at)
	}
	if now = now.Add(time.Hour); h.panels(now, on, f)[1] != first {
		t.Error("the alert went, or was drawn again")
	}
}

func TestWrapBreaksAtSpacesWhereItCan(t *testing.T) {
	if got := text(wrap("one two three\nabcdefghijk", 8)); got != "one two\nthree\nabcdefgh\nijk\n" {
		t.Errorf("got %q", got)
	}
}

// walked returns a streamer whose loader has stepped along x, past a chunk that fails.
func walked(t *testing.T, grid streaming.Grid, y float64) *streaming.Streamer[int] {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	tracker, err := streaming.NewTracker(grid)
	must(err)
	id, err := tracker.Add(streaming.Loader{Radius: 2, PreloadRadius: 3, UnloadRadius: 4})
	must(err)
	s, err := streaming.NewStreamer(tracker, streaming.Config[int]{Budget: 1000, Source: streaming.SourceFunc[int](func(_ context.Context, c streaming.Coord) (int, error) {
		if c == (streaming.Coord{X: 3, Z: -2}) {
			return 0, os.ErrInvalid
		}
		return 1, nil
	})})
	must(err)
	t.Cleanup(func() { must(s.Close()) })
	for x := range 3 {
		must(tracker.Move(id, streaming.Vec3{X: float64(32*x + 16), Y: y, Z: 16}))
		tracker.Update()
		s.Tick()
	}
	return s
}

func TestMapDrawsEachChunkInItsPlaceAndColor(t *testing.T) {
	h, _ := newTestLayout(t, 1)
	var m debugmap.MapSnapshot
	m.Capture(walked(t, streaming.Grid{}, 0), debugmap.Query{})
	const cell = 20
	chart := image.NewRGBA(image.Rect(0, 0, m.Side*cell, m.Side*cell))
	h.pen.drawCells(chart, &m, cell)
	for at, want := range map[image.Point]debugmap.Mark{
		{2, 0}: debugmap.Loaded, {5, 0}: debugmap.Preloaded, {-2, 0}: debugmap.Unloading, {-3, 0}: debugmap.Cached,
		{3, -2}: debugmap.Failed, {3, 2}: debugmap.Loaded, {6, 0}: debugmap.None,
	} {
		corner := at.Add(image.Pt(m.Side/2-2, m.Side/2)).Mul(cell)
		if got := chart.RGBAAt(corner.X+1, corner.Y+1); got != want.Color() {
			t.Errorf("chunk %v is %v, want %v", at, got, want)
		}
	}
}

func TestMapFromAboveAWorldShowsItsTopLayer(t *testing.T) {
	s := walked(t, streaming.Grid{Bounds: &streaming.Box{Max: streaming.Coord{X: 3}}}, 70)
	var m debugmap.MapSnapshot
	if m.Capture(s, mapQuery(s)); m.Center[1] != 0 || !slices.Contains(m.Marks, debugmap.Loaded) {
		t.Errorf("layer %d has %v", m.Center[1], m.Marks)
	}
}

func TestPanelsSurviveAnyWindowSize(t *testing.T) {
	for _, size := range []image.Point{{}, {1, 1}, {30, 2000}, {8192, 8192}} {
		h, f := newTestLayout(t, 1)
		f.Task, f.Progress = "Opening", math.NaN()
		f.Viewport.Max, f.Map, f.Alerts = size, walked(t, streaming.Grid{}, 0), []string{"a long enough alert"}
		f.Levels = slices.Repeat([]Streamer{f.Map}, 16)
		for _, p := range h.panels(epoch, switches{true, true, true}, f) {
			if p.image.Rect.Empty() {
				t.Errorf("an empty panel at size %v", size)
			}
		}
	}
}

func TestEachLevelGetsASmallMapBelowTheLargeOne(t *testing.T) {
	l, f := newTestLayout(t, 2)
	// Only the layer y = 0 has a chunk that fails.
	f.Levels = []Streamer{walked(t, streaming.Grid{}, 40), walked(t, streaming.Grid{}, 0)}
	f.Map = f.Levels[1]
	panels := l.panels(epoch, switches{chunks: true}, f)
	large, small := panels[1], panels[2]
	if small.at != large.at.Add(image.Pt(0, large.image.Rect.Dy())) || small.image.Rect.Dx() != large.image.Rect.Dx() {
		t.Errorf("%v at %v lies under %v at %v", small.image.Rect, small.at, large.image.Rect, large.at)
	}
	for n := range f.Levels {
		pitch := (small.image.Rect.Dx() - 2*l.pen.padding) / 4
		part := image.NewRGBA(image.Rect(0, 0, pitch, small.image.Rect.Dy()))
		draw.Draw(part, part.Rect, small.image, image.Pt(l.pen.padding+n*pitch, 0), draw.Src)
		if !has(part, debugmap.Loaded.Color()) || has(part, debugmap.Failed.Color()) != (n == 1) || has(part, yellow) != (n == 1) {
			t.Errorf("level %d is drawn wrongly", n)
		}
	}
}

func TestMapOutlinesARoundViewAlongItsSquares(t *testing.T) {
	h, _ := newTestLayout(t, 1)
	s := walked(t, streaming.Grid{}, 0)
	for id := range s.Tracker().Loaders() {
		if err := s.Tracker().Set(id, streaming.Loader{Radius: 3, UnloadRadius: 5, Round: true}); err != nil {
			t.Fatal(err)
		}
	}
	s.Tracker().Update()
	s.Tick()
	var m debugmap.MapSnapshot
	m.Capture(s, debugmap.Query{})
	const cell = 20
	chart := image.NewRGBA(image.Rect(0, 0, m.Side*cell, m.Side*cell).Add(image.Pt(7, 9)))
	h.pen.drawLoader(chart, m.Loaders[0], cell, m.Side)
	// Radius 3 covers 3² + 1² and 2² + 2², and not 3² + 2².
	for at, want := range map[image.Point]bool{{3, 0}: true, {-3, 1}: true, {2, -2}: true, {3, 2}: false, {-3, -3}: false, {2, 0}: false} {
		square := image.Rect(0, 0, cell, cell).Add(at.Add(image.Pt(m.Side/2, m.Side/2)).Mul(cell)).Add(chart.Rect.Min)
		part := image.NewRGBA(image.Rect(0, 0, cell, cell))
		draw.Draw(part, part.Rect, chart, square.Min, draw.Src)
		if has(part, white) != want {
			t.Errorf("the solid outline crosses the square %v: %v", at, !want)
		}
	}
}
