package anvil

import (
	"math"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// roofed reports whether a column is under a roof, as the Nether's are. Its
// blocks tell that even for a region file that was copied out of its world.
func (s *survey) roofed(c *column) bool {
	if s.level.dimension == "minecraft:the_nether" {
		return true
	}
	var voxels sectionVoxels
	bedrock, covered := Material("bedrock"), 0
	c.sections[len(c.sections)-1].unpack(&voxels, plainView)
	for place := range side * side {
		for i := place + sectionVolume - side*side; i >= 0; i -= side * side {
			if voxels[i] != 0 {
				if voxels[i] == bedrock {
					covered++
				}
				break
			}
		}
	}
	return covered > side*side/2
}

// cavern holds the blocks around the start, for a search for open space.
type cavern struct {
	columns  map[xz]*column
	sections map[[3]int32]*sectionVoxels // unpacked on first use; nil if empty
}

// at returns bedrock outside the columns, so that no view leads out of the data.
func (c *cavern) at(x, y, z int32) voxel.Voxel {
	key := [3]int32{x >> 4, y >> 4, z >> 4}
	voxels, ok := c.sections[key]
	if !ok {
		if col := c.columns[xz{x >> 4, z >> 4}]; col == nil {
			voxels = new(sectionVoxels)
			voxels.fill(Material("bedrock"))
		} else {
			for _, s := range col.sections {
				if s.y == key[1] {
					voxels = new(sectionVoxels)
					s.unpack(voxels, plainView)
				}
			}
		}
		c.sections[key] = voxels
	}
	if voxels == nil {
		return 0
	}
	return voxels[x&(side-1)+side*(z&(side-1)+side*(y&(side-1)))]
}

// outlook returns how far one sees from a place, summed over eight level
// directions, and the direction in which one sees furthest.
func (c *cavern) outlook(x, y, z int32) (sum int32, best streaming.Vec3) {
	const far = 32
	furthest := int32(-1)
	for _, d := range [...]xz{{-1, -1}, {0, -1}, {1, -1}, {1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}} {
		var n int32
		for n < far && c.at(x+(n+1)*d.x, y, z+(n+1)*d.z) == 0 {
			n++
		}
		if sum += n; n > furthest {
			furthest, best = n, streaming.Vec3{X: float64(d.x), Z: float64(d.z)}.Unit()
		}
	}
	return sum, best
}

// focusInside returns the dry floor with the most open space around it, in the
// columns near centre and under their roof. It is false if there is none.
func (s *survey) focusInside(centre xz) (f voxel.Focus, found bool) {
	const (
		spacing          = 4   // between the places tried
		depth            = 256 // below the roof
		minRoom, maxRoom = 3, 24
	)
	cave := cavern{map[xz]*column{}, map[[3]int32]*sectionVoxels{}}
	var near []xz
	for pos := range around(centre) {
		if c := s.column(pos); c.hasBlocks() {
			cave.columns[pos], near = c, append(near, pos)
		}
	}
	molten, best := Material("lava"), int32(math.MinInt32)
	for _, pos := range near {
		tops := cave.columns[pos].surface()
		for i := range int32(side / spacing * side / spacing) {
			lx, lz := i*spacing%side+1, i*spacing/side*spacing+1
			x, z, roof := pos.x*side+lx, pos.z*side+lz, tops[lx+side*lz]
			if roof == noGround {
				continue
			}
			for y, room := roof-1, int32(0); y > roof-depth; y-- {
				block := cave.at(x, y, z)
				if block == 0 {
					room++
					continue
				}
				if room >= minRoom && block != molten {
					view, facing := cave.outlook(x, y+2, z)
					distance := max(pos.x-centre.x, centre.x-pos.x, pos.z-centre.z, centre.z-pos.z)
					if score := view + 4*min(room, maxRoom) - 4*distance; score > best {
						feet := streaming.Vec3{X: float64(x) + 0.5, Y: float64(y + 1), Z: float64(z) + 0.5}
						best, found = score, true
						f = voxel.Focus{
							Min: feet.Sub(streaming.Vec3{X: 0.5, Z: 0.5}), Max: feet.Add(streaming.Vec3{X: 0.5, Y: 2, Z: 0.5}),
							Target: feet, Facing: facing, Inside: true,
						}
					}
				}
				room = 0
			}
		}
	}
	return f, found
}
