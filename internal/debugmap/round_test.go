package debugmap_test

import (
	"math/rand/v2"
	"testing"

	"github.com/chunkstream/chunkstream/internal/debugmap"
	"github.com/chunkstream/chunkstream/streaming"
)

// turns returns how often an outline goes clockwise round a cell.
func turns(corners []int, column, row int) (n int) {
	for i := 0; i < len(corners); i += 2 {
		x, from, to := corners[i], corners[i+1], corners[(i+3)%len(corners)]
		switch {
		case x <= column:
		case from <= row && row < to:
			n++
		case to <= row && row < from:
			n--
		}
	}
	return n
}

func TestRoundOutlinesEncloseExactlyTheSquaresOfEachRadius(t *testing.T) {
	random, outlined := rand.New(rand.NewPCG(1, 2)), 0
	bounds := streaming.Box{Min: streaming.Coord{X: -2, Y: -3, Z: -9}, Max: streaming.Coord{X: 9, Y: 9, Z: 3}}
	for i := range 60 {
		grid := []streaming.Grid{{}, {Bounds: &bounds}, flat, {ChunkSize: streaming.Vec3{X: 32, Z: 32}}}[i%4]
		w, radius := newWorld(t, grid), random.IntN(5)
		w.add(streaming.Loader{
			Pos: streaming.Vec3{X: 40, Y: -3, Z: 7}, Round: true, Cap: streaming.Coord{X: random.Int32N(5), Y: random.Int32N(4)},
			Radius: radius, PreloadRadius: radius + random.IntN(3) - 1, UnloadRadius: radius + random.IntN(3),
		})
		for range 3 {
			w.capture(debugmap.Query{})
		}
		// The map is often too small for the view, and off its middle.
		m := w.capture(debugmap.Query{At: &streaming.Coord{X: random.Int32N(7) - 2, Y: random.Int32N(7) - 4, Z: random.Int32N(5)}, Reach: 2 + random.IntN(7)})
		l := m.Loaders[0]
		for cell, mark := range m.Marks {
			for name, c := range map[string]struct {
				rect   debugmap.MapRect
				inside bool
			}{
				"Radius":        {l.Load, mark == debugmap.Loaded},
				"PreloadRadius": {l.Preload, mark == debugmap.Loaded || mark == debugmap.Preloaded},
				"UnloadRadius":  {l.Unload, m.RefCounts[cell] > 0},
			} {
				n := turns(c.rect.Corners, cell%m.Side, cell/m.Side)
				if (n == 1) != c.inside || (c.rect.W == 0) != (c.rect.Corners == nil) {
					t.Fatalf("case %d: %s is %+v, and goes %d times round square %d of %q", i, name, c.rect, n, cell, picture(m))
				}
				outlined += n
			}
		}
	}
	if outlined < 1000 {
		t.Errorf("only %d squares were inside an outline", outlined)
	}
}
