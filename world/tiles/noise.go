package tiles

import "math"

// noise is a smooth random field, named by its seed. It is 0 at whole coordinates.
type noise uint64

// mix is the finaliser of SplitMix64.
func mix(h uint64) uint64 {
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return h ^ h>>31
}

// fork returns the i-th field that is unrelated to n.
func (n noise) fork(i uint64) noise { return noise(mix(uint64(n) + (i+1)*0x9e3779b97f4a7c15)) }

// slope returns the height at offset (dx, dy) of a random plane through a lattice point.
func (n noise) slope(x, y int64, dx, dy float64) float64 {
	h := mix(uint64(n) ^ uint64(x)*0x9e3779b97f4a7c15 ^ uint64(y)*0xc2b2ae3d27d4eb4f)
	g := gradients[h%uint64(len(gradients))]
	return g[0]*dx + g[1]*dy
}

// gradients are unit vectors off the axes, so that no feature follows the lattice.
var gradients = [...][2]float64{
	{0.924, 0.383}, {0.383, 0.924}, {-0.383, 0.924}, {-0.924, 0.383},
	{-0.924, -0.383}, {-0.383, -0.924}, {0.383, -0.924}, {0.924, -0.383},
}

// at returns gradient noise, within ±0.71, with features about size apart.
func (n noise) at(x, y, size float64) float64 {
	x, y = x/size, y/size
	fx, fy := math.Floor(x), math.Floor(y)
	ix, iy, dx, dy := int64(fx), int64(fy), x-fx, y-fy
	u := fade(dx)
	return lerp(
		lerp(n.slope(ix, iy, dx, dy), n.slope(ix+1, iy, dx-1, dy), u),
		lerp(n.slope(ix, iy+1, dx, dy-1), n.slope(ix+1, iy+1, dx-1, dy-1), u),
		fade(dy))
}

func fade(t float64) float64 { return t * t * t * (t*(t*6-15) + 10) }

func lerp(a, b, t float64) float64 { return a + (b-a)*t }
