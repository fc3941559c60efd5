package space

import "math"

// Zone is the chunks of a box, or of a box and a ball. A chunk at offset (x, y, z)
// is in a ball of radius r if x² + y² + z² ≤ r² + r.
type Zone struct {
	Box    Box
	center Coord
	radius int16 // 0 for a plain box
	wide   bool  // the siblings of its chunks are in it too, as far as they are in the box
}

// NoZone holds no chunk.
var NoZone = Zone{Box: NoBox}

// Round returns the chunks of a box that are in a ball. With a radius of 0 it returns the whole box.
func Round(box Box, center Coord, radius int) Zone {
	if z := (Zone{Box: box, center: center, radius: int16(radius)}); radius > 0 && !box.Empty() && z.farthest(box) > z.limit() {
		return z
	}
	return Zone{Box: box}
}

// IsBox reports whether the zone is all of its box.
func (z *Zone) IsBox() bool { return z.radius == 0 }

// Clipped returns the zone's chunks within a box, which must hold whole families if the zone does.
func (z Zone) Clipped(box Box) Zone {
	z.Box = z.Box.Intersect(box)
	if z.IsBox() || z.wide {
		return z
	}
	return Round(z.Box, z.center, int(z.radius))
}

// Widened returns the zone with the siblings of its chunks, given its box so widened.
func (z Zone) Widened(box Box) Zone {
	z.Box, z.wide = box, !z.IsBox()
	return z
}

// StillIn is for z, a part of the zone from, when that moves to another. It returns a zone
// that, within the new one, holds only chunks that have been in z all along.
func (z Zone) StillIn(from, to Zone) Zone {
	switch {
	case z.IsBox() && from.IsBox() && to.IsBox():
		return Zone{Box: z.Box.Intersect(to.Box)}
	case z == from || from == to:
		return z
	}
	return NoZone
}

// Contains reports whether c is in the zone.
func (z *Zone) Contains(c Coord) bool { return z.Box.Contains(c) && (z.radius == 0 || z.inBall(c)) }

func (z *Zone) inBall(c Coord) bool {
	family := Box{c, c}
	if z.wide {
		family = family.Coarser(1).Finer().Intersect(z.Box)
	}
	return z.nearest(family) <= z.limit()
}

func (z *Zone) limit() int64 { return int64(z.radius) * int64(z.radius+1) }

// nearest and farthest return the squared distances from the centre to a box that is near it.
func (z *Zone) nearest(b Box) int64 {
	c := z.center
	return squared(max(0, b.Min.X-c.X, c.X-b.Max.X), max(0, b.Min.Y-c.Y, c.Y-b.Max.Y), max(0, b.Min.Z-c.Z, c.Z-b.Max.Z))
}

func (z *Zone) farthest(b Box) int64 {
	c := z.center
	return squared(max(c.X-b.Min.X, b.Max.X-c.X), max(c.Y-b.Min.Y, b.Max.Y-c.Y), max(c.Z-b.Min.Z, b.Max.Z-c.Z))
}

func squared(x, y, z int32) int64 { return int64(x)*int64(x) + int64(y)*int64(y) + int64(z)*int64(z) }

// reach returns how far a ball reaches along a row, if so much of its squared radius is left there, or -1.
func reach(left int64) int32 {
	if left < 0 {
		return -1
	}
	return int32(math.Sqrt(float64(left)))
}

// InZone sets m to the chunks of a page that are in a zone.
func (s *Shape) InZone(page Key, z *Zone, m *Mask) {
	s.Within(page, z.Box, m)
	if !z.IsBox() && !m.Empty() {
		s.keepBall(page, z, m)
	}
}

// keepBall removes from m, the chunks of a page that are in a zone's box, those that are not in the zone.
func (s *Shape) keepBall(page Key, z *Zone, m *Mask) {
	ball := s.ball(page, z)
	if !z.wide {
		m.And(m, ball)
		return
	}
	var wide Mask
	wide.And(m, ball)
	s.Widen(&wide)
	m.And(m, &wide)
}

// Count returns the number of chunks in a zone.
func (s *Shape) Count(z Zone) (n int) {
	if z.IsBox() {
		return z.Box.Count()
	}
	var w Walk
	for w.StartZones(s, &z, &NoZone); w.Next(); {
		n += w.Mask.Count()
	}
	return n
}

// Region is the chunks within each of a loader's three radii.
type Region struct {
	Center                Coord
	Load, Preload, Unload Zone
}

// NoRegion covers no chunk.
var NoRegion = Region{Load: NoZone, Preload: NoZone, Unload: NoZone}

// Near returns the 3×3×3 around the centre, as far as it is within the first radius.
func (r *Region) Near() Zone { return r.Load.Clipped(r.Load.Box.Within(r.Center, 1)) }
