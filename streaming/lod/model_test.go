package lod_test

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
)

// The model knows the loaders and what the sink was told, and checks the rules of
// the cut by brute force. It uses none of the product's geometry.

type cell = [3]int

func cellOf(c streaming.Coord) cell { return cell{int(c.X), int(c.Y), int(c.Z)} }

func keyOf(level int, c cell) lod.Key {
	return lod.Key{Level: uint8(level), Pos: streaming.Coord{X: int32(c[0]), Y: int32(c[1]), Z: int32(c[2])}}
}

func floorDiv(a, b int) int { return int(math.Floor(float64(a) / float64(b))) }

// above returns the chunk of a coarser level that holds k.
func above(k lod.Key, level int) lod.Key {
	c, n := cellOf(k.Pos), 1<<(level-int(k.Level))
	return keyOf(level, cell{floorDiv(c[0], n), floorDiv(c[1], n), floorDiv(c[2], n)})
}

func eachCell(lo, hi cell, visit func(cell)) {
	for x := lo[0]; x <= hi[0]; x++ {
		for y := lo[1]; y <= hi[1]; y++ {
			for z := lo[2]; z <= hi[2]; z++ {
				visit(cell{x, y, z})
			}
		}
	}
}

func squaredDistance(a, b cell) (sum int) {
	for axis := range a {
		sum += (a[axis] - b[axis]) * (a[axis] - b[axis])
	}
	return sum
}

type keySet = map[lod.Key]bool

type model struct {
	grid    streaming.Grid
	levels  int
	loaders map[streaming.LoaderID]streaming.Loader
	shown   keySet // as told by the results
	seams   map[lod.Key]lod.Seams
}

func newModel(grid streaming.Grid, levels int) *model {
	return &model{grid: grid, levels: levels, loaders: map[streaming.LoaderID]streaming.Loader{}, shown: keySet{}}
}

func (m *model) size() [3]float64 {
	return [3]float64{m.grid.ChunkSize.X, m.grid.ChunkSize.Y, m.grid.ChunkSize.Z}
}

// exists reports whether k holds some base chunk of the grid.
func (m *model) exists(k lod.Key) bool {
	n := 1 << k.Level
	for axis, c := range cellOf(k.Pos) {
		if m.size()[axis] == 0 && c != 0 {
			return false
		}
		if b := m.grid.Bounds; b != nil && (c*n > cellOf(b.Max)[axis] || c*n+n-1 < cellOf(b.Min)[axis]) {
			return false
		}
	}
	return true
}

func (m *model) children(k lod.Key) (keys []lod.Key) {
	if k.Level == 0 {
		return nil
	}
	c := cellOf(k.Pos)
	eachCell(cell{2 * c[0], 2 * c[1], 2 * c[2]}, cell{2*c[0] + 1, 2*c[1] + 1, 2*c[2] + 1}, func(c cell) {
		if child := keyOf(int(k.Level)-1, c); m.exists(child) {
			keys = append(keys, child)
		}
	})
	return keys
}

// within returns the chunks of a level that are within some loader's Radius, or its UnloadRadius.
func (m *model) within(level int, unload bool) keySet {
	keys := keySet{}
	for _, l := range m.loaders {
		radius := l.Radius
		if unload && l.PreloadRadius > l.Radius {
			radius = max(l.PreloadRadius+1, l.UnloadRadius)
		} else if unload {
			radius = l.UnloadRadius
		}
		var center, lo, hi cell
		for axis, p := range [3]float64{l.Pos.X, l.Pos.Y, l.Pos.Z} {
			if m.size()[axis] == 0 {
				continue
			}
			reach := l.Radius
			if limit := cellOf(l.Cap)[axis]; limit != 0 {
				reach = min(reach, max(limit, 0))
			}
			reach += radius - l.Radius
			center[axis] = floorDiv(int(math.Floor(p/m.size()[axis])), 1<<level)
			lo[axis], hi[axis] = center[axis]-reach, center[axis]+reach
		}
		eachCell(lo, hi, func(c cell) {
			if k := keyOf(level, c); m.exists(k) && (!l.Round || squaredDistance(c, center) <= radius*radius+radius) {
				keys[k] = true
			}
		})
	}
	return keys
}

// widened returns the chunks of all levels that are within a radius, with their siblings.
func (m *model) widened(unload bool) keySet {
	keys := keySet{}
	for level := range m.levels {
		for k := range m.within(level, unload) {
			if level < m.levels-1 && !keys[k] {
				for _, sibling := range m.children(above(k, level+1)) {
					keys[sibling] = true
				}
			}
			keys[k] = true
		}
	}
	return keys
}

// shownOver returns the chunk of a set that is k or holds it.
func (m *model) shownOver(set keySet, k lod.Key) (lod.Key, bool) {
	for level := int(k.Level); level < m.levels; level++ {
		if a := above(k, level); set[a] {
			return a, true
		}
	}
	return lod.Key{}, false
}

// tiled reports whether all of k is shown at its own level or finer.
func (m *model) tiled(k lod.Key) bool {
	return m.shown[k] || k.Level > 0 && !slices.ContainsFunc(m.children(k), func(c lod.Key) bool { return !m.tiled(c) })
}

// follow applies a tick's result and checks the rules that hold after every tick.
func (m *model) follow(r lod.Result, resident func(lod.Key) bool) error {
	before := maps.Clone(m.shown)
	for _, k := range r.Hidden {
		if !m.shown[k] {
			return fmt.Errorf("%v is hidden, and was not shown", k)
		}
		delete(m.shown, k)
	}
	for _, k := range r.Shown {
		if before[k] || m.shown[k] {
			return fmt.Errorf("%v is shown twice, or is in both lists", k)
		}
		m.shown[k] = true
	}
	horizon := m.within(m.levels-1, false)
	for k := range m.shown {
		switch a, overlap := m.shownOver(m.shown, above(k, int(k.Level)+1)); {
		case overlap:
			return fmt.Errorf("overlap: %v is shown under %v", k, a)
		case !resident(k):
			return fmt.Errorf("%v is shown and not resident", k)
		case !m.exists(k) || !horizon[above(k, m.levels-1)]:
			return fmt.Errorf("%v is shown outside the grid or the horizon", k)
		}
	}
	for _, k := range r.Hidden {
		if _, over := m.shownOver(m.shown, k); !over && horizon[above(k, m.levels-1)] && !m.tiled(k) {
			return fmt.Errorf("hole: %v was hidden, and nothing covers all of it", k)
		}
	}
	if r.Stats.State == streaming.Idle {
		return m.checkRest()
	}
	return nil
}

func (m *model) checkRest() error {
	refined := keySet{} // the parents of what is within a Radius
	for level := range m.levels {
		for k := range m.within(level, false) {
			if !m.tiled(k) {
				return fmt.Errorf("at rest, %v is not shown at its level or finer", k)
			}
			refined[above(k, level+1)] = true
		}
	}
	balanced, touching := true, 3 // the squared distance up to which neighbours differ by one level at most
	for _, l := range m.loaders {
		if l.Round && l.Radius < 5 {
			touching = 1
		}
		balanced = balanced && l.Radius >= 2 && !slices.ContainsFunc([]int32{l.Cap.X, l.Cap.Y, l.Cap.Z}, func(c int32) bool { return c < 0 || c == 1 })
	}
	var err error
	for k := range m.shown {
		if int(k.Level) < m.levels-1 && !refined[above(k, int(k.Level)+1)] {
			return fmt.Errorf("at rest, %v is finer than any loader asks for", k)
		}
		if c := cellOf(k.Pos); balanced {
			eachCell(cell{c[0] - 1, c[1] - 1, c[2] - 1}, cell{c[0] + 1, c[1] + 1, c[2] + 1}, func(c cell) {
				if other, ok := m.shownOver(m.shown, above(keyOf(int(k.Level), c), int(k.Level)+2)); ok && squaredDistance(c, cellOf(k.Pos)) <= touching {
					err = fmt.Errorf("at rest, %v touches %v", k, other)
				}
			})
		}
	}
	return err
}

// checkSeams compares each shown chunk's seams, and the news of them, with the model's.
func (m *model) checkSeams(r lod.Result, got func(lod.Key) lod.Seams) error {
	now, changed := map[lod.Key]lod.Seams{}, keySet{}
	for k := range m.shown {
		var want lod.Seams
		for face, step := range map[lod.Face]cell{
			lod.NegX: {-1, 0, 0}, lod.PosX: {1, 0, 0}, lod.NegY: {0, -1, 0}, lod.PosY: {0, 1, 0}, lod.NegZ: {0, 0, -1}, lod.PosZ: {0, 0, 1},
		} {
			c := cellOf(k.Pos)
			beside := keyOf(int(k.Level), cell{c[0] + step[0], c[1] + step[1], c[2] + step[2]})
			if other, ok := m.shownOver(m.shown, beside); ok && m.exists(beside) {
				want[face] = other.Level - k.Level
			}
		}
		if got(k) != want {
			return fmt.Errorf("%v has the seams %v, want %v", k, got(k), want)
		}
		if old, stayed := m.seams[k]; stayed && old != want {
			changed[k] = true
		}
		now[k] = want
	}
	m.seams = now
	if len(r.Restitch) != len(changed) || slices.ContainsFunc(r.Restitch, func(k lod.Key) bool { return !changed[k] }) {
		return fmt.Errorf("Restitch is %v, want %v", r.Restitch, changed)
	}
	return nil
}
