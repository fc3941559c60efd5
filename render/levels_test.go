package render

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/color"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// showIn gives the chunks to a renderer as a pyramid would.
func (shown cut) showIn(r *Renderer) {
	slot := 0
	for k, chunk := range shown {
		r.Levels().PutLevel(slot, k, chunk)
		r.Levels().Show(slot, k)
		slot++
	}
}

// tickAround returns the grids of a viewer. Only the coarsest matters to a picture.
func tickAround(pos streaming.Vec3, radius int32, levels int) lod.Result {
	var tick lod.Result
	for level := range levels {
		tick.Grids = append(tick.Grids, gridAround(pos.Scale(1/float64(int(1)<<level)), radius))
	}
	return tick
}

// restingCut returns what a pyramid shows for a viewer at rest: at each level the
// viewer's box widened to whole parents, less the parents of the finer level's.
func restingCut(t testing.TB, source lod.Source[*voxel.Chunk], tick lod.Result) cut {
	t.Helper()
	shown, finer := cut{}, streaming.Box{Min: streaming.Coord{X: 1}}
	for level, grid := range tick.Grids {
		box := grid.Box
		if level < len(tick.Grids)-1 {
			box.Min = streaming.Coord{X: box.Min.X &^ 1, Y: box.Min.Y &^ 1, Z: box.Min.Z &^ 1}
			box.Max = streaming.Coord{X: box.Max.X | 1, Y: box.Max.Y | 1, Z: box.Max.Z | 1}
		}
		for c := range box.All() {
			if k := (lod.Key{Level: uint8(level), Pos: c}); !finer.Contains(c) {
				chunk, err := source.LoadLevel(context.Background(), k)
				must(t, err)
				shown[k] = chunk
			}
		}
		finer = streaming.Box{Min: lod.Key{Pos: box.Min}.Parent().Pos, Max: lod.Key{Pos: box.Max}.Parent().Pos}
	}
	return shown
}

func levelsPicture(t testing.TB, r *Renderer, cam camera.Camera, tick lod.Result, size image.Point) *image.RGBA {
	t.Helper()
	img, err := r.ImageLevels(cam, tick, size.X, size.Y)
	must(t, err)
	return img
}

func matchCut(t *testing.T, r *Renderer, shown cut, cam camera.Camera, tick lod.Result, size image.Point) float64 {
	t.Helper()
	return newOracle(r, shown, tick.Grids...).match(t, levelsPicture(t, r, cam, tick, size), cam)
}

// scattered returns a chunk with a few boxes of the materials, or now and then a uniform one.
func scattered(random *rand.Rand, materials []voxel.Voxel) *voxel.Chunk {
	material := func() voxel.Voxel { return materials[random.IntN(len(materials))] }
	switch random.IntN(24) {
	case 0:
		return voxel.Uniform(material())
	case 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12:
		return new(voxel.Chunk)
	}
	one := chunks{}
	for range 1 + random.IntN(5) {
		var lo, hi cell
		for a := range 3 {
			lo[a] = max(random.Int64N(36)-4, 0)
			hi[a] = min(lo[a]+1+random.Int64N(14), voxel.ChunkSize)
		}
		one.fill(lo, hi, material())
	}
	return one[streaming.Coord{}]
}

// randomCut fills the coarsest grid with chunks that are split, shown or missing at random.
// So fine chunks lie far from the eye and coarse ones around it, as they may while a pyramid loads.
func randomCut(random *rand.Rand, tick lod.Result, materials ...voxel.Voxel) cut {
	shown := cut{}
	var grow func(k lod.Key)
	grow = func(k lod.Key) {
		switch n := random.IntN(100); {
		case n < 22 && k.Level > 0:
			for d := range (streaming.Box{Max: streaming.Coord{X: 1, Y: 1, Z: 1}}).All() {
				grow(lod.Key{Level: k.Level - 1, Pos: streaming.Coord{X: 2*k.Pos.X + d.X, Y: 2*k.Pos.Y + d.Y, Z: 2*k.Pos.Z + d.Z}})
			}
		case n < 95:
			shown[k] = scattered(random, materials)
		}
	}
	top := len(tick.Grids) - 1
	for c := range tick.Grids[top].Box.All() {
		grow(lod.Key{Level: uint8(top), Pos: c})
	}
	return shown
}

// randomCamera looks at a point from within spread/2 of it along each axis.
func randomCamera(random *rand.Rand, at streaming.Vec3, spread float64) camera.Camera {
	near := func() float64 { return (random.Float64() - 0.5) * spread }
	cam := camera.Camera{Pos: at.Add(streaming.Vec3{X: near(), Y: near(), Z: near()}), FOV: 40 + 60*random.Float64()}
	cam.LookAt(at)
	return cam
}

func TestAnyCutAgreesWithTheOracleFromInsideAndOutside(t *testing.T) {
	useGL(t)
	random := rand.New(rand.NewPCG(11, 12))
	// The second place lies across a corner from which the shader counts chunks, and the third is at the end of the world.
	for _, middle := range []streaming.Vec3{{X: -40.3, Y: 3.1, Z: 9.7}, {X: 1 << 27, Y: -(1 << 27), Z: 7.3}, {X: -6.8e10, Z: 6.8e10}} {
		tick := tickAround(middle, 1, 5)
		shown := randomCut(random, tick, 1, 2, 3, 40000)
		r := newRenderer(t, Config{Color: hashColor})
		shown.showIn(r)
		for i, o := range []Options{{}, {NoFog: true, TintLevels: true}, {NoFog: true}} {
			must(t, r.SetOptions(o))
			matchCut(t, r, shown, randomCamera(random, middle, []float64{300, 900, 4000}[i]), tick, medium.Mul(3).Div(4))
		}
	}
}

func TestSixteenLevelsAgreeWithTheOracle(t *testing.T) {
	slow(t)
	useGL(t)
	// A floor of ever coarser rings, each with a pillar on it.
	pillar := chunks{}.fill(cell{12, 0, 12}, cell{20, 9, 20}, 2)[streaming.Coord{}]
	shown := cut{}
	for level := range uint8(lod.MaxLevels) {
		for c := range (streaming.Box{Min: streaming.Coord{X: -2, Y: -2, Z: -2}, Max: streaming.Coord{X: 1, Y: 1, Z: 1}}).All() {
			if k := (lod.Key{Level: level, Pos: c}); level == 0 || min(c.X, c.Y, c.Z) == -2 || max(c.X, c.Y, c.Z) == 1 {
				shown[k] = []*voxel.Chunk{voxel.Uniform(1), voxel.Uniform(1), pillar, new(voxel.Chunk)}[c.Y+2]
			}
		}
	}
	tick := tickAround(streaming.Vec3{}, 2, lod.MaxLevels)
	tick.Grids[lod.MaxLevels-1].Box.Max = streaming.Coord{X: 1, Y: 1, Z: 1}
	r := newRenderer(t, Config{Color: hashColor, Options: Options{TintLevels: true, NoFog: true}})
	shown.showIn(r)
	for _, height := range []float64{5.3, 30000.7} {
		matchCut(t, r, shown, camera.Camera{Pos: streaming.Vec3{X: 1.7, Y: height, Z: 2.9}, Yaw: 17, Pitch: -9}, tick, medium)
	}
}

func TestOnlyShownChunksTakeCellsAndEditsReachThem(t *testing.T) {
	useGL(t)
	block := func(v voxel.Voxel) *voxel.Chunk {
		return chunks{}.fill(cell{4, 4, 4}, cell{28, 28, 28}, v)[streaming.Coord{}]
	}
	r := newRenderer(t, Config{Color: hashColor, Options: Options{NoFog: true}})
	sink, tick := r.Levels(), tickAround(streaming.Vec3{}, 1, 2)
	cam := camera.Camera{Pos: streaming.Vec3{X: 20.3, Y: 30.1, Z: 120.7}}
	parent, child := lod.Key{Level: 1}, lod.Key{}
	for i, step := range []struct {
		do   func()
		want cut
	}{
		{func() { sink.PutLevel(0, parent, block(1)); sink.PutLevel(1, child, block(2)) }, cut{}},
		{func() { sink.Show(0, parent) }, cut{parent: block(1)}},
		{func() { sink.PutLevel(0, parent, block(3)) }, cut{parent: block(3)}},
		{func() { sink.Hide(0, parent); sink.Show(1, child); sink.PutLevel(0, parent, block(4)) }, cut{child: block(2)}},
		{func() { sink.Hide(1, parent); sink.DropLevel(7, child); sink.Show(-1, child) }, cut{child: block(2)}}, // all stale
		{func() { sink.Hide(1, child); sink.DropLevel(1, child); sink.Show(0, parent) }, cut{parent: block(4)}},
		{r.Close, nil},
		{func() { sink.PutLevel(1, child, block(2)); sink.Show(1, child) }, nil},
	} {
		if step.do(); step.want != nil {
			matchCut(t, r, step.want, cam, tick, small)
		}
		if used, _ := r.Cells(); used != len(step.want) {
			t.Fatalf("after step %d, %d cells are used for %d shown chunks", i, used, len(step.want))
		}
	}
}

func TestLevelsRefuseWhatCannotBeDrawn(t *testing.T) {
	useGL(t)
	r := newRenderer(t, Config{Color: hashColor, MaxCells: 4000})
	cut{{Level: 1}: voxel.Uniform(1)}.showIn(r)
	for _, c := range []struct {
		got, want error
		advice    string
	}{
		{r.Draw(camera.Camera{}, gridAround(streaming.Vec3{}, 1)), streaming.ErrInvalid, "DrawLevels"},
		{r.DrawLevels(camera.Camera{}, tickAround(streaming.Vec3{}, 1, 17)), streaming.ErrInvalid, "at most 16"},
		{r.CheckLevels(0, 8, streaming.Coord{}), streaming.ErrInvalid, "from 1 to 16"},
		{r.CheckLevels(7, 9, streaming.Coord{}), ErrTooLarge, "at most 8"},
		{r.CheckLevels(7, 8, streaming.Coord{}), nil, ""},
		{r.DrawLevels(camera.Camera{}, lod.Result{}), nil, ""},
		{r.DrawLevels(camera.Camera{Pos: streaming.Vec3{X: 1e300}}, tickAround(streaming.Vec3{}, 1, 2)), nil, ""},
	} {
		if !errors.Is(c.got, c.want) || (c.want != nil && !strings.Contains(c.got.Error(), c.advice)) {
			t.Errorf("got %v; want %v with %q", c.got, c.want, c.advice)
		}
	}
}

func TestShadowsCrossLevelsBothWays(t *testing.T) {
	useGL(t)
	// Fine ground to the west of x = 0 and coarse ground to the east, each with a tower.
	shown := cut{{Level: 2, Pos: streaming.Coord{Y: -1}}: voxel.Uniform(1), {Pos: streaming.Coord{X: -1, Y: -1}}: voxel.Uniform(1)}
	shown[lod.Key{Level: 2}] = chunks{}.fill(cell{10, 0, 0}, cell{12, 20, 2}, 1)[streaming.Coord{}]
	shown[lod.Key{Pos: streaming.Coord{X: -1}}] = chunks{}.fill(cell{8, 0, 20}, cell{12, 32, 28}, 1)[streaming.Coord{}]
	r := newRenderer(t, Config{Color: grey, Options: Options{NoFog: true}})
	shown.showIn(r)
	ground := func(x, z, sunX float64) uint8 {
		light := DefaultLight()
		light.Sun = streaming.Vec3{X: sunX, Y: 0.5}
		must(t, r.SetLight(light))
		cam := camera.Camera{Pos: streaming.Vec3{X: x, Y: 3, Z: z}, Pitch: -90}
		return levelsPicture(t, r, cam, tickAround(cam.Pos, 1, 3), image.Pt(1, 1)).Pix[0]
	}
	if lit, shaded := ground(-9.5, 4.5, -1), ground(-9.5, 4.5, 1); shaded > lit-20 {
		t.Errorf("the coarse tower's shadow takes fine ground from %d to %d", lit, shaded)
	}
	if lit, shaded := ground(9.5, 24.5, 1), ground(9.5, 24.5, -1); shaded > lit-20 {
		t.Errorf("the fine tower's shadow takes coarse ground from %d to %d", lit, shaded)
	}
}

func TestFogClosesAtTheHorizonAndHazeGrowsTowardsIt(t *testing.T) {
	useGL(t)
	const levels, horizon = 7, 2 * voxel.ChunkSize << 6
	wide, ground := tickAround(streaming.Vec3{}, 4, levels), cut{}
	for c := range wide.Grids[levels-1].Box.All() {
		if c.Y == -1 {
			ground[lod.Key{Level: levels - 1, Pos: c}] = voxel.Uniform(1)
		}
	}
	r := newRenderer(t, Config{Color: func(voxel.Voxel) color.RGBA { return color.RGBA{} }})
	ground.showIn(r)
	narrow := tickAround(streaming.Vec3{}, 2, levels)
	wide.Grids[levels-1].Reach = narrow.Grids[levels-1].Reach
	cam := camera.Camera{Pos: streaming.Vec3{X: 0.1, Y: 100, Z: 0.1}, Yaw: -40, FOV: 20}
	if !bytes.Equal(levelsPicture(t, r, cam, narrow, small).Pix, levelsPicture(t, r, cam, wide, small).Pix) {
		t.Error("the edge of the view shows")
	}
	// The ground is black, so its blue is all from the air. At an eighth of the way fog alone would add less than 1.
	last := 10
	for _, distance := range []float64{horizon / 8, horizon / 4, horizon / 2, horizon} {
		cam.LookAt(streaming.Vec3{Z: -distance})
		blue := int(levelsPicture(t, r, cam, narrow, image.Pt(1, 1)).Pix[2])
		if blue <= last {
			t.Errorf("at %v the air adds %d, and nearer %d", distance, blue, last)
		}
		last = blue
	}
}
