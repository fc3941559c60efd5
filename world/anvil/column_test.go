package anvil

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/chunkstream/chunkstream/world/voxel"
)

func TestAnySectionReadsBackInEveryLayoutAndCompression(t *testing.T) {
	known := slices.Sorted(maps.Keys(materials().byName))
	properties := gopter.NewProperties(property.Parameters(t, 100))
	properties.Property("blocks", prop.ForAll(func(seed uint64, width, layout, scheme int) bool {
		r := rand.New(rand.NewPCG(seed, 0))
		names, indexes := []string{"minecraft:air"}, make([]int, sectionVolume)
		for range 1<<width - 1 - r.IntN(2) {
			names = append(names, "minecraft:"+known[r.IntN(len(known))])
		}
		for i := range indexes {
			indexes[i] = r.IntN(len(names))
		}
		pos, y := xz{r.Int32N(200) - 100, r.Int32N(200) - 100}, int8(r.IntN(256)-128)
		longs := packIndexes(indexes, len(names), layout > 0)
		column := []tags{
			older(1976, "full", tags{"Y": y, "Palette": named(names...), "BlockStates": longs}),
			older(2566, "full", tags{"Y": y, "Palette": named(names...), "BlockStates": longs}),
			modern(tags{"Y": y, "block_states": tags{"palette": named(names...), "data": longs}}),
		}[layout]
		w := open(t, write(t, regions("region", map[xz]record{pos: pack(byte(scheme), document(column))})))
		c, x0, y0, z0 := voxel.Locate(int64(pos.x)*16, int64(y)*16, int64(pos.z)*16)
		chunk, err := w.Load(t.Context(), c)
		if err != nil {
			t.Log(err)
			return false
		}
		for i, index := range indexes {
			if chunk.At(x0+i%16, y0+i/256, z0+i/16%16) != Material(names[index]) || chunk.At(x0^16+i%16, y0+i/256, z0+i/16%16) != 0 {
				return false
			}
		}
		return true
	}, gen.UInt64().WithShrinker(gopter.NoShrinker), gen.IntRange(1, 12), gen.IntRange(0, 2), gen.IntRange(schemeGzip, schemeLZ4)))
	properties.TestingRun(t)
}

func TestRareLayoutsAreRead(t *testing.T) {
	indexes := make([]int, sectionVolume)
	indexes[1], indexes[2] = 1, 2
	states := func(palette any) tags {
		return modern(tags{"Y": int8(0), "block_states": tags{"palette": palette, "data": packIndexes(indexes, 3, true)}})
	}
	three := named("minecraft:air", "minecraft:sand", "minecraft:water")
	for name, column := range map[string]tags{
		"26.3, bare names": states([]string{"minecraft:air", "minecraft:sand", "minecraft:water"}),
		"26.3, mixed":      states([]tags{{"": "minecraft:air"}, {"id": "minecraft:sand"}, {"id": "minecraft:water", "properties": tags{"level": "1"}}}),
		"no namespace":     states(named("air", "sand", "water")),
		"Y as an int":      modern(tags{"Y": int32(0), "block_states": tags{"palette": three, "data": packIndexes(indexes, 3, true)}}),
		"1.18 snapshot":    older(2838, "full", tags{"Y": int8(0), "block_states": tags{"palette": three, "data": packIndexes(indexes, 3, true)}}),
		"wide indexes":     older(1631, "postprocessed", tags{"Y": int8(0), "Palette": three, "BlockStates": packIndexes(indexes, 100, false)}),
		"only light":       older(1631, "fullchunk", tags{"Y": int8(-1)}, tags{"Y": int8(0), "Palette": three, "BlockStates": packIndexes(indexes, 3, false)}),
	} {
		t.Run(name, func(t *testing.T) {
			w := open(t, write(t, regions("region", map[xz]record{{}: zipped(column)})))
			for x, want := range []string{"air", "sand", "water", "air"} {
				wantBlock(t, w, int64(x), 0, 0, want)
			}
		})
	}
}

func TestNumberedBlocksUseTheirAddAndDataNibbles(t *testing.T) {
	ids, add, data := make([]byte, 4096), make([]byte, 2048), make([]byte, 2048)
	copy(ids, []byte{35, 35, 0, 0, 1, 1, 17, 0, 159, 252, 255, 223})
	copy(add, []byte{0, 0x10, 0x02})
	copy(data, []byte{0xbe, 0, 0x10, 0x5a, 0x41})
	ids[256+16] = 9
	column := tags{"Level": tags{"Sections": []tags{{"Y": int8(2), "Blocks": ids, "Add": add, "Data": data}}}} // 1.8 has no DataVersion
	w := open(t, write(t, regions("region", map[xz]record{{}: zipped(column)})))
	for x, want := range []string{
		"red_wool", "blue_wool", "air", "mod:id_256", "mod:id_513", "granite", "birch_log", "air",
		"orange_terracotta", "yellow_concrete_powder", "structure_block", "yellow_shulker_box",
	} {
		wantBlock(t, w, int64(x), 32, 0, want)
	}
	wantBlock(t, w, 0, 33, 1, "water")
}

func TestOnePaletteEntryFillsASectionAtNegativeCoordinates(t *testing.T) {
	w := open(t, write(t, regions("region", map[xz]record{{-33, -1}: zipped(modern(filled(-4, "minecraft:deepslate"), filled(-3, "minecraft:cave_air")))})))
	wantBlock(t, w, -528, -64, -16, "deepslate")
	wantBlock(t, w, -513, -49, -1, "deepslate")
	wantBlock(t, w, -513, -48, -1, "air")
	wantBlock(t, w, -529, -64, -16, "air")
}

func TestUnfinishedColumnsAreSkippedAndCounted(t *testing.T) {
	old := tags{"Y": int8(0), "Palette": named("minecraft:stone")}
	w := open(t, write(t, regions("region", map[xz]record{
		{0, 0}: zipped(stoneColumn),
		{1, 0}: zipped(with(with(stoneColumn, "Status", "minecraft:carvers"), "DataVersion", int32(9999))),
		{2, 0}: zipped(older(1631, "decorated", old)),
		{3, 0}: zipped(older(1631, "", old)),
		{4, 0}: zipped(modern()),
		{6, 0}: {schemeZlib, []byte("damaged")},
	})))
	for x, want := range []string{"stone", "air", "air", "air", "air"} {
		wantBlock(t, w, int64(x)*16, 0, 0, want)
	}
	if got, err := w.Census(t.Context()); err != nil || got != (Census{Columns: 2, Unfinished: 3, Damaged: 1, DataVersion: 3955}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestOversizedColumnIsReadFromItsOwnFile(t *testing.T) {
	big := document(with(stoneColumn, "book", make([]byte, 2<<20)))
	for scheme := byte(schemeGzip); scheme <= schemeLZ4; scheme++ {
		dir := write(t, regions("region", map[xz]record{{-2, 40}: {scheme | 0x80, nil}}), files{"region/c.-2.40.mcc": pack(scheme, big).data})
		wantBlock(t, open(t, dir), -32, 0, 640, "stone")
	}
	inline := write(t, regions("region", map[xz]record{{}: {schemeNone, big}})) // more than 255 sectors
	wantBlock(t, open(t, inline), 0, 0, 0, "stone")
}

func TestColumnWithVeryLongStringsIsRead(t *testing.T) {
	page := strings.Repeat("a", 40000)
	column := with(with(stoneColumn, "block_entities", []tags{{"pages": []string{page, "b", page}}}), "Command", page)
	wantBlock(t, open(t, write(t, regions("region", map[xz]record{{}: zipped(column)}))), 0, 0, 0, "stone")
}

func TestOneDamagedColumnFailsAloneWithItsCause(t *testing.T) {
	flip := func(rec record, fromEnd int) record {
		rec.data[len(rec.data)-fromEnd] ^= 1
		return rec
	}
	raw := func(s string) record { return record{schemeNone, []byte("\x0a\x00\x00" + s)} }
	states := func(s tags) record { return zipped(modern(tags{"Y": int8(0), "block_states": s})) }
	whole := document(stoneColumn)
	for name, c := range map[string]struct {
		rec  record
		want string
	}{
		"zlib":         {flip(zipped(stoneColumn), 1), "compressed data is damaged"},
		"gzip":         {record{schemeGzip, whole}, "compressed data is damaged"},
		"LZ4 checksum": {flip(pack(schemeLZ4, whole), lz4HeaderSize+2), "checksum"},
		"LZ4 cut":      {record{schemeLZ4, packLZ4(whole)[:30]}, "cut short"},
		"scheme":       {record{9, whole}, "unknown compression type 9"},
		"custom":       {record{127, whole}, "own compression"},
		"no .mcc":      {record{0x82, nil}, "c.2.0.mcc"},
		"no data":      {record{schemeNone, nil}, "not NBT"},
		"NBT cut":      {record{schemeNone, whole[:len(whole)-9]}, "cut short"},
		"array length": {raw("\x0c\x00\x01a\x7f\xff\xff\xff"), "cut short"},
		"list length":  {raw("\x09\x00\x08sections\x0a\x7f\xff\xff\xff"), "cut short"},
		"nesting":      {raw(string(bytes.Repeat([]byte("\x0a\x00\x00"), 600))), "nesting"},
		"tag":          {raw("\x0d\x00\x00"), "unknown tag 13"},
		"tag's type":   {zipped(with(stoneColumn, "Status", int32(1))), "Status"},
		"index":        {states(tags{"palette": named("a", "b"), "data": slices.Repeat([]int64{2}, 256)}), "index 2 is outside"},
		"data length":  {states(tags{"palette": named("a", "b"), "data": make([]int64, 255)}), "255 longs"},
		"data missing": {states(tags{"palette": named("a", "b")}), "0 longs"},
		"no palette":   {states(tags{"data": make([]int64, 256)}), "no palette"},
		"no name":      {states(tags{"palette": []tags{{"x": "y"}}}), "no block name"},
		"height":       {zipped(modern(with(filled(0, "a"), "Y", int32(1<<30)))), "limit"},
		"short Blocks": {zipped(older(1343, "", tags{"Y": int8(0), "Blocks": make([]byte, 100)})), "100, 0 and 0 bytes"},
		"mod's index":  {zipped(older(1343, "", tags{"Y": int8(0), "Blocks": bytes.Repeat([]byte{1}, 4096), "Palette": []int32{0}})), "index 16 is outside"},
	} {
		t.Run(name, func(t *testing.T) {
			records := plain(xz{}, 4)
			records[xz{2, 0}] = c.rec
			dir := write(t, regions("region", records))
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			w := open(t, dir)
			_, err := tryBlock(t, w, 32, 0, 0)
			if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 8<<20 {
				t.Errorf("%d bytes were allocated", after.TotalAlloc-before.TotalAlloc)
			}
			wantError(t, err, "r.0.0.mca", "column (2, 0)", c.want)
			wantBlock(t, w, 0, 0, 0, "stone")
			wantBlock(t, w, 32, 0, 32, "stone")

			put(t, filepath.Join(dir, "region", "r.0.0.mca"), regionFile(plain(xz{}, 4)))
			wantBlock(t, w, 32, 0, 0, "stone") // mended
		})
	}
}

func TestColumnPastASizeLimitIsRefused(t *testing.T) {
	_, err := decodeColumn(pack(schemeZlib, make([]byte, maxDocumentSize+1)), new(meter))
	wantError(t, err, "limit of 64 MiB")
	_, err = decodeColumn(record{schemeNone, append([]byte("\x0a\x00\x00\x09\x00\x08sections\x0a\x00\x10\x00\x01"), make([]byte, maxElements+2)...)}, new(meter))
	wantError(t, err, fmt.Sprint("limit of ", maxElements))
}

func TestDamagedRegionFileFailsOnlyWhatItHolds(t *testing.T) {
	good := regionFile(map[xz]record{{32, 0}: zipped(stoneColumn)})
	patched := func(at int, b ...byte) []byte { return slices.Replace(slices.Clone(good), at, at+len(b), b...) }
	for want, file := range map[string][]byte{
		"cut short in its header":  good[:100],
		"outside the file's data":  good[:8192],
		"starts at byte 4096":      patched(0, 0, 0, 1, 1),
		"the file is cut short":    good[:len(good)-1],
		"length of 0 bytes":        patched(8192, 0, 0, 0, 0),
		"does not fit its 1 secto": patched(8192, 0xff, 0xff, 0xff, 0xff),
	} {
		w := open(t, write(t, regions("region", plain(xz{}, 1)), files{"region/r.1.0.mca": file}))
		_, err := tryBlock(t, w, 512, 0, 0)
		wantError(t, err, "r.1.0.mca", want)
		wantBlock(t, w, 0, 0, 0, "stone")
	}
}

var fuzzColumns = []tags{
	with(stoneColumn, "xPos", int32(1)),
	modern(tags{"Y": int8(0), "block_states": tags{"palette": []string{"air", "a:b_c"}, "data": slices.Repeat([]int64{1}, 256)}}),
	older(1631, "full", tags{"Y": int8(0), "Palette": named("air", "stone"), "BlockStates": slices.Repeat([]int64{1}, 320)}),
	older(1343, "", tags{"Y": int8(0), "Blocks": bytes.Repeat([]byte{1}, 4096), "Add": make([]byte, 2048)}),
	older(1343, "", tags{"Y": int8(0), "Blocks": make([]byte, 4096), "Palette": []int32{5000 << 4}}),
	older(1343, "", tags{"Y": int8(0), "Blocks16": bytes.Repeat([]byte{1}, 8192)}),
}

func FuzzColumn(f *testing.F) {
	for _, column := range fuzzColumns {
		f.Add(byte(schemeNone), document(column))
	}
	for scheme := byte(schemeGzip); scheme <= schemeLZ4; scheme++ {
		f.Add(scheme, pack(scheme, document(stoneColumn)).data)
	}
	f.Fuzz(func(t *testing.T, scheme byte, data []byte) {
		c, err := decodeColumn(record{scheme, data}, new(meter))
		if err != nil || !c.hasBlocks() {
			return
		}
		if tops := c.surface(); slices.Max(tops[:]) <= c.bottom() {
			t.Errorf("the top %d is not above the bottom %d", slices.Max(tops[:]), c.bottom())
		}
	})
}
