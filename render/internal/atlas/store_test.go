package atlas

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// Materials 1 to 4 have these kinds, and stop these rays.
var (
	sampleKinds = [...]Kind{1: Opaque, 2: Liquid, 3: Partial, 4: Invisible}
	sampleStops = [...][Rays]bool{{Dive: true}, {true, true, true}, {Sight: true}, {Sight: true, Dive: true}, {Dive: true}}
)

func sampleKind(v voxel.Voxel) Kind { return sampleKinds[v] }

// The atlas grows past two sizes here, so the buffer is laid out anew and the spare blocks move.
func TestEachRayIsStoppedByItsOwnVoxelsAsTheBufferGrows(t *testing.T) {
	t.Parallel()
	const slots = 420
	check(t, "any chunks", 2, prop.ForAll(func(seed uint64) (bool, error) {
		random, a, table := rand.New(rand.NewPCG(seed, 0)), New(MaxCells, sampleKind), Table{Rays: int(Rays)}
		var buffer []Blocks
		growths := 0
		var held [slots]*voxel.Chunk
		material := func() voxel.Voxel { return voxel.Voxel(random.IntN(len(sampleKinds))) }
		for frame := range 12 {
			for range 100 {
				x := random.IntN(min(slots, 70*(frame+1)))
				if held[x] = voxel.Uniform(material()); random.IntN(10) > 0 {
					held[x].Set(0, 0, 0, material())
					held[x].Set(1, 0, 0, material())
				}
				a.Put(x, Place{Pos: streaming.Coord{X: int32(x)}}, held[x])
			}
			uploads(a)
			store := a.Blocks()
			grown := store.Room() != len(buffer)
			if grown {
				growths++
				buffer = make([]Blocks, store.Room())
			}
			for place, blocks := range store.Changed(grown) {
				buffer[place] = *blocks
			}
			table.Update(a, *row(0, slots))
			for x, chunk := range held {
				if chunk == nil || int64(x) < table.Corner[0] || int(int64(x)-table.Corner[0]) >= table.Size[0] {
					continue
				}
				for ray := range Rays {
					word := table.Words[int(ray)*table.Plane+table.index(x-int(table.Corner[0]), 1, 1)]
					blocks := &buffer[word&Solid]
					if word&Mixed != 0 {
						blocks = &buffer[word>>16]
					}
					for i := range 3 {
						if stopped, _, _ := jump(blocks, i, 0, 0); stopped != sampleStops[chunk.At(i, 0, 0)][ray] {
							return false, fmt.Errorf("in frame %d, material %d of chunk %d stops ray %d: %v", frame, chunk.At(i, 0, 0), x, ray, stopped)
						}
					}
				}
			}
		}
		if inUse := len(a.store.spare) - len(a.store.free); inUse > 2*a.Used() || growths > 3 {
			return false, fmt.Errorf("%d cells hold %d spare blocks, after %d growths", a.Used(), inUse, growths)
		}
		return true, nil
	}, gen.UInt64()))
}

func TestNoPointUnderTheOpenSkyIsCoveredAndThoseDeepBelowAre(t *testing.T) {
	t.Parallel()
	check(t, "any ground", 20, prop.ForAll(func(seed uint64) bool {
		random, a := rand.New(rand.NewPCG(seed, 0)), New(MaxCells, sampleKind)
		// The eye's chunk and those around it, under a sea. Each column of 4 by 4 has its own height.
		var heights [24][24]int
		box := streaming.Box{Min: streaming.Coord{X: -1, Z: -1}, Max: streaming.Coord{X: 1, Z: 1}}
		slot := 0
		for c := range box.All() {
			voxels := new([voxel.ChunkVolume]voxel.Voxel)
			for i := range 64 {
				x, z, height := i%8, i/8, 14+random.IntN(18)
				heights[int(c.X+1)*8+x][int(c.Z+1)*8+z] = height
				fill(voxels[:], [3]int{4 * x, 0, 4 * z}, [3]int{4*x + 4, side, 4*z + 4}, 2)
				fill(voxels[:], [3]int{4 * x, height - 1, 4 * z}, [3]int{4*x + 4, height, 4*z + 4}, 1)
			}
			a.Put(slot, Place{Pos: c}, voxel.FromVoxels(voxels))
			slot++
		}
		uploads(a)
		var table Table
		var roof Roof
		table.Update(a, View{Box: box})
		roof.Update(a, &table, View{Box: box})
		for range 200 {
			x, z := 32*random.Float32(), 32*random.Float32()
			if roof.Cover([3]float32{x, float32(heights[8+int(x)/4][8+int(z)/4]), z}) != 0 || roof.Cover([3]float32{x, 1, z}) < 0.999 {
				return false
			}
		}
		return true
	}, gen.UInt64()))
}
