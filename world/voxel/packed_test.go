package voxel_test

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

type array = [voxel.ChunkVolume]voxel.Voxel

// plainRecord is the codec's format, written from its description.
func plainRecord(a *array) []byte {
	record, start := []byte{1}, 0
	for i := 1; i <= len(a); i++ {
		if i == len(a) || a[i] != a[start] {
			record, start = binary.AppendUvarint(binary.AppendUvarint(record, uint64(i-start)), uint64(a[start])), i
		}
	}
	return record
}

func holds(c *voxel.Chunk, want *array) bool {
	for i, v := range want {
		if c.At(i%32, i/32%32, i/1024) != v {
			return false
		}
	}
	var got array
	got[7] = 0xbad
	c.CopyTo(&got)
	return got == *want
}

// scribble sets the voxels of a random box to any of a few or many materials.
// Those differ in the low byte, the high byte, or both.
func scribble(r *rand.Rand, set func(x, y, z int, v voxel.Voxel)) {
	side := []int{1, 3, 5, 9, 32}[r.IntN(5)]
	x0, y0, z0 := r.IntN(33-side), r.IntN(33-side), r.IntN(33-side)
	materials, step := []int{1, 1, 2, 3, 7, 15, 30, 5000}[r.IntN(8)], []int{1, 32, 256}[r.IntN(3)]
	first := r.IntN(3) * 0x7fff
	for i := range side * side * side {
		set(x0+i%side, y0+i/side%side, z0+i/side/side, voxel.Voxel(first+step*r.IntN(materials)))
	}
}

func TestAPackedChunkBehavesAsAPlainArray(t *testing.T) {
	properties := gopter.NewProperties(property.Parameters(t, 20))
	properties.Property("any calls", prop.ForAll(func(seed uint64) string {
		r := rand.New(rand.NewPCG(seed, 0))
		c, model := new(voxel.Chunk), new(array)
		var slice []voxel.Voxel // the last that Voxels gave for c
		for range 12 {
			switch r.IntN(9) {
			case 0:
				given := *model
				c, slice = voxel.Pack(&given), nil
				clear(given[:])
			case 1:
				original, before := c, *model
				c, slice = c.Clone(), nil
				scribble(r, original.Set)
				if !holds(c, &before) {
					return "a clone changed with its original"
				}
			case 2:
				record, err := voxel.Codec{}.Encode(c)
				if err != nil || !bytes.Equal(record, plainRecord(model)) {
					return "the record is wrong"
				}
				slice = nil
				if c, err = (voxel.Codec{}).Decode(record); err != nil {
					return err.Error()
				}
			case 3:
				slice = c.Voxels()
				if i := r.IntN(len(model)); slice != nil {
					slice[i], model[i] = 77, 77
				}
			default:
				scribble(r, func(x, y, z int, v voxel.Voxel) {
					c.Set(x, y, z, v)
					model[x+32*y+1024*z] = v
				})
			}
			if !holds(c, model) || slice != nil && !slices.Equal(slice, model[:]) {
				return "the voxels are wrong"
			}
			if _, uniform := c.Uniform(); uniform != (voxel.Cost(c) == 0) || uniform && slices.Max(model[:]) != slices.Min(model[:]) {
				return "Uniform or Cost is wrong"
			}
		}
		return ""
	}, gen.UInt64()))
	properties.TestingRun(t)
}

// slope is ground of four materials under air.
func slope() *array {
	a := new(array)
	for i := range a {
		if x, y, z := i%32, i/32%32, i/1024; y < 8+x/3+z/5 {
			a[i] = voxel.Voxel(1 + y/7)
		}
	}
	return a
}

func TestReadersThatAskForTheVoxelsTogetherGetOneSlice(t *testing.T) {
	want := slope()
	for range 10 {
		c := voxel.Pack(want)
		var got [4][]voxel.Voxel
		var wg sync.WaitGroup
		for i := range got {
			wg.Go(func() { got[i] = c.Voxels() })
		}
		wg.Go(func() {
			if !holds(c, want) || !holds(c.Clone(), want) {
				t.Error("a reader saw other voxels")
			}
		})
		wg.Wait()
		c.Set(1, 2, 3, 99)
		for _, slice := range got {
			if slice[voxel.Index(1, 2, 3)] != 99 {
				t.Fatal("a slice does not follow Set")
			}
		}
	}
}

func TestFromVoxelsAndFoldKeepTheCallersArray(t *testing.T) {
	a := slope()
	c := voxel.FromVoxels(a)
	c.Set(31, 31, 31, 9)
	voxel.NewReducer(nil).Fold(c, voxel.Uniform(8), streaming.Coord{})
	a[voxel.Index(20, 20, 20)] = 7
	if a[len(a)-1] != 9 || a[0] != 8 || c.At(20, 20, 20) != 7 || &c.Voxels()[0] != &a[0] {
		t.Error("the chunk and the array have parted")
	}
}

func liveHeap() int {
	var m runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&m)
	return int(m.HeapAlloc)
}

func TestAChunkStaysSmallThroughEditsReadsAndFolds(t *testing.T) {
	reducer, before := voxel.NewReducer(nil), liveHeap()
	chunks := make([]*voxel.Chunk, 40)
	for i := range chunks {
		c := voxel.Pack(slope())
		for n := range 2000 {
			c.Set(n%5, 20, n%3, voxel.Voxel(n))
		}
		record, _ := voxel.Codec{}.Encode(c)
		decoded, _ := voxel.Codec{}.Decode(record)
		folded := c.Clone()
		reducer.Fold(folded, c, streaming.Coord{})
		chunks[i] = []*voxel.Chunk{c, c.Clone(), decoded, folded}[i%4]
	}
	if each := (liveHeap() - before) / len(chunks); each > 6<<10 {
		t.Errorf("a chunk takes %d bytes", each)
	}
	runtime.KeepAlive(chunks)
	runtime.KeepAlive(reducer)
}
