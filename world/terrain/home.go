package terrain

// home returns the place on the land that becomes the world's origin. Of a fixed
// set of candidates it takes the one with the best view along -Z: dry low
// ground, water ahead and a mountain behind that. No seed starts in the open sea.
func (l *land) home() (x, z int64) {
	const side = 40
	best := fixed(-1 << 62)
	for n := range int64(side * side) {
		cx, cz := n%side*l.homeSpacing, n/side*l.homeSpacing
		off := func(dx, dz, want int64) fixed {
			height, _ := l.relief(cx+dx, cz+dz)
			return abs(height - want*one)
		}
		score := -4 * off(0, 0, 6)
		if score < -24*one {
			continue
		}
		if score -= l.view(off); score > best {
			best, x, z = score, cx, cz
		}
	}
	return x, z
}
