package anvil

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/Tnze/go-mc/nbt"
	"github.com/pierrec/lz4/v4"

	"github.com/chunkstream/chunkstream/world/voxel"
)

type tags = map[string]any

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func document(root tags) []byte { return must(nbt.Marshal(root)) }

func named(names ...string) (palette []tags) {
	for _, name := range names {
		palette = append(palette, tags{"Name": name})
	}
	return palette
}

// packIndexes sets one bit at a time, to share nothing with the reader.
func packIndexes(indexes []int, paletteSize int, padded bool) []int64 {
	return packBits(indexes, max(4, bits.Len(uint(paletteSize-1))), padded)
}

func packBits(indexes []int, width int, padded bool) []int64 {
	var longs []int64
	at := 0
	for _, index := range indexes {
		if padded && at%64+width > 64 {
			at += 64 - at%64
		}
		for b := range width {
			if at/64 == len(longs) {
				longs = append(longs, 0)
			}
			longs[at/64] |= int64(index>>b&1) << (at % 64)
			at++
		}
	}
	return longs
}

// filled is a section of one block, with no data.
func filled(y int8, name string) tags {
	return tags{"Y": y, "block_states": tags{"palette": named(name)}}
}

// modern is a finished column in the layout of 1.18 onwards.
func modern(sections ...tags) tags {
	return tags{"DataVersion": int32(3955), "Status": "minecraft:full", "sections": sections}
}

func with(t tags, key string, value any) tags {
	t = maps.Clone(t)
	t[key] = value
	return t
}

// older is a column in the layouts before 1.18.
func older(dataVersion int32, status string, sections ...tags) tags {
	level := tags{"Sections": sections}
	if status != "" {
		level["Status"] = status
	}
	return tags{"DataVersion": dataVersion, "Level": level}
}

var stoneColumn = modern(filled(0, "minecraft:stone"))

func pack(scheme byte, data []byte) record {
	var out bytes.Buffer
	var w io.WriteCloser
	switch scheme {
	case schemeGzip:
		w = gzip.NewWriter(&out)
	case schemeZlib:
		w = must(zlib.NewWriterLevel(&out, zlib.BestSpeed))
	case schemeLZ4:
		return record{scheme, packLZ4(data)}
	default:
		return record{scheme, data}
	}
	must(w.Write(data))
	w.Close()
	return record{scheme, out.Bytes()}
}

// packLZ4 uses small blocks, so that a column has several of both methods.
func packLZ4(data []byte) (out []byte) {
	for _, block := range append(slices.Collect(slices.Chunk(data, 1024)), nil) {
		method, packed, sum := byte(0x20), make([]byte, lz4.CompressBlockBound(len(block))), uint32(0)
		if packed = packed[:must(lz4.CompressBlock(block, packed, nil))]; len(packed) == 0 || len(packed) >= len(block) {
			method, packed = 0x10, block
		}
		if block != nil {
			sum = xxh32(block, 0x9747b28c) & 0xfffffff
		}
		out = append(append(out, "LZ4Block"...), method)
		out = must(binary.Append(out, binary.LittleEndian, []uint32{uint32(len(packed)), uint32(len(block)), sum}))
		out = append(out, packed...)
	}
	return out
}

func zipped(column tags) record { return pack(schemeZlib, document(column)) }

// regionFile leaves its last sector unpadded.
func regionFile(records map[xz]record) []byte {
	file := make([]byte, 8192)
	for _, pos := range slices.SortedFunc(maps.Keys(records), func(a, b xz) int { return a.slot() - b.slot() }) {
		file = append(file, make([]byte, -len(file)&4095)...)
		rec := records[pos]
		sectors := min((5+len(rec.data)+4095)/4096, 255)
		binary.BigEndian.PutUint32(file[4*(pos.x&31)+128*(pos.z&31):], uint32(len(file)/4096<<8|sectors))
		file = append(append(binary.BigEndian.AppendUint32(file, uint32(1+len(rec.data))), rec.scheme), rec.data...)
	}
	return file
}

type files = map[string][]byte

// regions spreads columns over their region files in a folder.
func regions(folder string, records map[xz]record) files {
	byFile := map[string]map[xz]record{}
	for pos, rec := range records {
		name := fmt.Sprintf("%s/r.%d.%d.mca", folder, pos.x>>5, pos.z>>5)
		if byFile[name] == nil {
			byFile[name] = map[xz]record{}
		}
		byFile[name][pos] = rec
	}
	out := files{}
	for name, records := range byFile {
		out[name] = regionFile(records)
	}
	return out
}

// plain returns columns of stone up to y = 16, over a square from the given corner.
func plain(corner xz, side int32) map[xz]record {
	records, rec := map[xz]record{}, zipped(stoneColumn)
	for i := range side * side {
		records[xz{corner.x + i%side, corner.z + i/side}] = rec
	}
	return records
}

func levelDat(data tags) []byte { return pack(schemeGzip, document(tags{"Data": data})).data }

// write returns a new folder with the files in it.
func write(tb testing.TB, sets ...files) string {
	tb.Helper()
	dir := tb.TempDir()
	for _, set := range sets {
		for name, data := range set {
			put(tb, filepath.Join(dir, filepath.FromSlash(name)), data)
		}
	}
	return dir
}

func put(tb testing.TB, path string, data []byte) {
	tb.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		tb.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o644); err != nil {
		tb.Fatal(err)
	}
}

func open(tb testing.TB, path ...string) *World {
	tb.Helper()
	w, err := Open(filepath.Join(path...))
	if err != nil {
		tb.Fatal(err)
	}
	return w
}

func tryBlock(t *testing.T, w *World, x, y, z int64) (voxel.Voxel, error) {
	c, lx, ly, lz := voxel.Locate(x, y, z)
	chunk, err := w.Load(t.Context(), c)
	if err != nil {
		return 0, err
	}
	return chunk.At(lx, ly, lz), nil
}

func wantBlock(t *testing.T, w *World, x, y, z int64, name string) {
	t.Helper()
	if got, err := tryBlock(t, w, x, y, z); err != nil || got != Material(name) {
		t.Errorf("at (%d, %d, %d): material %d, error %v; want %s (%d)", x, y, z, got, err, name, Material(name))
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want %q in it", err, part)
		}
	}
}
