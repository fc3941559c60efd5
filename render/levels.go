package render

import (
	"fmt"
	"image"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/render/internal/atlas"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// Levels returns the renderer as the sink of a [lod.Pyramid], which [Renderer.DrawLevels]
// then draws. A renderer serves one pyramid or one streamer, and not both at a time.
// The sink makes no GL call, and only the chunks that are shown take cells of the atlas.
func (r *Renderer) Levels() lod.Sink[*voxel.Chunk] { return &r.levels }

// DrawLevels is [Renderer.Draw] for a pyramid. It draws the chunks that are shown,
// as far as the viewer's Radius at the coarsest level. Of the tick it reads only Grids.
func (r *Renderer) DrawLevels(cam camera.Camera, tick lod.Result) error {
	v, err := viewOf(tick)
	if err != nil {
		return err
	}
	return r.drawToScreen(cam, v)
}

// ImageLevels is [Renderer.Image] for a pyramid.
func (r *Renderer) ImageLevels(cam camera.Camera, tick lod.Result, width, height int) (*image.RGBA, error) {
	v, err := viewOf(tick)
	if err != nil {
		return nil, err
	}
	return r.drawToImage(cam, v, width, height)
}

func viewOf(tick lod.Result) (view, error) {
	switch n := len(tick.Grids); {
	case n > lod.MaxLevels:
		return view{}, fmt.Errorf("%w: a tick with %d grids; a pyramid has at most %d levels", streaming.ErrInvalid, n, lod.MaxLevels)
	case n == 0: // before the first tick
		return view{grid: streaming.GridInfo{Box: streaming.Box{Min: streaming.Coord{X: 1}}}}, nil
	default:
		return view{grid: tick.Grids[n-1], top: uint8(n - 1)}, nil
	}
}

// levelSink holds a pyramid's resident chunks, and gives the atlas those that are shown.
type levelSink struct {
	renderer *Renderer
	slots    []levelSlot
	shown    int
}

type levelSlot struct {
	key   lod.Key
	chunk *voxel.Chunk
	held  bool
	shown bool
}

// holding returns the slot if it holds that chunk, and else nil.
func (s *levelSink) holding(slot int, k lod.Key) *levelSlot {
	if slot < 0 || slot >= len(s.slots) || !s.slots[slot].held || s.slots[slot].key != k {
		return nil
	}
	return &s.slots[slot]
}

func (s *levelSink) PutLevel(slot int, k lod.Key, chunk *voxel.Chunk) {
	if s.renderer.closed || slot < 0 {
		return
	}
	if slot >= len(s.slots) {
		s.slots = append(s.slots, make([]levelSlot, slot+1-len(s.slots))...)
	}
	at := &s.slots[slot]
	if at.key != k {
		s.Hide(slot, at.key)
	}
	if at.key, at.chunk, at.held = k, chunk, true; at.shown {
		s.renderer.store.atlas.Put(slot, atlas.Place(k), chunk)
	}
}

func (s *levelSink) DropLevel(slot int, k lod.Key) {
	if at := s.holding(slot, k); at != nil {
		s.Hide(slot, k)
		*at = levelSlot{}
	}
}

func (s *levelSink) Show(slot int, k lod.Key) {
	if at := s.holding(slot, k); at != nil && !at.shown {
		at.shown = true
		s.shown++
		s.renderer.store.atlas.Put(slot, atlas.Place(k), at.chunk)
	}
}

func (s *levelSink) Hide(slot int, k lod.Key) {
	if at := s.holding(slot, k); at != nil && at.shown {
		at.shown = false
		s.shown--
		s.renderer.store.atlas.Drop(slot, atlas.Place(k))
	}
}

// checkUnused refuses to draw a pyramid's chunks as a streamer's, which would show one level alone.
func (s *levelSink) checkUnused() error {
	if s.shown == 0 {
		return nil
	}
	return fmt.Errorf("%w: the renderer holds a pyramid's chunks; draw them with DrawLevels or ImageLevels", streaming.ErrInvalid)
}
