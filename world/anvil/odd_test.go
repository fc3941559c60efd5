package anvil

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
)

func TestIndexesOfAnyWidthAreRead(t *testing.T) {
	t.Parallel()
	names, r := []string{"air", "sand", "water", "stone"}, rand.New(rand.NewPCG(1, 2))
	indexes := make([]int, sectionVolume)
	for i := range indexes {
		indexes[i] = r.IntN(len(names))
	}
	for width := 2; width <= 16; width++ {
		for _, padded := range []bool{false, true} {
			section := tags{"Y": int8(0), "Palette": named(names...), "BlockStates": packBits(indexes, width, padded)}
			c, err := decodeColumn(zipped(older(2730, "full", section)), new(meter))
			if err != nil {
				t.Fatalf("width %d, padded %t: %v", width, padded, err)
			}
			var got sectionVoxels
			c.sections[0].unpack(&got, plainView)
			for i, index := range indexes {
				if got[i] != Material(names[index]) {
					t.Fatalf("width %d, padded %t: block %d is misread", width, padded, i)
				}
			}
		}
	}
}

func TestWhatTheGameAcceptsIsRead(t *testing.T) {
	t.Parallel()
	upgraded := func(target string) tags {
		return with(with(stoneColumn, "Status", "empty"), "below_zero_retrogen", tags{"target_status": target})
	}
	longs := struct {
		Palette []tags  `nbt:"palette"`
		Data    []int64 `nbt:"data,list"`
	}{named("air", "stone"), slices.Repeat([]int64{0x1111111111111111}, 256)}
	columns := map[string]tags{
		"extended downwards":     upgraded("minecraft:heightmaps"),
		"a section stored twice": modern(filled(0, "sand"), filled(0, "stone")),
		"longs in a list":        modern(tags{"Y": int16(0), "block_states": longs}),
	}
	for status := range strings.FieldsSeq("full heightmaps spawn postprocessed fullchunk finalized mobs_spawned") {
		columns[status], columns["minecraft:"+status] = with(stoneColumn, "Status", status), with(stoneColumn, "Status", "minecraft:"+status)
	}
	for name, column := range columns {
		t.Run(name, func(t *testing.T) {
			w := open(t, write(t, regions("region", map[xz]record{{}: zipped(column), {1, 0}: zipped(upgraded("carvers"))})))
			wantBlock(t, w, 15, 15, 15, "stone")
			wantBlock(t, w, 16, 0, 0, "air")
		})
	}
}

// misframed returns a world of one stone column whose record states another length.
func misframed(t *testing.T, scheme byte, change, padding int) *World {
	t.Helper()
	file := append(regionFile(map[xz]record{{}: pack(scheme, document(stoneColumn))}), make([]byte, padding)...)
	binary.BigEndian.PutUint32(file[8192:], uint32(int(binary.BigEndian.Uint32(file[8192:]))+change))
	return open(t, write(t, files{"r.0.0.mca": file}))
}

func TestRecordWithAWrongLengthIsReadIfItsDataIsWhole(t *testing.T) {
	t.Parallel()
	for scheme := byte(schemeGzip); scheme <= schemeLZ4; scheme++ {
		wantBlock(t, misframed(t, scheme, -1, 0), 0, 0, 0, "stone")
		wantBlock(t, misframed(t, scheme, -1, 99), 0, 0, 0, "stone")
		if scheme != schemeNone {
			wantBlock(t, misframed(t, scheme, 4, 0), 0, 0, 0, "stone")
			wantBlock(t, misframed(t, scheme, 5000, 9000), 0, 0, 0, "stone")
		}
	}
}

// The values come from the first release, which read only the first of these columns.
func TestIDIsTheSameAlthoughMoreColumnsAreRead(t *testing.T) {
	t.Parallel()
	raw := func(status string) []byte { // written by hand, since a map has no order
		return fmt.Appendf(nil, "\x0a\x00\x00\x08\x00\x06Status\x00%c%s\x00", len(status), status)
	}
	file := regionFile(map[xz]record{
		{0, 0}: {schemeNone, raw("full")}, {1, 0}: {schemeNone, raw("spawn")}, {2, 0}: {schemeNone, raw("full")}, {3, 0}: {schemeLZ4, packLZ4(raw("full"))},
	})
	file[4*4096+3]--    // a length that leaves out the scheme
	file[5*4096+3] += 4 // a length that runs past the file's end
	w := open(t, write(t, files{"r.0.0.mca": file}))
	if census := must(w.Census(t.Context())); census.Columns != 4 {
		t.Errorf("census %+v", census)
	}
	if want := "anvil 162e2e226678f53f86035721abe9fed2"; w.ID() != want {
		t.Errorf("the ID is %q, want %q", w.ID(), want)
	}
}

func TestColumnsLeftOutAreCountedOnceWithTheirReasons(t *testing.T) {
	t.Parallel()
	records := plain(xz{}, 2)
	for i, status := range []string{"minecraft:carvers", "biomes", "biomes", "\x1b[2J"} {
		records[xz{20 + int32(i), 0}] = zipped(with(stoneColumn, "Status", status))
	}
	records[xz{30, 0}] = record{9, nil}
	dir := write(t, regions("region", records))
	w := open(t, dir)
	for range 2 {
		must(w.Census(t.Context()))
	}
	got := fmt.Sprint(w.Detailed().LeftOut())
	wantError(t, errors.New(got), `[4 columns unfinished (status "\x1b[2J", biomes, carvers) 1 column damaged (`, "column (30, 0): it has the unknown compression type 9)]")

	records[xz{30, 0}] = zipped(stoneColumn)
	put(t, filepath.Join(dir, "region", "r.0.0.mca"), regionFile(records))
	wantBlock(t, w, 480, 0, 0, "stone")
	if left := w.LeftOut(); len(left) != 1 {
		t.Errorf("after mending: %v", left)
	}
}

func TestStampChangesOnlyWithTheRegionsUnderItsBox(t *testing.T) {
	t.Parallel()
	dir := write(t, regions("region", plain(xz{}, 1)), regions("region", plain(xz{1 << 24, -1 << 24}, 1)))
	w := open(t, dir)
	all, _ := w.Bounds()
	stamps := func() [2]string { return [2]string{must(w.Stamp(all)), must(w.Stamp(streaming.Box{}))} }
	before := stamps()
	put(t, filepath.Join(dir, "region", "r.524288.-524288.mca"), nil)
	if after := stamps(); after[0] == before[0] || after[1] != before[1] || must(w.Detailed().Stamp(all)) == after[0] {
		t.Errorf("the stamps went from %q to %q", before, after)
	}
}

// sharing returns a region whose 1,024 columns are all one record.
func sharing(rec record) []byte {
	file := regionFile(map[xz]record{{}: rec})
	for slot := range regionColumns {
		copy(file[4*slot:], file[:4])
	}
	return file
}

// padded returns a column's record with an array of zeros in it.
func padded(column tags, size int) record {
	data := document(column)
	data = binary.BigEndian.AppendUint32(append(data[:len(data)-1], "\x07\x00\x01a"...), uint32(size))
	return pack(schemeZlib, append(data, make([]byte, size+1)...))
}

// The refusal comes only when the budget runs out, so it shows that the work stopped there.
func TestRegionWhoseColumnsShareOneHugePayloadIsRefusedQuickly(t *testing.T) {
	if testing.Short() {
		t.Skip("it unpacks 300 MiB")
	}
	_, err := Open(write(t, files{"r.0.0.mca": sharing(padded(stoneColumn, 60<<20))}))
	wantError(t, err, "r.0.0.mca", "share their data")
}

func TestSharedDataIsRefusedOnlyPastTheBudget(t *testing.T) {
	t.Parallel()
	const size, budget = 64 << 10, 1 << 20
	for name, c := range map[string]struct {
		rec  record
		file string
	}{
		"with blocks": {padded(stoneColumn, size), "r.0.0.mca"},
		"empty":       {padded(modern(), size), "r.0.0.mca"},
		"not NBT":     {pack(schemeZlib, make([]byte, size)), "r.0.0.mca"},
		"renamed":     {padded(modern(), size), "base"},
	} {
		if _, err := openWithin(filepath.Join(write(t, files{c.file: sharing(c.rec)}), c.file), budget); !errors.Is(err, errSharedData) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	wantBlock(t, open(t, write(t, files{"r.0.0.mca": sharing(zipped(stoneColumn))})), 511, 0, 511, "stone")
}

func TestHeavyWorldOpensWithinTheBudget(t *testing.T) {
	t.Parallel()
	const size, budget = 64 << 10, 1 << 20
	records, heavy := plain(xz{}, 9), padded(stoneColumn, size)
	for pos := range records {
		records[pos] = heavy
	}
	w := must(openWithin(write(t, regions("region", records)), budget))
	if work := w.work.bytes.Load(); work > budget+2*size || w.Focus().Max.Y != 16 {
		t.Errorf("opening took %d bytes, and the focus is %+v", work, w.Focus())
	}
	wantBlock(t, w, 143, 0, 143, "stone")
}

func TestNetherOpensInOpenSpaceInside(t *testing.T) {
	t.Parallel()
	stack := func(blocks ...string) record {
		var sections []tags
		for y, name := range blocks {
			sections = append(sections, filled(int8(y), name))
		}
		return zipped(modern(sections...))
	}
	const rock = "netherrack"
	for name, c := range map[string]struct{ folder, roof string }{
		"by its folder": {"DIM-1/region", rock},
		"by its roof":   {"copied", "bedrock"},
	} {
		t.Run(name, func(t *testing.T) {
			records := plain(xz{}, 11)
			for pos := range records {
				switch {
				case pos.x < 6:
					records[pos] = stack(rock, "lava", "air", "air", "air", rock, rock, c.roof)
				case pos.x < 8:
					records[pos] = stack(rock, rock, rock, "air", "air", rock, rock, c.roof)
				default:
					records[pos] = stack(rock, rock, rock, rock, rock, rock, rock, c.roof)
				}
			}
			w := open(t, write(t, regions(c.folder, records)), c.folder)
			f := w.Focus()
			if !f.Inside || f.Object || f.Target.Y != 48 || f.Facing.Len() < 0.99 {
				t.Fatalf("focus %+v", f)
			}
			for p, want := range map[streaming.Vec3]string{f.Target: "air", f.Max: "air", f.Target.Sub(streaming.Vec3{Y: 1}): rock, f.Max.Add(f.Facing.Scale(20)): "air"} {
				wantBlock(t, w, int64(p.X), int64(p.Y), int64(p.Z), want)
			}
		})
	}
	flat := open(t, write(t, regions("region", map[xz]record{{}: stack("bedrock")})))
	if f := flat.Focus(); f.Inside || f.Max.Y != 16 {
		t.Errorf("on bare bedrock the focus is %+v", f)
	}
}
