package streaming

import (
	"fmt"
	"math"
)

const defaultChunkSize = 32

// Grid divides the world into chunks. The zero Grid is endless, with chunks of 32³.
type Grid struct {
	// ChunkSize is a chunk's extent in world units. An axis of size 0 is not
	// divided and its coordinate is always 0: {64, 64, 0} is a 2D map and
	// {16, 0, 16} a world of columns. All zero means 32³.
	ChunkSize Vec3
	// Bounds, if not nil, holds every chunk that exists. Regions are clipped to it.
	Bounds *Box
}

// ChunkAt returns the chunk that holds p, by floor division. A position beyond
// the int32 range of chunks gives the last chunk on that axis, and NaN gives 0.
func (g Grid) ChunkAt(p Vec3) Coord {
	s := g.size()
	return Coord{chunkOnAxis(p.X, s.X), chunkOnAxis(p.Y, s.Y), chunkOnAxis(p.Z, s.Z)}
}

func chunkOnAxis(p, size float64) int32 {
	if size == 0 {
		return 0
	}
	switch c := math.Floor(p / size); {
	case c >= math.MinInt32 && c <= math.MaxInt32:
		return int32(c)
	case c > 0:
		return math.MaxInt32
	case c < 0:
		return math.MinInt32
	}
	return 0
}

// Center returns the middle of chunk c. It is 0 on an axis that is not divided.
func (g Grid) Center(c Coord) Vec3 {
	s := g.size()
	return Vec3{(float64(c.X) + 0.5) * s.X, (float64(c.Y) + 0.5) * s.Y, (float64(c.Z) + 0.5) * s.Z}
}

func (g Grid) size() Vec3 {
	if g.ChunkSize == (Vec3{}) {
		return Vec3{defaultChunkSize, defaultChunkSize, defaultChunkSize}
	}
	return g.ChunkSize
}

// locate is ChunkAt for positions that must be exact: it refuses what ChunkAt would clamp.
func (g Grid) locate(p Vec3) (Coord, error) {
	if !p.finite() {
		return Coord{}, fmt.Errorf("%w: position %v is not finite", ErrInvalid, p)
	}
	s := g.size()
	if !inChunkRange(p.X, s.X) || !inChunkRange(p.Y, s.Y) || !inChunkRange(p.Z, s.Z) {
		return Coord{}, fmt.Errorf("%w: position %v is outside the int32 range of chunks", ErrLimit, p)
	}
	return g.ChunkAt(p), nil
}

func inChunkRange(p, size float64) bool {
	return size == 0 || (p/size >= math.MinInt32 && p/size < math.MaxInt32+1)
}

// checked returns the grid with its default filled in and its own copy of the bounds.
func (g Grid) checked() (Grid, error) {
	s := g.size()
	if !s.finite() || s.X < 0 || s.Y < 0 || s.Z < 0 {
		return Grid{}, fmt.Errorf("%w: chunk size %v must be finite and not negative", ErrInvalid, s)
	}
	if g.Bounds == nil {
		return Grid{ChunkSize: s}, nil
	}
	b := *g.Bounds
	if b.Empty() {
		return Grid{}, fmt.Errorf("%w: bounds from %v to %v hold no chunk", ErrInvalid, b.Min, b.Max)
	}
	g = Grid{ChunkSize: s, Bounds: &b}
	if !b.Contains(g.flatten(b.Min)) {
		return Grid{}, fmt.Errorf("%w: bounds from %v to %v must include 0 on an axis whose chunk size is 0", ErrInvalid, b.Min, b.Max)
	}
	return g, nil
}

// flatten zeroes the parts of c on axes that are not divided. The grid must be checked.
func (g Grid) flatten(c Coord) Coord {
	if g.ChunkSize.X == 0 {
		c.X = 0
	}
	if g.ChunkSize.Y == 0 {
		c.Y = 0
	}
	if g.ChunkSize.Z == 0 {
		c.Z = 0
	}
	return c
}
