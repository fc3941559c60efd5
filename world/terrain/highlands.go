package terrain

// highlands is the landscape of [NewHighlands].
var highlands = landscape{
	name: "highlands/1", relief: highlandRelief, view: highlandView, homeSpacing: 60 * size,
	floor: highlandFloor, ceiling: highlandCeiling, needleLine: 220, treeLine: 620, snowLine: 950,
	tallness: 12, patchWidth: 420, woodWidth: 900,
}

const highlandFloor, highlandCeiling = -72, 2400

func highlandRelief(l *land, x, z int64) (height, crag fixed) {
	// The ranges follow the broad shape of the land, so bays cut no walls into them.
	broad := l.coast.noise(x, z, 11000) + 22*pct
	inland := broad + l.coast.fractal(z, x, 2600, 5)*3/5
	height = 150*min(inland, 0) + 110*min(max(inland, 0), 70*pct)
	height += mul(ramp(inland, -10*pct, 45*pct), 34*l.hills.fractal(x, z, 460, 5)+22*one)
	if mountain := mul(ramp(l.ranges.noise(x, z, 9000), -70*pct, 30*pct), ramp(broad, -5*pct, 75*pct)); mountain > 0 {
		crest := l.peaks.ridges(x, z, 4800, 6)
		rise := mul(mountain, 940*(crest+mul(crest, crest)))
		// Gullies and ledges give the flanks something to see from close by.
		height += rise + mul(ramp(rise, 60*one, 600*one), 6*one-20*abs(l.cliffs.fractal(z, x, 90, 2)))
		crag = 7 * mul(ramp(rise, 350*one, 650*one), ramp(l.cliffs.noise(x, z, 520), 5*pct, 45*pct))
	}
	return min(max(height, highlandFloor*one), (highlandCeiling-maxCrag-1)*one), crag
}

// highlandView asks for a shore, with a bay ahead and a range beyond it.
func highlandView(off func(dx, dz, want int64) fixed) fixed {
	return 4*off(0, 300, 20) + 30*off(0, -150, -10) + 20*off(50, -600, -20) +
		off(0, -1600, 80) + off(0, -4200, 1600)/2 + off(-2000, -3800, 900)/4 + off(2000, -4200, 900)/4
}
