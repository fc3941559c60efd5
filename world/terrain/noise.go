package terrain

// fixed is a number with 16 binary places. Floats would not do: compilers fuse
// their multiplications and additions on some platforms, and saved edits must
// meet the same ground everywhere.
type fixed = int64

const (
	places       = 16
	one    fixed = 1 << places
	pct          = one / 100
)

func mul(a, b fixed) fixed { return a * b >> places }

func lerp(a, b, t fixed) fixed { return a + mul(b-a, t) }

func abs(a fixed) fixed { return max(a, -a) }

// ramp rises smoothly from 0 at lo to one at hi.
func ramp(v, lo, hi fixed) fixed {
	return ease(min(max((v-lo)<<places/(hi-lo), 0), one))
}

func ease(t fixed) fixed { return t * t * (3*one - 2*t) >> (2 * places) }

// field is an endless source of repeatable random values.
type field uint64

// sub derives an independent field.
func (f field) sub(n int) field { return field(f.hash(int64(n), 0x5eed)) }

func (f field) hash(x, z int64) uint64 {
	h := uint64(f) + uint64(x)*0x9e3779b97f4a7c15 + uint64(z)*0xc2b2ae3d27d4eb4f
	h = (h ^ h>>32) * 0xd6e8feb86659fd93
	h = (h ^ h>>32) * 0xd6e8feb86659fd93
	return h ^ h>>32
}

func (f field) hash3(x, y, z int64) uint64 {
	return (f + field(y)*0x165667b19e3779f9).hash(x, z)
}

// signed turns 16 bits of a hash into a value from -one to one.
func signed(h uint64) fixed { return fixed(int16(h)) * 2 }

// noise is gradient noise between about -one and one, with features the given
// number of voxels apart.
func (f field) noise(x, z, period int64) fixed {
	// The lattice is turned by a 3-4-5 triangle, off the voxel axes, and shifted off the origin.
	step := one * 256 / (5 * period)
	u := (4*x+3*z)*step>>8 + fixed(f&0xffff)
	v := (4*z-3*x)*step>>8 + fixed(f>>16&0xffff)
	i, j, du, dv := u>>places, v>>places, u&(one-1), v&(one-1)
	corner := func(a, b int64) fixed {
		h := f.hash(i+a, j+b)
		return (signed(h)*(du-a*one) + signed(h>>16)*(dv-b*one)) >> places
	}
	su := ease(du)
	return 2 * lerp(lerp(corner(0, 0), corner(1, 0), su), lerp(corner(0, 1), corner(1, 1), su), ease(dv))
}

// fractal adds octaves of noise, each half as wide and as high as the last.
func (f field) fractal(x, z, period int64, octaves int) fixed {
	var sum fixed
	for o := range octaves {
		sum += f.noise(x, z, period) >> o
		f, x, z, period = f*0x2545f4914f6cdd1d+1, z, x, period/2
	}
	return sum
}

// ridges is between 0 and about one, with sharp crests. Detail grows with
// height, which leaves the valleys smooth.
func (f field) ridges(x, z, period int64, octaves int) fixed {
	sum, weight := fixed(0), one
	for o := range octaves {
		r := max(one-abs(f.noise(x, z, period)), 0)
		r = mul(mul(r, r), weight)
		sum += r >> o
		weight = min(r*3/2, one)
		f, x, z, period = f*0x2545f4914f6cdd1d+1, z, x, period*4/9
	}
	return sum * 5 / 9
}

// noise3 is value noise between -one and one on cells of 16×8×16 voxels. The
// flat cells make ledges.
func (f field) noise3(x, y, z int64) fixed {
	i, j, k := x>>4, y>>3, z>>4
	tx, ty, tz := ease(x&15<<12), ease(y&7<<13), ease(z&15<<12)
	row := func(j, k int64) fixed { return lerp(signed(f.hash3(i, j, k)), signed(f.hash3(i+1, j, k)), tx) }
	return lerp(lerp(row(j, k), row(j+1, k), ty), lerp(row(j, k+1), row(j+1, k+1), ty), tz)
}
