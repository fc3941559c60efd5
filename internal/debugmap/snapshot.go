// Package debugmap captures what the debug map shows: one layer of chunks around
// a loader, and the loaders that reach into it. The window draws a [MapSnapshot]
// directly, and the web pages get it as JSON; wire.yaml declares it for both.
// Its size is bounded however large
// the world is. Everything here runs on the streamer's goroutine.
package debugmap

//go:generate go run ../../cmd/statsgen wire.yaml

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/chunkstream/chunkstream/streaming"
)

const (
	// MaxReach is the most chunks that a map shows on each side of its centre.
	MaxReach = 40
	// MaxLoaders is the most loaders that a map shows.
	MaxLoaders = 32

	minFittedReach = 6
	fitMargin      = 2 // room for the cached chunks behind the UnloadRadius
)

// Streamer is a *streaming.Streamer of any content, or one level of a pyramid.
type Streamer interface {
	Tracker() *streaming.Tracker
	LastTick() streaming.TickResult
	Chunks(streaming.Box) iter.Seq[streaming.ChunkInfo]
	Explain(streaming.Coord) streaming.Explanation
}

// level is a Streamer that is one level of a pyramid, where a chunk can be resident and not shown.
type level interface {
	IsShown(streaming.Coord) bool
}

// Query says which part of the world to capture. The zero Query shows the viewer's layer.
type Query struct {
	// Follow is the loader to centre on. Zero, or a loader that is gone, means the viewer.
	Follow streaming.LoaderID
	// Step moves on from that loader by this many, or back, even if it is gone. After the last comes the first.
	Step int
	// At, if not nil, is a chunk to centre on instead.
	At *streaming.Coord
	// Layer moves the map along the axis that it does not show, if that is divided.
	Layer int32
	// Reach is the number of chunks on each side of the centre. Zero fits the loader's radii.
	Reach int
}

// Axes is three world axes, where 0 is X.
type Axes = [3]int

// Counts holds a number for each cell.
type Counts = []int

// Capture fills the snapshot, reusing its storage. Call it after Tick.
func (m *MapSnapshot) Capture(s Streamer, q Query) {
	tracker, tick := s.Tracker(), s.LastTick()
	size := parts(tracker.Grid().ChunkSize)
	m.Axes = axesFor(size)
	m.Layered = size[m.Axes[2]] != 0
	m.Active, m.Events = tracker.ActiveCount(), tick.Stats.Events

	m.Followed = followed(tracker, q.Follow, tick.Grid)
	if q.Step != 0 {
		m.Followed = stepFrom(tracker, cmp.Or(q.Follow, m.Followed), q.Step)
	}
	region, _ := tracker.Region(m.Followed) // with no loader, the origin
	m.place(region, q, size)
	m.captureChunks(s)
	m.captureLoaders(tracker)
}

// At returns the chunk in a cell.
func (m *MapSnapshot) At(column, row int) streaming.Coord {
	c, reach := m.Center, m.Side/2
	c[m.Axes[0]] += int32(column - reach)
	c[m.Axes[1]] += int32(row-reach) * int32(m.rowSign())
	return coord(c)
}

// axesFor looks from above, unless the grid is an upright plane.
func axesFor(size [3]float64) [3]int {
	switch {
	case size[1] == 0 || size[0] != 0 && size[2] != 0:
		return [3]int{0, 2, 1}
	case size[2] == 0:
		return [3]int{0, 1, 2}
	}
	return [3]int{2, 1, 0}
}

// rowSign keeps +Y at the top of the screen.
func (m *MapSnapshot) rowSign() int64 {
	if m.Axes[1] == 1 {
		return -1
	}
	return 1
}

// place sets the centre and the side, keeping the whole square inside the int32 range.
func (m *MapSnapshot) place(region streaming.Region, q Query, size [3]float64) {
	center := ints(region.Center)
	reach := q.Reach
	if reach <= 0 {
		reach = minFittedReach
		if !region.Unload.Empty() {
			lo, hi := ints(region.Unload.Min), ints(region.Unload.Max)
			for _, a := range m.Axes[:2] {
				reach = max(reach, int(max(center[a]-lo[a], hi[a]-center[a]))+fitMargin)
			}
		}
	}
	reach = min(reach, MaxReach)
	m.Side = 2*reach + 1

	if q.At != nil {
		center = ints(*q.At)
	}
	center[m.Axes[2]] += int64(q.Layer)
	for a, c := range center {
		edge := int64(reach)
		if a == m.Axes[2] {
			edge = 0
		}
		if size[a] == 0 {
			c = 0
		}
		m.Center[a] = int32(min(max(c, math.MinInt32+edge), math.MaxInt32-edge))
	}
}

func (m *MapSnapshot) box() streaming.Box {
	lo, hi, reach := m.Center, m.Center, int32(m.Side/2)
	for _, a := range m.Axes[:2] {
		lo[a] -= reach
		hi[a] += reach
	}
	return streaming.Box{Min: coord(lo), Max: coord(hi)}
}

// cell returns the column and row of a chunk, which may lie outside the map.
func (m *MapSnapshot) cell(c streaming.Coord) (column, row int64) {
	p, reach := ints(c), int64(m.Side/2)
	across, down := m.Axes[0], m.Axes[1]
	return reach + p[across] - int64(m.Center[across]), reach + (p[down]-int64(m.Center[down]))*m.rowSign()
}

func (m *MapSnapshot) captureChunks(s Streamer) {
	m.Marks = zeroed(m.Marks, m.Side*m.Side)
	m.RefCounts = zeroed(m.RefCounts, m.Side*m.Side)
	m.Unsaved = zeroed(m.Unsaved, 0)
	pyramid, leveled := s.(level)
	if leveled {
		m.Hidden = zeroed(m.Hidden, 0)
	} else {
		m.Hidden = nil
	}
	for c := range s.Chunks(m.box()) {
		column, row := m.cell(c.Pos)
		i := int(row)*m.Side + int(column)
		m.Marks[i], m.RefCounts[i] = markOf(c), c.RefCount
		if leveled && c.Residency == streaming.Resident && !pyramid.IsShown(c.Pos) {
			m.Hidden = append(m.Hidden, i)
		}
		if c.Unsaved {
			m.Unsaved = append(m.Unsaved, i)
		}
	}
	// Chunks leaves out those that an UnloadRadius covers and nobody has asked for.
	tracker := s.Tracker()
	for i, mark := range m.Marks {
		if mark == None {
			m.RefCounts[i] = tracker.RefCount(m.At(i%m.Side, i/m.Side))
		}
	}
}

// zeroed returns n zeros in s's storage. It is never nil, which JSON would write as null.
func zeroed[T any](s []T, n int) []T {
	if s == nil {
		return make([]T, n)
	}
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

func parts(v streaming.Vec3) [3]float64 { return [3]float64{v.X, v.Y, v.Z} }
func ints(c streaming.Coord) [3]int64   { return [3]int64{int64(c.X), int64(c.Y), int64(c.Z)} }
func coord(c [3]int32) streaming.Coord  { return streaming.Coord{X: c[0], Y: c[1], Z: c[2]} }
