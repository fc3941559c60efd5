package rank

// Offset returns how the lens sees a chunk whose middle is at an offset from the eye,
// in chunks, for a caller whose eye is not in the middle of a chunk. It leaves the distances zero.
func (l *Lens) Offset(x, y, z float32) (in Input) {
	in.DirectionDot, in.InFrustum = l.judge(x, y, z)
	return in
}
