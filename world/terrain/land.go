package terrain

import "github.com/chunkstream/chunkstream/world/voxel"

const (
	soilDepth = 3
	maxCrag   = 16
)

// landscape is a kind of land, which a seed makes into one particular land.
// Heights are in voxels above the sea's surface.
type landscape struct {
	// name starts the world's ID. Raise its number with any change to the voxels
	// that a seed gives, so that saved edits are never laid over other ground.
	name   string
	relief func(l *land, x, z int64) (height, crag fixed)
	// view rates a place to start; lower is better. The function off tells how
	// far the ground at an offset from it is from the height wanted there.
	view        func(off func(dx, dz, want int64) fixed) fixed
	homeSpacing int64 // between the places that are rated

	floor, ceiling                 int64 // no ground is below the one, or reaches the other
	needleLine, treeLine, snowLine int64
	// tallness stretches the bands in which one cover gives way to the next.
	tallness              int64
	patchWidth, woodWidth int64
}

// land is the shape and the cover of the ground, as functions of position.
type land struct {
	*landscape                                                               // a pointer, so that World stays comparable
	coast, hills, ranges, peaks, cliffs, crags, climate, grain, woods, trees field
}

func newLand(kind landscape, seed int64) land {
	f := field(seed)
	return land{&kind, f.sub(0), f.sub(1), f.sub(2), f.sub(3), f.sub(4), f.sub(5), f.sub(6), f.sub(7), f.sub(8), f.sub(9)}
}

// relief returns the height of the ground, and how far crags may move it up or
// down. Overhangs form where they move it further than they are tall.
func (l *land) relief(x, z int64) (height, crag fixed) { return l.landscape.relief(l, x, z) }

// slope is how far the ground falls in one voxel, given its neighbours' heights.
func slope(west, east, north, south fixed) fixed {
	a, b := abs(east-west), abs(south-north)
	return (max(a, b) + min(a, b)/2) / 2
}

// cover returns the top voxel of the ground and the soil below it. Soil 0 means bare rock.
func (l *land) cover(x, z int64, height, steep fixed) (top, soil voxel.Voxel) {
	grain := signed(l.grain.hash(x, z))
	if height < 0 {
		return Sand, Sand
	}
	patch := l.climate.fractal(x, z, l.patchWidth, 3)
	switch {
	case height+(9*patch+grain)*l.tallness > l.snowLine*one && steep < 150*pct+(height-l.snowLine*one)/l.tallness/16:
		return shade(Snow, grain/2), 0
	case steep+grain/10 > 135*pct || height+(12*patch+2*grain-4*one)*l.tallness > l.treeLine*one:
		return 0, 0
	case height+patch < one:
		return shade(Sand, height-one/2+grain/4), Sand + shades/2
	}
	return shade(Grass, l.climate.noise(z, x, 260)+patch/2+grain/7+(height/l.tallness-20*one)/80), Dirt + shades/2
}

// strata returns the exposed rock at a voxel: bands that follow the ground loosely.
func (l *land) strata(x, y, z int64, height fixed) voxel.Voxel {
	band := (y - height>>places/4) / 3
	return shade(Rock, signed(l.crags.hash(band, 0))/2+signed(l.grain.hash3(x, y, z))/6)
}

// sea returns the water's surface over ground at the given height. Its colour
// tells the depth, for renderers that draw water opaque.
func (l *land) sea(x, z int64, height fixed) voxel.Voxel {
	depth := min(-height/14*24/-l.floor, one)
	return shade(Water, 2*mul(depth, 2*one-depth)-one+signed(l.grain.hash(x, z))/16)
}
