package voxel_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

type vec = streaming.Vec3

const (
	rock voxel.Voxel = 1 + iota
	water
	turf
	weed
	ghost
)

func stopsAtRock(v voxel.Voxel) bool { return v == rock }

// scene is a list of voxels in an endless void, less some missing chunks.
type scene struct {
	voxels  map[[3]int64]voxel.Voxel
	chunks  map[streaming.Coord]*voxel.Chunk
	missing map[streaming.Coord]bool
}

func newScene() *scene {
	return &scene{map[[3]int64]voxel.Voxel{}, map[streaming.Coord]*voxel.Chunk{}, map[streaming.Coord]bool{}}
}

func (s *scene) set(x, y, z int64, v voxel.Voxel) {
	c, lx, ly, lz := voxel.Locate(x, y, z)
	if s.missing[c] {
		return
	}
	if s.chunks[c] == nil {
		s.chunks[c] = voxel.Uniform(0)
	}
	s.chunks[c].Set(lx, ly, lz, v)
	s.voxels[[3]int64{x, y, z}] = v
}

func (s *scene) get(c streaming.Coord) (*voxel.Chunk, bool) {
	if s.missing[c] {
		return nil, false
	}
	if chunk := s.chunks[c]; chunk != nil {
		return chunk, true
	}
	return voxel.Uniform(0), true
}

// randomScene scatters voxels around a corner where eight chunks meet, and returns that corner.
func randomScene(r *rand.Rand) (*scene, vec) {
	s := newScene()
	c := streaming.Coord{X: r.Int32N(5) - 3, Y: r.Int32N(5) - 3, Z: r.Int32N(2001) - 1000}
	if r.IntN(3) == 0 {
		s.missing[streaming.Coord{X: c.X - r.Int32N(2), Y: c.Y - r.Int32N(2), Z: c.Z - r.Int32N(2)}] = true
	}
	near := func(v int32) int64 { return int64(v)*32 + r.Int64N(14) - 7 }
	for range r.IntN(300) {
		s.set(near(c.X), near(c.Y), near(c.Z), rock+voxel.Voxel(r.IntN(2)))
	}
	return s, vec{X: float64(c.X) * 32, Y: float64(c.Y) * 32, Z: float64(c.Z) * 32}
}

func axes(v vec) [3]float64 { return [3]float64{v.X, v.Y, v.Z} }

func randomVec(r *rand.Rand, size float64) vec {
	return vec{X: 2*r.Float64() - 1, Y: 2*r.Float64() - 1, Z: 2*r.Float64() - 1}.Scale(size)
}

// randomWay returns a start, and a move through the scene of any length, at times along an axis or a plane.
func randomWay(r *rand.Rand, centre vec) (start, move vec) {
	move = randomVec(r, math.Pow(10, 4.5*r.Float64()-1))
	for _, part := range []*float64{&move.X, &move.Y, &move.Z} {
		if r.IntN(5) == 0 {
			*part = 0
		}
	}
	return centre.Add(randomVec(r, 7)).Sub(move.Scale(r.Float64())), move
}

// overlap returns the times between which a moving box overlaps a cube.
func overlap(lo, hi, move vec, corner [3]int64, edge float64) (enter, leave float64) {
	enter, leave = math.Inf(-1), math.Inf(1)
	for i, m := range axes(move) {
		a, b := float64(corner[i])-axes(hi)[i], float64(corner[i])+edge-axes(lo)[i]
		if m != 0 {
			enter, leave = max(enter, min(a/m, b/m)), min(leave, max(a/m, b/m))
		} else if a >= 0 || b <= 0 {
			return 1, 0
		}
	}
	return enter, leave
}

// bruteForce tries every rock and every missing chunk. It returns the time of the first hit, or 1.
func (s *scene) bruteForce(lo, hi, move vec, rockAtStartCounts bool) (voxel.HitKind, float64) {
	kind, first := voxel.Clear, 1.0
	for c := range s.missing {
		if enter, leave := overlap(lo, hi, move, [3]int64{int64(c.X) * 32, int64(c.Y) * 32, int64(c.Z) * 32}, 32); enter < leave && leave > 0 && enter < first {
			kind, first = voxel.Missing, max(enter, 0)
		}
	}
	for p, v := range s.voxels {
		enter, leave := overlap(lo, hi, move, p, 1)
		if v == rock && enter < leave && leave > 0 && (enter >= 0 || rockAtStartCounts) && enter <= first && (enter >= 0 || first > 0) {
			kind, first = voxel.Blocked, max(enter, 0)
		}
	}
	return kind, first
}

// check returns what is wrong with a hit, or "".
func (s *scene) check(hit voxel.Hit, lo, hi, move vec, rockAtStartCounts bool) string {
	kind, t := s.bruteForce(lo, hi, move, rockAtStartCounts)
	if hit.Kind != kind || hit.Moved.Sub(move.Scale(t)).Len() > 1e-6 || math.Abs(hit.Distance-t*move.Len()) > 1e-6 {
		return fmt.Sprintf("%v to %v by %v: got %+v, want %v at time %v", lo, hi, move, hit, kind, t)
	}
	if kind != voxel.Blocked || t == 0 {
		return ""
	}
	// The box must touch the named voxel, on the face that the normal names.
	p := [3]int64{hit.X, hit.Y, hit.Z}
	face := hit.Normal.Dot(vec{X: float64(p[0]) + 0.5, Y: float64(p[1]) + 0.5, Z: float64(p[2]) + 0.5}) + 0.5
	gap := min(hit.Normal.Dot(lo.Add(hit.Moved)), hit.Normal.Dot(hi.Add(hit.Moved))) - face
	if enter, _ := overlap(lo, hi, move, p, 1); s.voxels[p] != rock || hit.Voxel != rock || math.Abs(enter-t) > 1e-9 || hit.Normal.Len() != 1 || math.Abs(gap) > 1e-6 {
		return fmt.Sprintf("%v to %v by %v: %+v names the wrong voxel or face", lo, hi, move, hit)
	}
	return ""
}

// forAll runs a check, which returns what is wrong or "", on random numbers.
func forAll(t *testing.T, runs int, check func(*rand.Rand) string) {
	t.Helper()
	properties := gopter.NewProperties(property.Parameters(t, runs))
	properties.Property(t.Name(), prop.ForAll(func(seed uint64) string {
		return check(rand.New(rand.NewPCG(seed, 0)))
	}, gen.UInt64().WithShrinker(gopter.NoShrinker)))
	properties.TestingRun(t)
}

func TestRaycastMatchesBruteForce(t *testing.T) {
	t.Parallel()
	forAll(t, 200, func(r *rand.Rand) string {
		s, centre := randomScene(r)
		for range 20 {
			start, move := randomWay(r, centre)
			hit := voxel.Raycast(s.get, start, move.Scale(math.Pow(10, 400*r.Float64()-200)), move.Len(), stopsAtRock)
			if fault := s.check(hit, start, start, move, true); fault != "" {
				return fault
			}
		}
		return ""
	})
}

func TestSweepMatchesBruteForce(t *testing.T) {
	t.Parallel()
	// The oracle knows nothing of the overlap that counts as touching, so a box
	// that only grazes something is judged as a little smaller or larger too.
	skin := vec{X: 1e-5, Y: 1e-5, Z: 1e-5}
	forAll(t, 200, func(r *rand.Rand) string {
		s, centre := randomScene(r)
		for range 20 {
			lo, move := randomWay(r, centre)
			hi := lo.Add(vec{X: 1.5, Y: 1.5, Z: 1.5}).Add(randomVec(r, 1.4))
			_, small := s.bruteForce(lo.Add(skin), hi.Sub(skin), move, false)
			_, large := s.bruteForce(lo.Sub(skin), hi.Add(skin), move, false)
			if math.Abs(small-large)*move.Len() > 1e-3 {
				continue
			}
			if fault := s.check(voxel.Sweep(s.get, lo, hi, move, stopsAtRock), lo, hi, move, false); fault != "" {
				return fault
			}
		}
		return ""
	})
}

// Moves on the grid hit edges and corners exactly, and each one starts where rounding left the last.
func TestNothingSlidesOutOfARoomWithThinWalls(t *testing.T) {
	t.Parallel()
	forAll(t, 100, func(r *rand.Rand) string {
		const inner = 6
		s, at := newScene(), []int64{-3, -35, 29, 1<<33 - 3, -1<<35 - 3}[r.IntN(5)]
		for i := range int64(8 * 8 * 8) {
			if x, y, z := i%8-1, i/8%8-1, i/64-1; min(x, y, z) < 0 || max(x, y, z) == inner {
				s.set(at+x, at+y, at+z, rock)
			}
		}
		corner := vec{X: 1, Y: 1, Z: 1}.Scale(float64(at))
		half := []vec{{X: 0.3, Y: 0.9, Z: 0.3}, {X: 0.5, Y: 1, Z: 0.5}, {}}[r.IntN(3)]
		pos := corner.Add(vec{X: 3, Y: 3, Z: 3})
		for range 300 {
			move := randomVec(r, math.Pow(10, 16*r.Float64()-8))
			if r.IntN(2) == 0 {
				move = vec{X: float64(r.IntN(3) - 1), Y: float64(r.IntN(3) - 1), Z: float64(r.IntN(3) - 1)}.Scale(float64(r.IntN(20)) / 2)
			}
			moved, _ := voxel.Slide(s.get, pos.Sub(half), pos.Add(half), move, nil)
			pos = pos.Add(moved)
			for i, p := range axes(pos.Sub(corner)) {
				if h := axes(half)[i]; !(p-h > -1e-3 && p+h < inner+1e-3) {
					return fmt.Sprintf("a box of half size %v got to %v in the room at %d by %v", half, pos.Sub(corner), at, move)
				}
			}
		}
		return ""
	})
}

func TestWalkerSlidesAlongFloorAndWall(t *testing.T) {
	s := newScene()
	for i := range int64(40 * 40) {
		s.set(i%40-20, -1, i/40-20, rock)
		s.set(3, i%40, i/40-20, rock)
	}
	moved, blocked := voxel.Slide(s.get, vec{Y: 2}, vec{X: 1, Y: 4, Z: 1}, vec{X: 8, Y: -16, Z: -4}, nil)
	if moved != (vec{X: 2, Y: -2, Z: -4}) || blocked != (vec{X: -1, Y: 1}) {
		t.Errorf("moved %v, blocked %v", moved, blocked)
	}
}

func TestMissingChunkIsNotAnEmptyOne(t *testing.T) {
	s := newScene()
	s.missing[streaming.Coord{Y: -1}] = true
	lo, hi, down := vec{X: 1, Y: 5, Z: 1}, vec{X: 2, Y: 7, Z: 2}, vec{Y: -50}
	want := voxel.Hit{Kind: voxel.Missing, X: 1, Y: -1, Z: 1, Normal: vec{Y: 1}, Moved: vec{Y: -5}, Distance: 5}
	if ray, box := voxel.Raycast(s.get, lo, down, math.Inf(1), nil), voxel.Sweep(s.get, lo, hi, down, nil); ray != want || box != want {
		t.Errorf("the ray gives %+v and the box %+v", ray, box)
	}
	if moved, blocked := voxel.Slide(s.get, lo.Sub(vec{Y: 6}), hi, down, nil); moved != (vec{}) || blocked != (vec{Y: 1}) {
		t.Errorf("a box in a missing chunk moved %v, blocked %v", moved, blocked)
	}
}

func TestQueriesWithBadNumbersEndAtOnce(t *testing.T) {
	s, one := newScene(), vec{X: 1, Y: 1, Z: 1}
	for _, bad := range []vec{{X: math.NaN()}, {Y: math.Inf(-1)}} {
		for i, hit := range []voxel.Hit{
			voxel.Raycast(s.get, bad, one, 9, nil), voxel.Raycast(s.get, one, bad, 9, nil), voxel.Raycast(s.get, one, one, math.NaN(), nil),
			voxel.Sweep(s.get, bad, one, one, nil), voxel.Sweep(s.get, one, one, bad, nil), voxel.Raycast(s.get, one.Scale(1e300), one, 9, nil),
		} {
			if hit != (voxel.Hit{Kind: voxel.Missing}) {
				t.Errorf("case %d with %v: %+v", i, bad, hit)
			}
		}
		if moved, _ := voxel.Slide(s.get, one, one, bad, nil); moved != (vec{}) {
			t.Errorf("Slide by %v moved %v", bad, moved)
		}
	}
	if hit := voxel.Raycast(s.get, one, vec{}, math.Inf(1), nil); hit != (voxel.Hit{}) {
		t.Errorf("a ray with no direction: %+v", hit)
	}
}

func TestQueriesDoNotAllocate(t *testing.T) {
	floor, air := voxel.Uniform(rock), voxel.Uniform(0)
	get := func(c streaming.Coord) (*voxel.Chunk, bool) {
		if c.Y < 0 {
			return floor, true
		}
		return air, true
	}
	if n := testing.AllocsPerRun(10, func() {
		voxel.Raycast(get, vec{Y: 50}, vec{X: 1, Y: -1}, 100, nil)
		voxel.Slide(get, vec{Y: 50}, vec{X: 1, Y: 52, Z: 1}, vec{X: 9, Y: -99}, nil)
	}); n > 0 {
		t.Errorf("%v allocations", n)
	}
}
