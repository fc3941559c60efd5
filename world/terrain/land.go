package terrain

import "github.com/chunkstream/chunkstream/world/voxel"

// Heights are in voxels above the sea's surface.
const (
	seaFloor  = -24
	ceiling   = 160 // no ground reaches it
	treeLine  = 52
	snowLine  = 62
	soilDepth = 3
	maxCrag   = 16
)

// land is the shape and the cover of the ground, as functions of position.
type land struct {
	coast, hills, ranges, peaks, cliffs, crags, climate, grain, woods, trees field
}

func newLand(seed int64) land {
	f := field(seed)
	return land{f.sub(0), f.sub(1), f.sub(2), f.sub(3), f.sub(4), f.sub(5), f.sub(6), f.sub(7), f.sub(8), f.sub(9)}
}

// relief returns the height of the ground, and how far crags may move it up or
// down. Overhangs form where they move it further than they are tall.
func (l *land) relief(x, z int64) (height, crag fixed) {
	inland := l.coast.fractal(x, z, 420, 4) + 16*pct
	height = 30*min(inland, 0) + 14*min(max(inland, 0), 60*pct)
	height += mul(ramp(inland, -10*pct, 40*pct), 10*l.hills.fractal(x, z, 90, 3)+7*one)
	if mountain := mul(ramp(l.ranges.noise(x, z, 430), -35*pct, 45*pct), ramp(inland, -20*pct, 55*pct)); mountain > 0 {
		crest := l.peaks.ridges(x, z, 210, 4)
		rise := mul(mountain, 108*crest)
		// Gullies and buttresses keep the flanks from looking poured.
		height += rise + mul(ramp(rise, 4*one, 36*one), 5*one-15*abs(l.cliffs.fractal(z, x, 44, 2)))
		crag = maxCrag * mul(ramp(rise, 6*one, 24*one), ramp(l.cliffs.noise(x, z, 110), -25*pct, 25*pct))
		// Near the thin crests they would break off and float.
		crag = mul(crag, one-max(ramp(height, 46*one, 72*one), mul(ramp(crest, 55*pct, 85*pct), ramp(mountain, 60*pct, one))))
	}
	return min(max(height, seaFloor*one), (ceiling-maxCrag-1)*one), crag
}

// slope is how far the ground falls in one voxel, given its neighbours' heights.
func slope(west, east, north, south fixed) fixed {
	a, b := abs(east-west), abs(south-north)
	return (max(a, b) + min(a, b)/2) / 2
}

// cover returns the top voxel of the ground and the soil below it. Soil 0 means bare rock.
func (l *land) cover(x, z int64, height, steep fixed) (top, soil voxel.Voxel) {
	grain := signed(l.grain.hash(x, z))
	if height < 0 {
		return sand, sand
	}
	patch := l.climate.fractal(x, z, 64, 3)
	switch {
	case height+9*patch+grain > snowLine*one && steep < 150*pct+(height-snowLine*one)/16:
		return shade(snow, grain/2), 0
	case steep+grain/10 > 135*pct || height+12*patch+2*grain > (treeLine+4)*one:
		return 0, 0
	case height+patch < one:
		return shade(sand, height-one/2+grain/4), sand + shades/2
	}
	return shade(grass, l.climate.noise(z, x, 260)+patch/2+grain/7+(height-20*one)/80), dirt + shades/2
}

// strata returns the exposed rock at a voxel: bands that follow the ground loosely.
func (l *land) strata(x, y, z int64, height fixed) voxel.Voxel {
	band := (y - height>>places/4) / 3
	return shade(rock, signed(l.crags.hash(band, 0))/2+signed(l.grain.hash3(x, y, z))/6)
}

// sea returns the water's surface over ground at the given height. Water is
// drawn opaque, so its colour has to tell the depth.
func (l *land) sea(x, z int64, height fixed) voxel.Voxel {
	depth := min(-height/14, one)
	return shade(water, 2*mul(depth, 2*one-depth)-one+signed(l.grain.hash(x, z))/16)
}
