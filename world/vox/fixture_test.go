package vox

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/chunkstream/chunkstream/world/voxel"
)

// encode joins ints, strings with their length, and raw bytes.
func encode(parts ...any) (out []byte) {
	for _, part := range parts {
		switch p := part.(type) {
		case int:
			out = binary.LittleEndian.AppendUint32(out, uint32(p))
		case string:
			out = append(append(out, encode(len(p))...), p...)
		default:
			out = append(out, p.([]byte)...)
		}
	}
	return out
}

func dict(pairs ...any) []byte { return encode(len(pairs)/2, encode(pairs...)) }

func chunk(id string, parts ...any) []byte {
	content := encode(parts...)
	return encode([]byte(id), len(content), 0, content)
}

func voxFile(chunks ...[]byte) []byte {
	body := slices.Concat(chunks...)
	return encode([]byte("VOX "), 150, []byte("MAIN"), 0, len(body), body)
}

func modelChunks(size [3]int, voxels ...[4]byte) []byte {
	data := make([]byte, 0, 4*len(voxels))
	for _, v := range voxels {
		data = append(data, v[:]...)
	}
	return append(chunk("SIZE", size[0], size[1], size[2]), chunk("XYZI", len(voxels), data)...)
}

// dot is a model of one voxel, which lands at (0, 0, -1) unless it is moved.
func dot(color byte) []byte { return modelChunks([3]int{1, 1, 1}, [4]byte{0, 0, 0, color}) }

func cube(side int) []byte {
	voxels := make([][4]byte, side*side*side)
	for i := range voxels {
		voxels[i] = [4]byte{byte(i % side), byte(i / side % side), byte(i / side / side), 1}
	}
	return modelChunks([3]int{side, side, side}, voxels...)
}

func move(id, child int, frame ...any) []byte {
	return chunk("nTRN", id, dict(), child, -1, -1, 1, dict(frame...))
}

func group(id int, children ...any) []byte {
	return chunk("nGRP", id, dict(), len(children), encode(children...))
}

func shape(id, model int) []byte { return chunk("nSHP", id, dict(), 1, model, dict()) }

// doubling is groups that each hold the next one twice, ending in a shape.
func doubling(levels int) (out []byte) {
	for id := range levels {
		out = append(out, group(id, id+1, id+1)...)
	}
	return append(out, shape(levels, 0)...)
}

// chain is transforms from node first on, ending in a shape.
func chain(first, length int) (out []byte) {
	for id := first; id < first+length; id++ {
		out = append(out, move(id, id+1)...)
	}
	return append(out, shape(first+length, 0)...)
}

func read(data []byte) (*World, error) { return Read(bytes.NewReader(data), int64(len(data))) }

func mustRead(t *testing.T, data []byte) *World {
	t.Helper()
	w, err := read(data)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

type cells = map[point]voxel.Voxel

func cellsOf(t *testing.T, w *World) cells {
	t.Helper()
	all := cells{}
	bounds, _ := w.Bounds()
	for c := range bounds.All() {
		chunk, err := w.Load(t.Context(), c)
		if err != nil {
			t.Fatal(err)
		}
		for i, v := range chunk.Voxels() {
			if v != 0 {
				all[point{int64(c.X)*32 + int64(i%32), int64(c.Y)*32 + int64(i/32%32), int64(c.Z)*32 + int64(i/1024)}] = v
			}
		}
	}
	return all
}
