package render

import (
	"context"
	"math"
	"testing"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// openSea is bottomless water up to a height. Each level has its top at the nearest face.
func openSea(top float64) lod.SourceFunc[*voxel.Chunk] {
	byDepth := map[int64]*voxel.Chunk{0: new(voxel.Chunk), voxel.ChunkSize: voxel.Uniform(water)}
	return func(_ context.Context, k lod.Key) (*voxel.Chunk, error) {
		depth := min(max(int64(math.RoundToEven(math.Ldexp(top, -int(k.Level))))-int64(k.Pos.Y)*voxel.ChunkSize, 0), voxel.ChunkSize)
		if byDepth[depth] == nil {
			byDepth[depth] = chunks{}.fill(cell{}, cell{voxel.ChunkSize, depth, voxel.ChunkSize}, water)[streaming.Coord{}]
		}
		return byDepth[depth], nil
	}
}

func TestLevelSeaShowsNoLineWhereLevelsMeet(t *testing.T) {
	useGL(t)
	// look returns the sea from a height above it, with its edge out of the picture. Fog would tell the distance.
	look := func(top, height float64) []byte {
		cam := camera.Camera{Pos: streaming.Vec3{X: 9.3, Y: top + height, Z: 20.7}, Yaw: 40, FOV: 30}
		cam.Pitch = -16 - height/16
		tick := tickAround(cam.Pos, 2, 5)
		r := newRenderer(t, Config{Material: sampleMaterial, Options: Options{NoFog: true}})
		restingCut(t, openSea(top), tick).showIn(r)
		return levelsPicture(t, r, cam, tick, medium).Pix
	}
	for _, height := range []float64{12, 50} {
		// At 64 every level has a face. From 63 the coarse levels step up, from 65 down, and from 59 both ways.
		want := look(64, height)
		for _, top := range []float64{63, 65, 59} {
			worst := 0
			for i, got := range look(top, height) {
				worst = max(worst, int(got)-int(want[i]), int(want[i])-int(got))
			}
			if worst > 3 {
				t.Errorf("from %v above a sea with its top at %v, a pixel is off by %d", height, top, worst)
			}
		}
	}
}
