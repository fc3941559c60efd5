package vox

import (
	"bytes"
	"fmt"
	"image/color"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

func TestScenesGiveTheirCells(t *testing.T) {
	understated := voxFile(dot(1), dot(2), move(0, 1), shape(1, 1))
	clear(understated[16:20])
	origin := point{0, 0, -1}
	for name, c := range map[string]struct {
		file []byte
		want cells
	}{
		"z becomes up, unmirrored": {
			voxFile(modelChunks([3]int{3, 3, 3}, [4]byte{2, 1, 1, 1}, [4]byte{1, 2, 1, 2}, [4]byte{1, 1, 2, 3})),
			cells{{1, 0, -1}: 1, {0, 0, -2}: 2, {0, 1, -1}: 3}},
		"PACK with several models shows the first": {voxFile(chunk("PACK", 2), dot(1), dot(2)), cells{origin: 1}},
		"unknown chunks and their children are skipped": {
			voxFile(encode([]byte("NEW!"), 3, len(dot(9)), []byte("abc"), dot(9)), dot(1), chunk("IMAP", make([]byte, 256))), cells{origin: 1}},
		"animation that swaps models shows frame 0": {
			voxFile(dot(1), dot(2), dot(3), chunk("nSHP", 0, dict(), 3, 0, dict("_f", "9"), 1, dict("_f", "0"), 2, dict("_f", "4"))), cells{origin: 2}},
		"the earliest key frame applies": {
			voxFile(dot(1), chunk("nTRN", 0, dict(), 1, -1, -1, 2, dict("_f", "20", "_t", "9 9 9"), dict("_f", "3", "_t", "1 0 0")), shape(1, 0)), cells{{1, 0, -1}: 1}},
		"a transform without frames does nothing": {voxFile(dot(1), chunk("nTRN", 0, dict(), 1, -1, -1, 0), shape(1, 0)), cells{origin: 1}},
		"a translation may be written as floats":  {voxFile(dot(1), move(0, 1, "_t", " 2.0  0 -1.0"), shape(1, 0)), cells{{2, -1, -1}: 1}},
		"a hidden layer hides what is below": {
			voxFile(dot(1), dot(2), group(0, 1, 2), shape(1, 0), chunk("nTRN", 2, dict(), 3, -1, 5, 1, dict()), move(3, 4), shape(4, 1),
				chunk("LAYR", 5, dict("_hidden", "1"), -1)), cells{origin: 1}},
		"a node shared with a hidden parent still shows": {
			voxFile(dot(1), group(0, 1, 2), chunk("nTRN", 1, dict("_hidden", "1"), 3, -1, -1, 1, dict()), move(2, 3, "_t", "1 0 0"), shape(3, 0)), cells{{1, 0, -1}: 1}},
		"everything hidden":                   {voxFile(dot(1), chunk("nSHP", 0, dict("_hidden", "1"), 1, 0, dict())), cells{}},
		"the later instance wins":             {voxFile(dot(1), dot(2), group(0, 2, 1), shape(1, 0), shape(2, 1)), cells{origin: 1}},
		"colour 0 does not erase":             {voxFile(dot(1), dot(0), group(0, 1, 2), shape(1, 0), shape(2, 1)), cells{origin: 1}},
		"an empty model keeps its id":         {voxFile(modelChunks([3]int{}), dot(2), group(0, 1, 2), shape(1, 0), shape(2, 1)), cells{origin: 2}},
		"MAIN's size left at 0":               {understated, cells{origin: 2}},
		"bytes after the end":                 {append(voxFile(dot(1)), "saved by some exporter"...), cells{origin: 1}},
		"a voxel outside the size is skipped": {voxFile(modelChunks([3]int{1, 1, 1}, [4]byte{0, 0, 0, 1}, [4]byte{0, 1, 0, 2})), cells{origin: 1}},
		"a scene with no model":               {voxFile(move(0, 1), group(1)), cells{}},
		"a file with no chunk":                {voxFile(), cells{}},
		"a damaged material":                  {voxFile(dot(1), chunk("MATL", 1, 99), chunk("MATT")), cells{origin: 1}},
		"nesting just within the limit":       {voxFile(dot(1), chain(0, maxDepth-1)), cells{origin: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			if got := cellsOf(t, mustRead(t, c.file)); !maps.Equal(got, c.want) {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
}

// The model here follows the format's description: matrices, applied to each voxel's centre.
func TestAnySceneGraphMatchesMatrixArithmetic(t *testing.T) {
	type step struct {
		m [3][3]float64
		t [3]float64
	}
	parameters := property.Parameters(t, 100)
	parameters.MinSuccessfulTests = 40
	properties := gopter.NewProperties(parameters)
	properties.Property("cells", prop.ForAll(func(seed uint64) bool {
		r := rand.New(rand.NewPCG(seed, 0))
		size := [3]int{1 + r.IntN(70), 1 + r.IntN(40), 1 + r.IntN(40)}
		voxels := make([][4]byte, 1+r.IntN(2*brickCount)) // sorted by brick or not
		for i := range voxels {
			voxels[i] = [4]byte{byte(r.IntN(size[0])), byte(r.IntN(size[1])), byte(r.IntN(size[2])), byte(1 + r.IntN(255))}
		}
		chunks, want, next := [][]byte{modelChunks(size, voxels...)}, cells{}, 0
		var add func(above []step) int
		add = func(above []step) int {
			id := next
			next += 2
			var s step
			columns, signs := r.Perm(3), r.IntN(8)
			for i := range 3 {
				s.m[i][columns[i]], s.t[i] = float64(1-2*(signs>>i&1)), float64(r.IntN(61)-30)
			}
			chunks = append(chunks, move(id, id+1, "_r", strconv.Itoa(columns[0]|columns[1]<<2|signs<<4), "_t", fmt.Sprint(s.t[0], s.t[1], s.t[2])))
			steps := append([]step{s}, above...)
			if len(steps) < 3 && r.IntN(4) > 0 {
				g := group(id+1, add(steps), add(steps))
				chunks = append(chunks, g)
				return id
			}
			chunks = append(chunks, shape(id+1, 0))
			for _, v := range voxels {
				var p [3]float64
				for i := range p {
					p[i] = float64(v[i]) + 0.5 - float64(size[i]/2)
				}
				for _, s := range steps {
					q := s.t
					for i := range q {
						q[i] += s.m[i][0]*p[0] + s.m[i][1]*p[1] + s.m[i][2]*p[2]
					}
					p = q
				}
				want[point{int64(math.Floor(p[0])), int64(math.Floor(p[2])), -1 - int64(math.Floor(p[1]))}] = voxel.Voxel(v[3])
			}
			return id
		}
		add(nil)
		return maps.Equal(cellsOf(t, mustRead(t, voxFile(chunks...))), want)
	}, gen.UInt64().WithShrinker(gopter.NoShrinker)))
	properties.TestingRun(t)
}

func TestColourIndexIsOnePastItsPaletteEntry(t *testing.T) {
	palette := make([]byte, 1024)
	copy(palette, []byte{1, 2, 3, 0})
	copy(palette[4*254:], []byte{4, 5, 6, 7})
	own, standard := mustRead(t, voxFile(dot(1), chunk("RGBA", palette))), mustRead(t, voxFile(dot(1)))
	got := []color.RGBA{own.Color(0), own.Color(1), own.Color(255), standard.Color(2), standard.Color(215), standard.Color(216), standard.Color(255)}
	want := []color.RGBA{{}, {1, 2, 3, 255}, {4, 5, 6, 255}, {255, 255, 0xcc, 255}, {0, 0, 0x33, 255}, {0xee, 0, 0, 255}, {0x11, 0x11, 0x11, 255}}
	if !slices.Equal(got, want) || own.Color(60000).A != 255 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestShortPaletteKeepsTheOtherDefaultColours(t *testing.T) {
	w := mustRead(t, voxFile(dot(1), chunk("RGBA", []byte{200, 30, 30, 255, 9})))
	if w.Color(1) != (color.RGBA{200, 30, 30, 255}) || w.Color(2) != (color.RGBA{255, 255, 0xcc, 255}) {
		t.Errorf("got %v and %v", w.Color(1), w.Color(2))
	}
}

func TestGlassAndGlowComeFromTheFile(t *testing.T) {
	material := func(pairs ...any) []byte { return chunk("MATL", 7, dict(pairs...)) }
	for name, c := range map[string]struct {
		chunk []byte
		want  finish
	}{
		"glass":                {material("_type", "_glass", "_alpha", "0.5", "_emit", "1"), finish{0.5, 0}},
		"newer glass":          {material("_type", "_glass", "_trans", "0.25", "_alpha", "0.5"), finish{0.25, 0}},
		"older glass":          {material("_type", "_glass", "_weight", "1"), finish{clearest, 0}},
		"lamp":                 {material("_type", "_emit", "_emit", "0.25", "_flux", "1"), finish{0, 0.5}},
		"bright lamp":          {material("_type", "_emit", "_emit", "1", "_flux", "4"), finish{0, 1}},
		"values of other type": {material("_type", "_metal", "_alpha", "0.5", "_emit", "1"), finish{}},
		"not a number":         {material("_type", "_glass", "_alpha", "NaN"), finish{}},
		"index out of range":   {chunk("MATL", 263, dict("_type", "_glass", "_alpha", "0.5")), finish{}},
		"MATT glass":           {chunk("MATT", 7, 2, int(math.Float32bits(0.75)), 0), finish{0.75, 0}},
		"MATT lamp":            {chunk("MATT", 7, 3, int(math.Float32bits(0.5)), 0), finish{0, 0.5}},
	} {
		w := mustRead(t, voxFile(dot(7), c.chunk))
		want := voxel.Material{Color: w.Color(7), Transparency: c.want.transparency, Emission: c.want.emission}
		if got := w.Material(7); got != want || w.Material(8) != (voxel.Material{Color: w.Color(8)}) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestBadFileIsRefusedCheaplyWithItsCause(t *testing.T) {
	const huge = math.MaxInt32
	size := chunk("SIZE", 1, 1, 1)
	var far, shared []byte
	for id := range 20 {
		far = append(far, move(id, id+1, "_t", "2147483647 0 0")...)
	}
	for id := range 15 {
		shared = append(shared, group(id, id+1, id+1)...)
	}
	for name, c := range map[string]struct {
		file []byte
		want string
	}{
		"empty":                {nil, "not a MagicaVoxel file"},
		"no MAIN":              {encode([]byte("VOX "), 150, size), "not MAIN"},
		"Teardown":             {voxFile(size, chunk("TDCZ", 0)), "Teardown"},
		"chunk size":           {voxFile(encode([]byte("XYZI"), huge, 0)), "larger than"},
		"negative chunk size":  {voxFile(encode([]byte("XYZI"), -12, 0)), "larger than"},
		"voxel count":          {voxFile(size, chunk("XYZI", huge)), "count of 2147483647 voxels is larger"},
		"negative count":       {voxFile(size, chunk("XYZI", -1)), "is larger"},
		"model count":          {voxFile(chunk("PACK", huge), dot(1)), "models is larger"},
		"child count":          {voxFile(dot(1), chunk("nGRP", 0, dict(), huge)), "children is larger"},
		"frame count":          {voxFile(dot(1), chunk("nTRN", 0, dict(), 1, -1, -1, huge)), "frames is larger"},
		"attribute count":      {voxFile(dot(1), chunk("LAYR", 0, huge)), "attributes is larger"},
		"string length":        {voxFile(dot(1), chunk("LAYR", 0, 1, huge, 0)), "characters is larger"},
		"model size":           {voxFile(modelChunks([3]int{1, huge, 1})), "limit"},
		"XYZI alone":           {voxFile(chunk("XYZI", 0)), "no SIZE"},
		"SIZE alone":           {voxFile(dot(1), size), "no XYZI"},
		"SIZE twice":           {voxFile(size, dot(1)), "no XYZI"},
		"cycle":                {voxFile(dot(1), move(0, 1), group(1, 2), move(2, 1)), "cycle"},
		"own child":            {voxFile(dot(1), move(0, 0)), "cycle"},
		"missing node":         {voxFile(dot(1), move(0, 7)), "node 7, which is missing"},
		"missing model":        {voxFile(dot(1), shape(0, 1)), "model 1"},
		"negative model":       {voxFile(dot(1), shape(0, -1)), "model -1"},
		"node twice":           {voxFile(dot(1), shape(0, 0), shape(0, 0)), "twice"},
		"rotation":             {voxFile(dot(1), move(0, 1, "_r", "5"), shape(1, 0)), "not a rotation"},
		"translation":          {voxFile(dot(1), move(0, 1, "_t", "1 NaN 3"), shape(1, 0)), "not a translation"},
		"short translation":    {voxFile(dot(1), move(0, 1, "_t", "1 2"), shape(1, 0)), "not a translation"},
		"distance":             {voxFile(dot(1), far, shape(20, 0)), "further from the origin"},
		"nesting":              {voxFile(dot(1), chain(0, maxDepth)), "nesting"},
		"nesting, node shared": {voxFile(dot(1), group(0, 600, 1), chain(1, maxDepth)), "nesting"},
		"instances":            {voxFile(dot(1), doubling(200)), "more instances than the limit"},
		"instances, few bytes": {voxFile(dot(1), doubling(17)), "more instances than the limit"},
		"nodes":                {voxFile(dot(1), shared, chain(15, 900)), "more nodes than the limit"},
		"overlap":              {voxFile(cube(32), doubling(14)), "overlap"},
	} {
		t.Run(name, func(t *testing.T) {
			var err error
			if n := allocated(func() { _, err = read(c.file) }); n > 4<<20 {
				t.Errorf("%d bytes were allocated", n)
			}
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

var smallScene = voxFile(dot(1), cube(2), move(0, 1), group(1, 2, 4), move(2, 3, "_r", "40", "_t", "5 -6 70"), shape(3, 0),
	move(4, 5, "_f", "1"), shape(5, 1), chunk("LAYR", 0, dict("_hidden", "0"), -1))

func TestFileCutAnywhereIsRefused(t *testing.T) {
	for n := len(magic); n < len(smallScene); n++ {
		_, err := read(smallScene[:n])
		_, errShrunk := Read(bytes.NewReader(smallScene[:n]), int64(len(smallScene)))
		if !strings.Contains(fmt.Sprint(err), "cut short") || !strings.Contains(fmt.Sprint(errShrunk), "cut short") {
			t.Fatalf("after %d bytes: %v; with the full size claimed: %v", n, err, errShrunk)
		}
	}
}

func TestFarAndSharedInstancesCostNoMemoryForGapsOrCopies(t *testing.T) {
	const copies, gap = 1000, 2_000_000
	chunks, children := [][]byte{cube(64), shape(1, 0)}, []any{}
	for i := range copies {
		chunks, children = append(chunks, move(2+i, 1, "_t", fmt.Sprint(i*gap, -i*gap, 0))), append(children, 2+i)
	}
	data := voxFile(append(chunks, group(0, children...))...)
	var w *World
	if n := allocated(func() { w = mustRead(t, data) }); n > 10*uint64(len(data)) {
		t.Errorf("%d bytes were allocated for a file of %d", n, len(data))
	}
	for at, want := range map[int64]voxel.Voxel{0: 1, gap / 2: 0, (copies - 1) * gap: 1} {
		c, x, y, z := voxel.Locate(at, 0, at)
		if chunk, err := w.Load(t.Context(), c); err != nil || chunk.At(x, y, z) != want {
			t.Errorf("at %d: want %d, error %v", at, want, err)
		}
	}
	if f := w.Focus(); f.Max.Sub(f.Min) != (streaming.Vec3{X: 64, Y: 64, Z: 64}) {
		t.Errorf("the focus %+v is not on one object", f)
	}
}

func TestFocusLooksIntoARoomFromItsOpenCorner(t *testing.T) {
	const n = 30
	for _, wall := range [][2]byte{{0, 0}, {0, n - 1}, {n - 1, 0}, {n - 1, n - 1}} {
		var voxels [][4]byte
		for a := range byte(n) {
			for b := range byte(n) {
				voxels = append(voxels, [4]byte{a, b, 0, 2 + (a*7+b*3)%11}, [4]byte{wall[0], a, b, 1}, [4]byte{a, wall[1], b, 1})
			}
		}
		f := mustRead(t, voxFile(modelChunks([3]int{n, n, n}, voxels...))).Focus()
		if (f.Facing.X > 0) != (wall[0] > 0) || (f.Facing.Z < 0) != (wall[1] > 0) {
			t.Errorf("with walls at %v the view is along %v", wall, f.Facing)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(smallScene)
	f.Add(voxFile(chunk("PACK", 1), dot(1), doubling(3)))
	f.Fuzz(func(t *testing.T, data []byte) {
		w, err := read(data)
		if err != nil {
			return
		}
		focus := w.Focus()
		bounds, _ := w.Bounds()
		if !bounds.Contains(streaming.Grid{}.ChunkAt(focus.Target)) {
			t.Errorf("the focus %+v is outside the bounds %v", focus, bounds)
		}
		for _, in := range w.instances[:min(len(w.instances), 4)] {
			v := in.model.voxels[0]
			p := in.place.apply(point{int64(v[0]), int64(v[1]), int64(v[2])})
			c, x, y, z := voxel.Locate(p[0], p[1], p[2])
			if chunk, err := w.Load(t.Context(), c); err != nil || chunk.At(x, y, z) == 0 || !bounds.Contains(c) {
				t.Errorf("the voxel at %v is missing (%v)", p, err)
			}
		}
	})
}
