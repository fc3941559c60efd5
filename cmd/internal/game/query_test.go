package game

import (
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
)

func TestTheCrosshairFindsTheGroundAtTheFinestLevelThatReachesIt(t *testing.T) {
	t.Parallel()
	for height, level := range map[float64]uint8{20.5: 0, 120: 1, 250: 2} {
		g := settle(t, start(t, overFlatland(3, height)))
		want := Target{Chunk: lod.Key{Level: level, Pos: streaming.Coord{Y: -1}}, Distance: height}
		if got, ok := g.Target(); !ok || got != want {
			t.Errorf("from %v: got %+v, %v; want %+v", height, got, ok, want)
		}
		g.Camera.Pitch = 10
		if got, ok := g.Target(); ok {
			t.Errorf("from %v the sky is %+v", height, got)
		}
	}
}
