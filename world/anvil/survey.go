package anvil

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"math"
	"path/filepath"
	"slices"

	"github.com/chunkstream/chunkstream/internal/worldid"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

const (
	// maxSearch bounds the columns read in search of a first block.
	maxSearch = 4 * regionColumns
	// maxFailures ends a search in files that hold nothing readable.
	maxFailures = regionColumns
	// focusReach is how many columns the focus extends from its middle.
	focusReach = 4
)

// area holds the columns from lo to hi, both included.
type area struct{ lo, hi xz }

var noArea = area{xz{math.MaxInt32, math.MaxInt32}, xz{math.MinInt32, math.MinInt32}}

func (a area) with(p xz) area {
	return area{xz{min(a.lo.x, p.x), min(a.lo.z, p.z)}, xz{max(a.hi.x, p.x), max(a.hi.z, p.z)}}
}

// nearestTo orders positions by their distance from a point.
func nearestTo(to xz) func(a, b xz) int {
	distance := func(p xz) int64 {
		dx, dz := int64(p.x)-int64(to.x), int64(p.z)-int64(to.z)
		return dx*dx + dz*dz
	}
	return func(a, b xz) int {
		return cmp.Or(cmp.Compare(distance(a), distance(b)), cmp.Compare(b.z, a.z), cmp.Compare(b.x, a.x))
	}
}

// survey learns what opening a world needs from the tables of its outermost
// regions and from some columns around the starting point.
type survey struct {
	world *World
	level level
	// regions is nearest to the spawn, or else the origin, first.
	regions []xz

	read, failed int
	fault        error // the first failure
	tall         bool
	// refused is set if the budget went on columns that share their data.
	refused error
}

func (w *World) survey(l level) error {
	s := survey{world: w, level: l, tall: l.dataPacks}
	var start xz
	if l.spawn != nil {
		start = xz{l.spawn[0] >> 4, l.spawn[1] >> 4}
	}
	for pos := range w.regions {
		s.regions = append(s.regions, pos)
	}
	slices.SortFunc(s.regions, nearestTo(start.region()))

	var first *column
	if l.spawn != nil {
		first = s.column(start)
	}
	atSpawn := first.hasBlocks()
	if !atSpawn {
		start, first = s.findBlocks()
	}
	if s.read == 0 && s.failed > 0 && s.refused == nil {
		if err := s.refusal(); err != nil {
			return err
		}
	}
	stored := s.extent()
	if first != nil {
		w.focus = s.focus(start, first, atSpawn)
	} else {
		const seaLevel = 63
		lo := streaming.Vec3{X: (float64(stored.lo.x) + float64(stored.hi.x)) * side / 2, Y: seaLevel, Z: (float64(stored.lo.z) + float64(stored.hi.z)) * side / 2}
		w.focus = voxel.Focus{Min: lo, Max: lo.Add(streaming.Vec3{X: side, Y: 1, Z: side}), Target: lo}
	}
	if !w.focus.Inside {
		w.focus.Facing = streaming.Vec3{X: -1, Z: -1}.Unit()
	}
	low, high := int32(lowestUsual), int32(highestUsual)
	if s.tall {
		low, high = lowestSection, highestSection
	}
	// A chunk is two sections wide and high.
	w.bounds = streaming.Box{
		Min: streaming.Coord{X: stored.lo.x >> 1, Y: low >> 1, Z: stored.lo.z >> 1},
		Max: streaming.Coord{X: stored.hi.x >> 1, Y: high >> 1, Z: stored.hi.z >> 1},
	}
	w.id = s.identity(l)
	if l.former != nil {
		w.id = worldid.Corrected(w.id, s.identity(*l.former))
	}
	return s.refused
}

// column returns nil for one that is missing or damaged, and for all once the budget is spent.
func (s *survey) column(pos xz) *column {
	if s.world.work.spent() {
		return nil
	}
	c, err := s.world.column(pos)
	if s.world.work.spent() {
		s.overspentOn(s.world.regions[pos.region()])
	}
	if err != nil {
		s.fail(err)
	} else if c != nil {
		s.read++
		s.tall = s.tall || c.tall
		return c
	}
	return nil
}

// overspentOn decides what it means that the budget ran out in a region. A world
// that is just heavy opens with what is known by then.
func (s *survey) overspentOn(r region) {
	if s.refused == nil && r.sharesData() {
		s.refused = fmt.Errorf("%s: %w", filepath.Base(r.path), errSharedData)
	}
}

func (s *survey) fail(err error) {
	s.failed++
	s.fault = cmp.Or(s.fault, err)
}

// refusal returns the error for a world in which nothing could be read. One
// damaged column alone is never a reason: it fails when it is loaded.
func (s *survey) refusal() error {
	for _, wrongKind := range []error{errMcRegion, errNotTerrain} {
		if errors.Is(s.fault, wrongKind) {
			return wrongKind
		}
	}
	if _, err := s.world.regions[s.regions[0]].stored(); err == nil && s.failed == 1 {
		return nil
	}
	return fmt.Errorf("no column can be read: %w", s.fault)
}

// findBlocks looks for a column with blocks, outwards from the middle of the
// data in and around each region in turn.
func (s *survey) findBlocks() (xz, *column) {
	done := map[xz]bool{}
	for _, centre := range s.regions {
		var columns []xz
		for i := range int32(9) {
			pos := xz{centre.x + i%3 - 1, centre.z + i/3 - 1}
			if r, ok := s.world.regions[pos]; ok && !done[pos] {
				done[pos] = true
				stored, err := r.stored()
				if err != nil {
					s.fail(fmt.Errorf("%s: %w", r.path, err))
				}
				columns = append(columns, stored...)
			}
		}
		slices.SortFunc(columns, nearestTo(middle(columns)))
		for _, pos := range columns {
			if c := s.column(pos); c.hasBlocks() {
				return pos, c
			}
			if s.read >= maxSearch || s.failed > maxFailures || s.world.work.spent() {
				return xz{}, nil
			}
		}
	}
	return xz{}, nil
}

func middle(columns []xz) xz {
	var x, z int64
	for _, c := range columns {
		x, z = x+int64(c.x), z+int64(c.z)
	}
	n := int64(max(len(columns), 1))
	return xz{int32(x / n), int32(z / n)}
}

// extent returns the area of the stored columns. Going from the far regions
// inwards, it need not open those that lie within what it has found.
func (s *survey) extent() area {
	a := noArea
	for _, pos := range slices.Backward(s.regions) {
		r := s.world.regions[pos]
		whole := a.with(r.column(0)).with(r.column(regionColumns - 1))
		if whole == a {
			continue
		}
		stored, err := r.stored()
		if err != nil {
			a = whole // so that its chunks are asked for, and report the error
		}
		for _, c := range stored {
			a = a.with(c)
		}
	}
	if a == noArea {
		return a.with(s.world.regions[s.regions[0]].column(0))
	}
	return a
}

// around yields the columns within focusReach of one.
func around(centre xz) iter.Seq[xz] {
	return func(yield func(xz) bool) {
		const width = 2*focusReach + 1
		for i := range int32(width * width) {
			if !yield(xz{centre.x + i%width - focusReach, centre.z + i/width - focusReach}) {
				return
			}
		}
	}
}

// focus measures the surface around a column with blocks.
func (s *survey) focus(centre xz, middle *column, atSpawn bool) voxel.Focus {
	if s.roofed(middle) {
		if f, ok := s.focusInside(centre); ok {
			return f
		}
	}
	inf := math.Inf(1)
	f := voxel.Focus{Min: streaming.Vec3{X: inf, Y: inf, Z: inf}, Max: streaming.Vec3{X: -inf, Y: -inf, Z: -inf}, Object: true}
	bottom := inf
	for pos := range around(centre) {
		c := middle // which counts even if the budget is spent
		if pos != centre {
			c = s.column(pos)
		}
		if !c.hasBlocks() {
			continue
		}
		f.Object = f.Object && max(pos.x-centre.x, centre.x-pos.x, pos.z-centre.z, centre.z-pos.z) < focusReach
		bottom = min(bottom, float64(c.bottom()))
		for i, top := range c.surface() {
			if top != noGround {
				x, y, z := float64(pos.x*side+int32(i%side)), float64(top), float64(pos.z*side+int32(i/side))
				f.Min = streaming.Vec3{X: min(f.Min.X, x), Y: min(f.Min.Y, y-1), Z: min(f.Min.Z, z)}
				f.Max = streaming.Vec3{X: max(f.Max.X, x+1), Y: max(f.Max.Y, y), Z: max(f.Max.Z, z+1)}
			}
		}
	}
	if f.Object {
		// All of a build, but only the top of a plug of land.
		f.Min.Y = max(bottom, f.Min.Y-side)
	}
	f.Target = f.Min.Add(f.Max).Scale(0.5)
	if f.Object {
		return f
	}
	x, z := int32(math.Floor(f.Target.X)), int32(math.Floor(f.Target.Z))
	if atSpawn {
		x, z = s.level.spawn[0], s.level.spawn[1]
	}
	f.Target.X, f.Target.Z = float64(x)+0.5, float64(z)+0.5
	if c := s.column(xz{x >> 4, z >> 4}); c.hasBlocks() {
		if top := c.surface()[x&(side-1)+side*(z&(side-1))]; top != noGround {
			f.Target.Y = float64(top)
		}
	}
	return f
}

// identity prefers the seed, which stays the same when the world is played on.
// Without one it hashes the list of columns, and the first few, of the stored
// region nearest the origin. Saved edits depend on the very bytes that are
// hashed, so they must not follow from what can be decoded or counts as finished.
func (s *survey) identity(l level) string {
	if l.seed != nil {
		return fmt.Sprintf("anvil seed %d %s", *l.seed, l.dimension)
	}
	const hashedColumns = 64
	hash := sha256.New()
	for _, pos := range slices.SortedFunc(slices.Values(s.regions), nearestTo(xz{})) {
		r := s.world.regions[pos]
		stored, _ := r.stored() // what cannot be read adds nothing
		for i, c := range stored {
			fmt.Fprintln(hash, c.x, c.z)
			if i < hashedColumns && s.refused == nil {
				rec, _ := r.record(c)
				hash.Write(rec.stated)
				if s.world.work.add(len(rec.data)); s.world.work.spent() {
					s.overspentOn(r)
				}
			}
		}
		if len(stored) > 0 {
			break
		}
	}
	return fmt.Sprintf("anvil %x", hash.Sum(nil)[:16])
}
