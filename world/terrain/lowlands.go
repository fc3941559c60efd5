package terrain

// lowlands is the landscape of [New].
var lowlands = landscape{
	name: "terrain/1", relief: lowlandRelief, view: lowlandView, homeSpacing: 3 * size,
	floor: lowlandFloor, ceiling: lowlandCeiling, needleLine: 25, treeLine: 52, snowLine: 62,
	tallness: 1, patchWidth: 64, woodWidth: 130,
}

const lowlandFloor, lowlandCeiling = -24, 160

func lowlandRelief(l *land, x, z int64) (height, crag fixed) {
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
	return min(max(height, lowlandFloor*one), (lowlandCeiling-maxCrag-1)*one), crag
}

func lowlandView(off func(dx, dz, want int64) fixed) fixed {
	return off(0, 50, 10) + off(-60, -50, 14) + off(60, 10, 6) + 4*off(15, -55, -6) +
		off(-30, -150, 75) + off(-100, -110, 45)/2 + off(50, -170, 45)/2
}
