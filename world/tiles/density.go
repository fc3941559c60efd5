package tiles

import "math"

const (
	// The density map is sampled every step tiles, on a lattice that all chunks
	// share, so caves run across chunk borders without a seam.
	step = 4

	spawnTile = ChunkSize / 2 // on both axes of chunk (0, 0)
	hallSize  = 11            // radius of the hall around the spawn point
)

// densityMap describes the whole world. Each field is a function of the seed and a position.
type densityMap struct {
	warpX, warpY, tunnelA, tunnelB, cavern, detail, soil, vein, rough noise
}

func newDensityMap(seed int64) densityMap {
	n := noise(seed)
	return densityMap{n.fork(0), n.fork(1), n.fork(2), n.fork(3), n.fork(4), n.fork(5), n.fork(6), n.fork(7), n.fork(8)}
}

// sample is the map's smooth part at one place, in tiles.
type sample struct {
	tunnelA, tunnelB float64 // signed distance from the middle of a tunnel, roughly
	cavern           float64 // depth into the wall around a cavern; negative inside
	soil             float64 // thickness of the dirt that lines the caves
	vein             float64 // gold is found where this is high, and crystal where it is low
}

// sample takes a position relative to the spawn point. Noise is 0 at the origin,
// so the middle of both kinds of tunnel passes through the spawn point's hall.
func (m *densityMap) sample(x, y float64) sample {
	hall := math.Sqrt(x*x+y*y) - hallSize
	x, y = x+20*m.warpX.at(x, y, 47), y+20*m.warpY.at(x, y, 43)
	detail := m.detail.at(x, y, 19)
	return sample{
		tunnelA: 110 * m.tunnelA.at(0.8*x+0.6*y, 0.8*y-0.6*x, 131),
		tunnelB: 170 * m.tunnelB.at(0.96*x-0.28*y, 0.96*y+0.28*x, 173),
		cavern:  min(hall, 11+60*m.cavern.at(x+31, y+57, 89)+12*detail),
		soil:    3.5 + 14*m.soil.at(x+13, y+71, 101) + 4*detail,
		vein:    m.vein.at(x+17, y+29, 53),
	}
}

func (a sample) towards(b sample, t float64) sample {
	return sample{
		lerp(a.tunnelA, b.tunnelA, t), lerp(a.tunnelB, b.tunnelB, t),
		lerp(a.cavern, b.cavern, t), lerp(a.soil, b.soil, t), lerp(a.vein, b.vein, t),
	}
}

// tile decides one tile from the smooth sample there and a fine roughness.
func (m *densityMap) tile(s sample, x, y float64) Tile {
	rough := m.rough.at(x, y, 5.3)
	density := min(math.Abs(s.tunnelA)-4, math.Abs(s.tunnelB)-4.5, s.cavern) + 2*rough
	switch {
	case density < 0:
		return Empty
	case density < 3 && s.vein < -0.3 && rough > 0:
		return Crystal
	case density < s.soil:
		return Dirt
	case s.vein > 0.25 && rough > 0.25:
		return Gold
	}
	return Rock
}

// fill generates the chunk whose first tile is (x0, y0) from the spawn point.
func (m *densityMap) fill(c *Chunk, x0, y0 float64) {
	var samples [ChunkSize/step + 1][ChunkSize/step + 1]sample
	for j := range samples {
		for i := range samples[j] {
			samples[j][i] = m.sample(x0+float64(i*step), y0+float64(j*step))
		}
	}
	for y := range ChunkSize {
		var row [len(samples)]sample
		for i := range row {
			row[i] = samples[y/step][i].towards(samples[y/step+1][i], float64(y%step)/step)
		}
		for x := range ChunkSize {
			s := row[x/step].towards(row[x/step+1], float64(x%step)/step)
			c.tiles[y*ChunkSize+x] = m.tile(s, x0+float64(x), y0+float64(y))
		}
	}
	c.findWalls()
}
