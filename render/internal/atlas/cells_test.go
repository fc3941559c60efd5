package atlas

import (
	"fmt"
	"math/rand/v2"
	"slices"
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

func sampleKind(v voxel.Voxel) (Kind, Look) {
	return sampleKinds[(v-1)%4+1], Look{uint32(v), ^uint32(v)}
}

// device has copies of an atlas's heaps, made from their changes alone, and reads them as the shader does.
type device struct{ blocks, materials []uint32 }

func (d *device) follow(a *Atlas) {
	for words, h := range map[*[]uint32]*Heap{&d.blocks: a.Blocks(), &d.materials: a.Materials()} {
		*words = append(*words, make([]uint32, max(h.Len()-len(*words), 0))...)
		for at, changed := range h.Changed() {
			copy((*words)[at:at+len(changed)], changed)
		}
	}
}

func (d *device) material(word uint32, x, y, z int) voxel.Voxel {
	if word&Mixed == 0 {
		return voxel.Voxel(word>>16) * voxel.Voxel(word&Solid)
	}
	cell := d.materials[word>>PlaceShift*16:]
	brick, place := cell[x/4+8*(y/4)+64*(z/4)], uint32(x%4+4*(y%4)+16*(z%4))
	switch data, list := brick&0xffff, brick>>16; {
	case data == 0:
		return voxel.Voxel(list)
	case list == 0:
		return voxel.Voxel(cell[data+place/2] >> (place % 2 * 16))
	default:
		return voxel.Voxel(cell[list+cell[data+place/4]>>(place%4*8)&255])
	}
}

// wholeBlocks repeats the first and the last layer that were kept.
func (d *device) wholeBlocks(word uint32) (b Blocks) {
	if word&Mixed == 0 {
		word = word & Solid << PairShift
	}
	first, last := 2*int(word>>8&7), 2*int(word>>11&7)+1
	for y := range BlockSide {
		copy(b[y*256:][:256], d.blocks[int(word>>PairShift)*512+min(max(y-first, 0), last)*256:])
	}
	return b
}

// anyChunk has a floor, a few boxes, and now and then a patch of more materials than a list holds.
func anyChunk(random *rand.Rand) *[voxel.ChunkVolume]voxel.Voxel {
	voxels := new([voxel.ChunkVolume]voxel.Voxel)
	material := func() voxel.Voxel { return voxel.Voxel(random.IntN(len(sampleKinds))) }
	fill(voxels[:], [3]int{}, [3]int{side, side, side}, material())
	fill(voxels[:], [3]int{}, [3]int{side, random.IntN(side + 1), side}, material())
	for range random.IntN(3) {
		lo := [3]int{random.IntN(side - 5), random.IntN(side - 5), random.IntN(side - 5)}
		fill(voxels[:], lo, [3]int{lo[0] + 6, lo[1] + 1 + random.IntN(6), lo[2] + 3}, material())
	}
	if random.IntN(4) == 0 {
		for i := range 250 + random.IntN(12) {
			voxels[100*i] = voxel.Voxel(65535 - i)
		}
	}
	return voxels
}

func TestHeapsHoldEachVoxelAndWhatStopsEachRayAsChunksComeAndGo(t *testing.T) {
	t.Parallel()
	const slots = 6
	check(t, "any chunks", 4, prop.ForAll(func(seed uint64) (bool, error) {
		random, a, table := rand.New(rand.NewPCG(seed, 0)), New(MaxCells, sampleKind), Table{Rays: int(Rays)}
		a.blocks.end, a.materials.end = segmentWords-8*pairWords, segmentWords-4096 // so that they need a second segment
		var d device
		var held [slots]*[voxel.ChunkVolume]voxel.Voxel
		a.Put(slots, Place{Pos: streaming.Coord{X: -1}}, voxel.Uniform(1)) // these two pin the table
		a.Put(slots+1, Place{Pos: streaming.Coord{X: slots}}, voxel.Uniform(1))
		for range 6 {
			for range 5 {
				x := random.IntN(slots)
				held[x] = anyChunk(random)
				a.Put(x, Place{Pos: streaming.Coord{X: int32(x)}}, voxel.Pack(held[x]))
			}
			a.Build()
			table.Update(a, *row(-1, slots))
			d.follow(a)
			for x, voxels := range held {
				if voxels == nil {
					continue
				}
				word := func(plane Ray) uint32 { return table.Words[int(plane)*table.Plane+table.index(x+2, 1, 1)] }
				if err := d.compare(word, voxels); err != nil {
					return false, fmt.Errorf("chunk %d: %w", x, err)
				}
			}
		}
		return true, nil
	}, gen.UInt64()))
}

func (d *device) compare(word func(plane Ray) uint32, voxels *[voxel.ChunkVolume]voxel.Voxel) error {
	var want [Rays]Rows
	for i, v := range voxels {
		kind, look := v, Look{}
		if v > 0 {
			kind, look = (v-1)%4+1, Look{uint32(v), ^uint32(v)}
		}
		got := d.material(word(Rays), i%side, i/side%side, i/side/side)
		if hidden := word(Rays)&kindBits == 0 && kind == 4; !hidden && (got != v || Look(d.materials[2*int(v):]) != look) {
			return fmt.Errorf("voxel %d has material %d, or the wrong look; want %d", i, got, v)
		}
		for ray, stopped := range sampleStops[kind] {
			if stopped {
				want[ray][i/side] |= 1 << (i % side)
			}
		}
	}
	for ray := range Rays {
		var blocks Blocks
		blocks.Build(&want[ray])
		if d.wholeBlocks(word(ray)) != blocks {
			return fmt.Errorf("ray %d has the wrong blocks", ray)
		}
	}
	return nil
}

func TestLandTakesFewWordsStaysPackedAndItsRoomIsUsedAgain(t *testing.T) {
	voxels := new([voxel.ChunkVolume]voxel.Voxel)
	fill(voxels[:], [3]int{}, [3]int{side, side, side}, 2)
	fill(voxels[:], [3]int{}, [3]int{side, 13, side}, 1)
	const n = 40
	var seabeds []*voxel.Chunk
	for range n {
		seabeds = append(seabeds, voxel.Pack(voxels))
	}
	a := New(MaxCells, sampleKind)
	size := func() int { return a.Blocks().Len() + a.Materials().Len() }
	empty, next := size(), 0
	arrive := func() {
		a.Put(0, Place{}, seabeds[next])
		a.Build()
		a.blocks.changed, a.materials.changed = a.blocks.changed[:0], a.materials.changed[:0]
		next++
	}
	if allocs := testing.AllocsPerRun(n-1, arrive); allocs != 0 {
		t.Errorf("an upload makes %v allocations, so the chunk may be dense now", allocs)
	}
	// One set of blocks with four layers, and one layer of mixed bricks.
	if words := size() - empty; words > 2*pairWords+1664 || !slices.Contains(a.cells[1].blocks[:], solidBlocks) {
		t.Errorf("one seabed after another takes %d words", words)
	}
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
		a.Build()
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
