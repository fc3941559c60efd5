package voxel_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

func TestUniformChunkGetsAnArrayOnlyWhenItMust(t *testing.T) {
	c := voxel.Uniform(7)
	c.Set(1, 2, 3, 7)
	if v, ok := c.Uniform(); !ok || v != 7 || c.Voxels() != nil || voxel.Cost(c) != 0 {
		t.Fatalf("after setting the same material: Uniform() = %d, %t", v, ok)
	}
	c.Set(1, 2, 3, 9)
	if _, ok := c.Uniform(); ok || voxel.Cost(c) != 1 {
		t.Fatal("a mixed chunk counts as uniform")
	}
	for i, v := range c.Voxels() {
		if changed := i == 1+32*2+1024*3; changed && v != 9 || !changed && v != 7 {
			t.Fatalf("voxel %d is %d", i, v)
		}
	}
}

func TestFromVoxelsNoticesASingleDifferentVoxel(t *testing.T) {
	if _, ok := voxel.FromVoxels(new([voxel.ChunkVolume]voxel.Voxel)).Uniform(); !ok {
		t.Error("an array of one material was kept")
	}
	for _, i := range []int{0, 1, 12345, voxel.ChunkVolume - 1} {
		voxels := new([voxel.ChunkVolume]voxel.Voxel)
		voxels[i] = 1
		if _, ok := voxel.FromVoxels(voxels).Uniform(); ok {
			t.Errorf("voxel %d was lost", i)
		}
	}
}

func TestCloneSharesNothing(t *testing.T) {
	c := voxel.Uniform(1)
	c.Set(0, 0, 0, 2)
	d := c.Clone()
	c.Set(0, 0, 0, 3)
	if d.At(0, 0, 0) != 2 || d.At(31, 31, 31) != 1 {
		t.Errorf("the clone holds %d and %d", d.At(0, 0, 0), d.At(31, 31, 31))
	}
}

func TestCoordinateOutsideTheChunkPanicsInsteadOfWrapping(t *testing.T) {
	for _, p := range [][3]int{{32, 0, 0}, {0, -1, 1}, {0, 0, 32}} {
		func() {
			defer func() {
				if err, _ := recover().(error); err == nil || !strings.Contains(err.Error(), "outside the chunk") {
					t.Errorf("Set%v panicked with %v", p, err)
				}
			}()
			new(voxel.Chunk).Set(p[0], p[1], p[2], 1)
		}()
	}
}

func TestLocateAgreesWithTheDefaultGrid(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range int64(1000) {
		x, y, z := i-500, r.Int64N(1<<36)-1<<35, -r.Int64N(100)
		c, lx, ly, lz := voxel.Locate(x, y, z)
		want := streaming.Grid{}.ChunkAt(streaming.Vec3{X: float64(x), Y: float64(y), Z: float64(z)})
		if c != want || int64(c.X)*32+int64(lx) != x || int64(c.Y)*32+int64(ly) != y || int64(c.Z)*32+int64(lz) != z {
			t.Fatalf("Locate(%d, %d, %d) = %v + (%d, %d, %d)", x, y, z, c, lx, ly, lz)
		}
	}
}
