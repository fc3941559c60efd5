package streaming_test

import (
	"math"

	. "github.com/chunkstream/chunkstream/streaming"
)

// This file works out the order of loads from docs/streaming.md, in float64, with
// no call to the product's scoring.

// asker is one zone of a loader, hint or predicted point.
type asker struct {
	class  Class
	chunks []Coord
	loader LoaderID // 0 for the others
	center Coord
	most   int // the distance at which that term is 0
	view   View
	soon   float64 // of a predicted point
}

// scoring is what a streamer scores with.
type scoring struct {
	size    Vec3
	weights PriorityWeights
	lod     func(Coord, int) uint8
	maxLOD  uint8
}

// standing is a chunk's rank. A chunk at the very edge of the frustum has two possible scores.
type standing struct {
	own       bool
	low, high float64
	exact     bool // nothing but whole numbers went into the score
	squared   int32
}

// beats reports whether a chunk must load before another of its class.
func (s standing) beats(o standing) bool {
	if s.own != o.own {
		return s.own
	}
	return s.low > o.high+1e-4 || s.exact && o.exact && s.low == o.low && s.squared < o.squared
}

func times(a, b Vec3) Vec3 { return Vec3{X: a.X * b.X, Y: a.Y * b.Y, Z: a.Z * b.Z} }

func (s scoring) standing(a *asker, c Coord) standing {
	d := at(c.X-a.center.X, c.Y-a.center.Y, c.Z-a.center.Z)
	st := standing{own: a.class == ClassNear && d == Coord{}, squared: d.X*d.X + d.Y*d.Y + d.Z*d.Z}
	if a.class == ClassPredicted {
		st.low, st.high, st.exact = a.soon, a.soon, true
		return st
	}
	fade := func(n, most int) float64 { return max(0, 1-float64(n)/float64(max(most, 1))) }
	distance, lod := int(distanceOf(d)), 0
	if s.lod != nil {
		lod = int(s.lod(c, distance))
	}
	offset := times(Vec3{X: float64(d.X), Y: float64(d.Y), Z: float64(d.Z)}, s.size)
	dot := offset.Unit().Dot(s.flatten(a.view.Forward).Unit())
	w := s.weights
	st.low = float64(w.Distance)*fade(distance, a.most) + float64(w.Direction)*(dot+1)/2 + float64(w.LOD)*fade(lod, int(s.maxLOD))
	st.high, st.exact = st.low, a.view.Forward == Vec3{} && s.lod == nil
	if a.view.FOV > 0 && a.view.Forward != (Vec3{}) {
		depth := s.depthInFrustum(a.view, offset)
		if depth > -1e-2 {
			st.high += float64(w.Visibility)
		}
		if depth > 1e-2 {
			st.low = st.high
		}
	}
	return st
}

// flatten drops the part of a direction that is along an axis with no chunks.
func (s scoring) flatten(v Vec3) Vec3 {
	return times(v, Vec3{X: min(s.size.X, 1), Y: min(s.size.Y, 1), Z: min(s.size.Z, 1)})
}

// depthInFrustum is negative if some plane has the frustum on one side and the whole chunk on the other.
func (s scoring) depthInFrustum(v View, middle Vec3) float64 {
	forward := v.Forward.Unit()
	right := forward.Cross(Vec3{Y: 1})
	if right.Len() < 1e-9 {
		right = forward.Cross(Vec3{Z: 1})
	}
	right = right.Unit()
	up, height := right.Cross(forward), math.Tan(v.FOV/2*math.Pi/180)
	width := height
	if v.Aspect != 0 {
		width *= v.Aspect
	}
	var rays []Vec3
	for _, corner := range [][2]float64{{-1, -1}, {-1, 1}, {1, 1}, {1, -1}} {
		rays = append(rays, forward.Add(right.Scale(corner[0]*width)).Add(up.Scale(corner[1]*height)))
	}
	endless := Vec3{X: 1, Y: 1, Z: 1}.Sub(s.flatten(Vec3{X: 1, Y: 1, Z: 1}))
	normals := []Vec3{s.flatten(forward)}
	for i, ray := range rays {
		n := ray.Cross(rays[(i+1)%4])
		if endless != (Vec3{}) {
			n = ray.Cross(endless)
		}
		normals = append(normals, n, n.Scale(-1))
	}
	depth := math.Inf(1)
	for _, n := range normals {
		n = n.Unit()
		if n == (Vec3{}) || min(n.Dot(rays[0]), n.Dot(rays[1]), n.Dot(rays[2]), n.Dot(rays[3])) < -1e-7 {
			continue
		}
		farthest := math.Inf(-1)
		for corner := range cube(Coord{}, 1).All() {
			half := times(Vec3{X: float64(corner.X), Y: float64(corner.Y), Z: float64(corner.Z)}, s.size.Scale(0.5))
			farthest = max(farthest, n.Dot(middle.Add(half)))
		}
		depth = min(depth, farthest)
	}
	return depth
}

// scoredViews follows the view that each loader's scores are for, which lags behind small turns.
type scoredViews map[LoaderID]modelLoader

func (s scoredViews) follow(loaders map[LoaderID]modelLoader) {
	for id, l := range loaders {
		old, known := s[id]
		a, b := l.View.Forward.Unit(), old.View.Forward.Unit()
		turned := l.View.Forward != old.View.Forward && math.Acos(min(a.Dot(b), 1)) > 10*math.Pi/180
		zoomed := math.Abs(l.View.FOV-old.View.FOV) > old.View.FOV/10
		moved := !known || l.center != old.center || l.PreloadRadius != old.PreloadRadius ||
			len(l.chunks(l.Radius)) != len(old.chunks(old.Radius)) || len(l.chunks(l.PreloadRadius)) != len(old.chunks(old.PreloadRadius))
		if turned || zoomed || moved || (l.Cap != old.Cap || l.Round != old.Round) && !sameChunks(l, old) {
			s[id] = l
		}
	}
}

func sameChunks(a, b modelLoader) bool {
	for _, c := range a.chunks(a.PreloadRadius) {
		if !b.covers(c, b.PreloadRadius) || a.covers(c, a.Radius) != b.covers(c, b.Radius) {
			return false
		}
	}
	return true
}

// askers returns a loader's three zones, each without the ones within it.
func (l modelLoader) askers(id LoaderID) []*asker {
	var zones []*asker
	for _, class := range []Class{ClassNear, ClassVisible, ClassPreload} {
		zones = append(zones, &asker{class: class, loader: id, center: l.center, most: l.PreloadRadius, view: l.View})
	}
	for _, c := range l.chunks(l.PreloadRadius) {
		zone := zones[2]
		if l.covers(c, l.Radius) {
			if zone = zones[1]; cube(l.center, 1).Contains(c) {
				zone = zones[0]
			}
		}
		zone.chunks = append(zone.chunks, c)
	}
	return zones
}

var turnOfClass = map[Class]int{ClassNear: 0, ClassUrgent: 1, ClassVisible: 2, ClassPreload: 3, ClassPredicted: 4, ClassHinted: 5}

// orderOracle checks one tick's loads, one at a time.
type orderOracle struct {
	askers  []*asker
	missing []map[Coord]standing // for each asker
	several bool                 // loaders
}

func newOrderOracle(s scoring, askers []*asker, missing func(Coord) bool) *orderOracle {
	o := &orderOracle{askers: askers}
	for _, a := range askers {
		standings := map[Coord]standing{}
		for _, c := range a.chunks {
			if missing(c) {
				standings[c] = s.standing(a, c)
			}
		}
		o.missing = append(o.missing, standings)
		o.several = o.several || a.loader != 0 && a.loader != askers[0].loader
	}
	return o
}

// firstTurn returns the turn of the first class that misses a chunk, or 6.
func (o *orderOracle) firstTurn() int {
	first := 6
	for i, a := range o.askers {
		if len(o.missing[i]) > 0 {
			first = min(first, turnOfClass[a.class])
		}
	}
	return first
}

// mayLoad reports whether some asker may have picked c. Under pressure, classes may be out of turn.
func (o *orderOracle) mayLoad(c Coord, pressure bool, loadedThisTick map[Coord]bool) bool {
	first := o.firstTurn()
	for i, a := range o.askers {
		st, asks := o.missing[i][c]
		if !asks || turnOfClass[a.class] != first && !pressure {
			continue
		}
		best := true
		for j, b := range o.askers {
			switch {
			case a.loader != b.loader || a.loader == 0 && (a.class != b.class || pressure && i != j):
			case b.class < a.class: // a nearer zone of the same loader
				best = best && len(o.missing[j]) == 0
			case b.class == a.class:
				for other, rival := range o.missing[j] {
					// Among several loaders, the order within one tick and class is free.
					best = best && (other == c || !rival.beats(st) || o.several && a.loader != 0 && loadedThisTick[other])
				}
			}
		}
		if best {
			return true
		}
	}
	return false
}

// check asserts that chunks were loaded in an order that the docs allow. It reports
// whether a later class was reached with no Near or Urgent chunk missing.
func (o *orderOracle) check(loads []Coord, pressure bool) (relieved bool) {
	loaded := map[Coord]bool{}
	for _, c := range loads {
		loaded[c] = true
	}
	for i, c := range loads {
		assert(o.mayLoad(c, pressure, loaded), "chunk %v is out of order, as number %d of %v", c, i+1, loads)
		relieved = relieved || o.firstTurn() > 1
		for _, missing := range o.missing {
			delete(missing, c)
		}
	}
	return relieved
}
