package lod_test

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
)

// cells is the number of cells along a side of a heightmap, at every level.
const cells = 4

// heightmap is the height at each corner of a chunk's cells, by X and then Z.
type heightmap [cells + 1][cells + 1]float64

// sampleHills samples one landscape, twice as far apart at each level.
func sampleHills(_ context.Context, k lod.Key) (h heightmap, err error) {
	for x := range h {
		for z := range h[x] {
			worldX, worldZ := (int(k.Pos.X)*cells+x)<<k.Level, (int(k.Pos.Z)*cells+z)<<k.Level
			h[x][z] = 10 * math.Sin(float64(worldX)/3) * math.Cos(float64(worldZ)/5)
		}
	}
	return h, nil
}

// stitch moves the corners on each side that meets a coarser chunk onto that chunk's straight edges.
func stitch(h heightmap, seams lod.Seams) heightmap {
	for face, corner := range map[lod.Face]func(i int) *float64{
		lod.NegX: func(i int) *float64 { return &h[0][i] },
		lod.PosX: func(i int) *float64 { return &h[cells][i] },
		lod.NegZ: func(i int) *float64 { return &h[i][0] },
		lod.PosZ: func(i int) *float64 { return &h[i][cells] },
	} {
		// While chunks load, a neighbour can be coarser than this can match; a skirt would hide that.
		step := min(1<<seams[face], cells)
		for i := range cells {
			from := i - i%step
			*corner(i) = *corner(from) + (*corner(from + step)-*corner(from))*float64(i-from)/float64(step)
		}
	}
	return h
}

// A mesher keeps one mesh for each shown chunk, and makes it again when a neighbour changes level.
func Example_mesher() {
	hills, err := lod.New(lod.Config[heightmap]{
		Grid:   streaming.Grid{ChunkSize: streaming.Vec3{X: cells, Z: cells}},
		Levels: 4, Source: lod.SourceFunc[heightmap](sampleHills), Budget: 16,
	})
	if err != nil {
		panic(err)
	}
	defer hills.Close()
	player, _ := hills.Add(streaming.Loader{Radius: 2, UnloadRadius: 3})

	meshes := map[lod.Key]heightmap{}
	frame := func() (idle bool) {
		tick := hills.Tick()
		for _, k := range tick.Hidden {
			delete(meshes, k)
		}
		for _, k := range slices.Concat(tick.Shown, tick.Edited, tick.Restitch) {
			h, _ := hills.Get(k)
			meshes[k] = stitch(h, hills.Seams(k))
		}
		return tick.Stats.State == streaming.Idle
	}

	for _, x := range []float64{0, 50} {
		_ = hills.Move(player, streaming.Vec3{X: x})
		for !frame() {
		}
		fmt.Printf("at x = %v: %d meshes, %d cracks\n", x, len(meshes), cracks(meshes))
	}
	// Output:
	// at x = 0: 106 meshes, 0 cracks
	// at x = 50: 106 meshes, 0 cracks
}

// cracks counts the points on the meshes' edges to which two meshes give different heights.
func cracks(meshes map[lod.Key]heightmap) (n int) {
	heights := map[[2]int]float64{}
	for k, h := range meshes {
		size := 1 << k.Level // of a cell
		for along := range cells * size {
			i, part := along/size, float64(along%size)/float64(size)
			for _, side := range []int{0, cells} {
				x, z := int(k.Pos.X)*cells*size, int(k.Pos.Z)*cells*size
				for point, height := range map[[2]int]float64{
					{x + along, z + side*size}: h[i][side] + (h[i+1][side]-h[i][side])*part,
					{x + side*size, z + along}: h[side][i] + (h[side][i+1]-h[side][i])*part,
				} {
					if other, met := heights[point]; met && math.Abs(other-height) > 1e-9 {
						n++
					}
					heights[point] = height
				}
			}
		}
	}
	return n
}

// Fold carries an edit to the coarser levels. Here a chunk is the height of its tallest tower in each quarter.
func ExamplePyramid_Edit() {
	type towers [2][2]int
	city, err := lod.New(lod.Config[towers]{
		Grid: streaming.Grid{ChunkSize: streaming.Vec3{X: 16, Z: 16}}, Levels: 5, Budget: 1000,
		Source: lod.SourceFunc[towers](func(context.Context, lod.Key) (towers, error) { return towers{}, nil }),
		Fold: func(parent *towers, child towers, k lod.Key) {
			quarter := k.Octant()
			parent[quarter.X][quarter.Z] = max(child[0][0], child[0][1], child[1][0], child[1][1])
		},
	})
	if err != nil {
		panic(err)
	}
	defer city.Close()
	player, _ := city.Add(streaming.Loader{Radius: 2})
	city.Tick()

	site := streaming.Coord{}
	if err := city.Edit(site, func(t *towers) { t[0][0] = 80 }); err != nil {
		panic(err)
	}
	_ = city.Move(player, streaming.Vec3{X: 600})
	city.Tick()

	k, _ := city.ShownAt(site)
	far, _ := city.Get(k)
	fmt.Println(k, far)
	// Output: level 4 (0, 0, 0) [[80 0] [0 0]]
}
