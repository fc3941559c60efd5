package terrain

// home returns the place on the land that becomes the world's origin. Of a fixed
// set of candidates it takes the one with the best view along -Z: dry low
// ground, water ahead and a mountain behind that. No seed starts in the open sea.
func (l *land) home() (x, z int64) {
	const side, spacing = 40, 3 * size
	best := fixed(-1 << 62)
	for n := range int64(side * side) {
		cx, cz := n%side*spacing, n/side*spacing
		off := func(dx, dz, want int64) fixed {
			height, _ := l.relief(cx+dx, cz+dz)
			return abs(height - want*one)
		}
		score := -4 * off(0, 0, 6)
		if score < -24*one {
			continue
		}
		score -= off(0, 50, 10) + off(-60, -50, 14) + off(60, 10, 6) + 4*off(15, -55, -6) +
			off(-30, -150, 75) + off(-100, -110, 45)/2 + off(50, -170, 45)/2
		if score > best {
			best, x, z = score, cx, cz
		}
	}
	return x, z
}
