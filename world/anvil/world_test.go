package anvil

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store"
)

func only(block string) []byte {
	return regionFile(map[xz]record{{-1, 64}: zipped(with(with(modern(filled(0, block)), "xPos", int32(-1)), "zPos", int32(64)))})
}

func TestEveryFolderLayoutFindsItsRegions(t *testing.T) {
	const r = "/r.-1.2.mca"
	classic := files{"level.dat": levelDat(tags{}), "region" + r: only("stone"), "region/r.-1.2.mcr": nil, "region/._r.0.0.mca": nil,
		"DIM-1/region" + r: only("netherrack"), "DIM1/region" + r: only("end_stone"), "entities" + r: only("sand")}
	newest := files{"level.dat": levelDat(tags{}), "dimensions/minecraft/overworld/region" + r: only("stone"),
		"dimensions/minecraft/the_nether/region" + r: only("netherrack"), "dimensions/mod/moon/region" + r: only("tuff")}
	for name, c := range map[string]struct {
		files      files
		path, want string
	}{
		"world":               {classic, ".", "stone"},
		"level.dat":           {classic, "level.dat", "stone"},
		"region folder":       {classic, "region", "stone"},
		"region file":         {classic, "region" + r, "stone"},
		"nether":              {classic, "DIM-1", "netherrack"},
		"end":                 {classic, "DIM1/region", "end_stone"},
		"26.1":                {newest, ".", "stone"},
		"26.1 nether":         {newest, "dimensions/minecraft/the_nether", "netherrack"},
		"custom dimension":    {newest, "dimensions/mod/moon", "tuff"},
		"server's nether":     {files{"level.dat": nil, "DIM-1/region" + r: only("netherrack")}, ".", "netherrack"},
		"upper case, accents": {files{"Mon Monde é/REGION/R.-1.2.MCA": only("stone")}, "Mon Monde é", "stone"},
		"no extension":        {files{"x/r.-1.2": only("stone")}, "x", "stone"},
		"twice":               {files{"r.-1.2": only("sand"), "r.-1.2.mca": only("stone")}, ".", "stone"},
		"renamed":             {files{"my base (1)": only("stone")}, "my base (1)", "stone"},
		"damaged level.dat":   {files{"level.dat": []byte("\x1f\x8bnonsense"), "region" + r: only("stone")}, ".", "stone"},
	} {
		t.Run(name, func(t *testing.T) {
			wantBlock(t, open(t, write(t, c.files), c.path), -1, 0, 1024, c.want)
		})
	}
}

func TestWhatIsNotAJavaWorldIsNamed(t *testing.T) {
	one := func(column tags) []byte { return regionFile(map[xz]record{{}: zipped(column)}) }
	mcRegion := one(tags{"Level": tags{"Blocks": make([]byte, 32768), "xPos": int32(0), "zPos": int32(0)}})
	bedrock := files{"level.dat": nil, "db/CURRENT": nil}
	for name, c := range map[string]struct {
		files      files
		path, want string
	}{
		"Bedrock":           {bedrock, ".", "Bedrock"},
		"Bedrock's level":   {bedrock, "level.dat", "Bedrock"},
		"Bedrock's db":      {bedrock, "db", "Bedrock"},
		"McRegion":          {files{"level.dat": nil, "region/r.0.0.mcr": mcRegion}, ".", "McRegion"},
		"McRegion file":     {files{"r.0.0.mcr": mcRegion}, "r.0.0.mcr", "McRegion"},
		"McRegion, renamed": {files{"r.0.0.mca": mcRegion}, ".", "McRegion"},
		"Linear":            {files{"region/r.0.0.linear": nil}, ".", "Linear"},
		"entities":          {files{"r.0.0.mca": one(tags{"DataVersion": int32(2865), "Position": []int32{0, 0}, "Entities": []tags{}})}, ".", "no terrain"},
		"poi":               {files{"r.0.0.mca": one(tags{"DataVersion": int32(2865), "Sections": tags{}})}, "r.0.0.mca", "no terrain"},
		"no regions":        {files{"level.dat": nil}, ".", "no region files"},
		"saves folder":      {files{"New World/level.dat": nil}, ".", `"New World" in it is`},
		".minecraft": {files{"assets/a/b/c": nil, "castle.vox": nil, "saves/A/level.dat": nil, "saves/B/region/x": nil, "saves/C/x": nil}, ".",
			fmt.Sprintf("in it: %q, %q", filepath.FromSlash("saves/A"), filepath.FromSlash("saves/B"))},
		"an instance":  {files{".minecraft/saves/A/level.dat": nil}, ".", fmt.Sprintf("%q in it is", filepath.FromSlash(".minecraft/saves/A"))},
		"Cubic Chunks": {files{"level.dat": nil, "region3d/0.0.0.3dr": nil}, ".", "Cubic Chunks"},
		"any folder":   {files{"notes.txt": nil}, ".", "not a Minecraft world"},
		"missing":      {nil, "gone", "gone: no such file"},
		"far region":   {files{"r.2000000000.0.mca": nil}, ".", "limit"},
		"short file":   {files{"r.0.0.mca": []byte("hello")}, "r.0.0.mca", "cut short"},
		"noise":        {files{"r.0.0.mca": slices.Repeat([]byte("noise"), 4000)}, ".", "no column can be read"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(write(t, c.files), c.path)
			_, err := Open(path)
			wantError(t, err, path+": ", c.want)
		})
	}
}

func TestBoundsCoverStoredColumnsAndIgnoreEmptyRegionFiles(t *testing.T) {
	records := plain(xz{-3, 5}, 2)
	maps.Copy(records, plain(xz{70, -40}, 1))
	maps.Copy(records, plain(xz{40, -50}, 1))
	empty := files{"region/r.9.9.mca": nil, "region/r.-9.0.mca": make([]byte, 8192), "region/r.0.0.mca": nil}
	w := open(t, write(t, regions("region", records), empty))
	if got, _ := w.Bounds(); got != (streaming.Box{Min: streaming.Coord{X: -2, Y: -2, Z: -25}, Max: streaming.Coord{X: 35, Y: 9, Z: 3}}) {
		t.Errorf("bounds %v", got)
	}
	wantBlock(t, w, 0, 0, 0, "air")
	wantBlock(t, w, math.MaxInt32*32, 0, math.MinInt32*32, "air")

	w = open(t, write(t, empty))
	if bounds, _ := w.Bounds(); !bounds.Contains(streaming.Grid{}.ChunkAt(w.Focus().Target)) {
		t.Errorf("an empty world has bounds %v and focus %+v", bounds, w.Focus())
	}
}

func TestCustomHeightsAreNeverCutOffSilently(t *testing.T) {
	high := map[xz]record{{500, 0}: zipped(modern(filled(100, "gold_block")))}
	tall117 := older(2730, "full", tags{"Y": int8(0), "Palette": named("stone")})
	tall117["Level"].(tags)["Biomes"] = make([]int32, 8192)
	for name, start := range map[string][]files{
		"empty sections": {regions("region", map[xz]record{{}: zipped(modern(filled(0, "stone"), filled(-127, "air")))})},
		"1.17 biomes":    {regions("region", map[xz]record{{}: zipped(tall117)})},
		"data pack":      {regions("region", plain(xz{}, 1)), {"level.dat": levelDat(tags{"DataPacks": tags{"Enabled": []string{"vanilla", "file/tall.zip"}}})}},
	} {
		t.Run(name, func(t *testing.T) {
			wantBlock(t, open(t, write(t, append(start, regions("region", high))...)), 8000, 1600, 0, "gold_block")
		})
	}
	noSign := open(t, write(t, regions("region", plain(xz{}, 1)), regions("region", high)))
	_, err := tryBlock(t, noSign, 8000, 319, 0)
	wantError(t, err, "y = 1600")
}

func TestFocusIsOnTheSpawnIfItHasBlocks(t *testing.T) {
	spawn := func(dimension string) []byte {
		return levelDat(tags{"spawn": tags{"pos": []int32{-1000, 99, 1700}, "dimension": dimension}})
	}
	oldSpawn := levelDat(tags{"SpawnX": int32(-1000), "SpawnY": int32(99), "SpawnZ": int32(1700)})
	atSpawn, atData := streaming.Vec3{X: -999.5, Y: 16, Z: 1700.5}, streaming.Vec3{X: 88.5, Y: 16, Z: 88.5}
	for name, c := range map[string]struct {
		level  files
		folder string
		want   streaming.Vec3
	}{
		"before 1.21.9":          {files{"level.dat": oldSpawn}, "region", atSpawn},
		"since 1.21.9":           {files{"level.dat": spawn("minecraft:overworld")}, "region", atSpawn},
		"26.1":                   {files{"level.dat": spawn("minecraft:overworld")}, "dimensions/minecraft/overworld/region", atSpawn},
		"from the backup":        {files{"level.dat": nil, "level.dat_old": oldSpawn}, "region", atSpawn},
		"in this dimension":      {files{"level.dat": spawn("minecraft:the_nether")}, "DIM-1/region", atSpawn},
		"in another dimension":   {files{"level.dat": oldSpawn}, "DIM-1/region", atData},
		"where nothing is saved": {files{"level.dat": levelDat(tags{"SpawnX": int32(math.MaxInt32), "SpawnZ": int32(math.MinInt32)})}, "region", atData},
		"no level.dat":           {nil, "region", atData},
	} {
		t.Run(name, func(t *testing.T) {
			dir := write(t, c.level, regions(c.folder, plain(xz{}, 11)), regions(c.folder, plain(xz{-68, 100}, 11)))
			if f := open(t, dir, c.folder).Focus(); f.Target != c.want || f.Object || f.Max.Y != 16 {
				t.Errorf("focus %+v, want target %v", f, c.want)
			}
		})
	}
}

func TestFocusFindsASmallBuildAmongEmptyColumns(t *testing.T) {
	records, void := plain(xz{}, 20), zipped(modern(filled(0, "air")))
	for pos := range records {
		records[pos] = void
	}
	records[xz{19, 1}] = zipped(modern(filled(5, "bricks")))
	f := open(t, write(t, regions("region", records))).Focus()
	if !f.Object || f.Min != (streaming.Vec3{X: 304, Y: 80, Z: 16}) || f.Max != (streaming.Vec3{X: 320, Y: 96, Z: 32}) {
		t.Errorf("focus %+v", f)
	}
}

func TestIDFollowsTheWorldAndNotItsPath(t *testing.T) {
	id := func(path string, sets ...files) string { return open(t, write(t, sets...), path).ID() }
	small, grown := regions("region", plain(xz{}, 2)), regions("region", plain(xz{}, 3))
	seed := func(n int64) files { return files{"level.dat": levelDat(tags{"RandomSeed": n})} }
	groups := [][]string{
		{id(".", small), id("region", small), id("region/r.0.0.mca", small), id("b", files{"b/r.0.0.mca": small["region/r.0.0.mca"]})},
		{id(".", grown)},
		{id(".", files{"r.-1.2.mca": only("stone")})},
		{id(".", files{"r.-1.2.mca": only("sand")})},
		{id(".", small, seed(2))},
		{id("DIM1", regions("DIM1/region", plain(xz{}, 2)), seed(1))},
		{ // played on, and upgraded twice
			id(".", small, seed(1)), id("region", grown, seed(1)),
			id(".", grown, files{"level.dat": levelDat(tags{"WorldGenSettings": tags{"seed": int64(1)}})}),
			id(".", regions("dimensions/minecraft/overworld/region", plain(xz{}, 2)), files{"level.dat": levelDat(tags{}),
				"data/minecraft/world_gen_settings.dat": pack(schemeGzip, document(tags{"data": tags{"seed": int64(1)}})).data}),
		},
	}
	seen := map[string]bool{}
	for _, ids := range groups {
		if len(slices.Compact(slices.Clone(ids))) != 1 || seen[ids[0]] {
			t.Errorf("want one ID of its own, got %q", ids)
		}
		seen[ids[0]] = true
	}
}

func TestDimensionWithACopyOfLevelDatIsItselfAndKeepsItsOldID(t *testing.T) {
	level := levelDat(tags{"RandomSeed": int64(7), "SpawnX": int32(3), "SpawnZ": int32(3)})
	cave := zipped(modern(filled(0, "netherrack"), filled(3, "netherrack")))
	const former = " | formerly anvil seed 7 minecraft:overworld"
	for _, c := range []struct {
		folder   string
		inAWorld bool
		want     string
	}{
		{"DIM-1", true, "minecraft:the_nether" + former},
		{"DIM-1", false, "minecraft:the_nether" + former},
		{"DIM1", true, "minecraft:the_end" + former},
		{"DIM7", true, "dim7" + former},
		{"dimensions/mod/moon", true, "mod:moon" + former},
		{"dim1", false, overworld},
		{"dimensions/saves/mine", false, overworld},
	} {
		set := files{c.folder + "/level.dat": level}
		if c.inAWorld {
			set["level.dat"] = level
		}
		w := open(t, write(t, set, regions(c.folder+"/region", map[xz]record{{}: cave})), c.folder)
		if w.ID() != "anvil seed 7 "+c.want || w.Focus().Inside != (c.folder == "DIM-1") {
			t.Errorf("%+v: the ID is %q, and the focus %+v", c, w.ID(), w.Focus())
		}
	}
}

func TestSaveFileOfAMistakenDimensionStillOpens(t *testing.T) {
	level, save := levelDat(tags{"RandomSeed": int64(7)}), filepath.Join(t.TempDir(), "nether.save")
	db := must(store.Open(save, streaming.Grid{}, "anvil seed 7 minecraft:overworld")) // as the release made it
	if err := errors.Join(db.Save(t.Context(), []streaming.Record{{Data: []byte("hut")}}), db.Close()); err != nil {
		t.Fatal(err)
	}
	w := open(t, write(t, files{"level.dat": level, "DIM-1/level.dat": level}, regions("DIM-1/region", plain(xz{}, 1))), "DIM-1")
	db = must(store.Open(save, streaming.Grid{}, w.Detailed().ID()))
	defer db.Close()
	if data, _, err := db.Load(t.Context(), streaming.Coord{}); string(data) != "hut" {
		t.Errorf("loaded %q, %v", data, err)
	}
}

func TestConcurrentLoadsAgreeAndTheCacheStaysWithinItsSize(t *testing.T) {
	const side = 24
	blocks, records := []string{"stone", "sand", "water", "dirt", "ice"}, map[xz]record{}
	for i := range int32(side * side) {
		records[xz{i % side, i / side}] = record{schemeNone, document(modern(filled(0, blocks[i%5])))}
	}
	w := open(t, write(t, regions("region", records)))
	w.cache = newColumnCache(4096)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for i := range int64(side * side) {
				wantBlock(t, w, i%side*16, 0, i/side*16, blocks[i%5])
			}
		})
	}
	wg.Wait()
	size := 0
	for _, e := range w.cache.entries.Values() {
		size += e.column.size()
	}
	if size == 0 || size > 4096 || size != w.cache.size {
		t.Errorf("the cache holds %d bytes and counts %d", size, w.cache.size)
	}
}

func TestLoadFailsWhenCancelledOrClosed(t *testing.T) {
	w := open(t, write(t, regions("region", plain(xz{}, 1))))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := w.Load(ctx, streaming.Coord{}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	w.Close()
	if _, err := w.Load(t.Context(), streaming.Coord{}); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("closed: %v", err)
	}
}

// FuzzWorld takes a region's table and its sectors apart, which spares the fuzzer 8 KiB of zeros.
func FuzzWorld(f *testing.F) {
	for i, level := range []tags{
		{"SpawnX": int32(3), "SpawnZ": int32(4), "RandomSeed": int64(5)},
		{"spawn": tags{"pos": []int32{1, 2, 3}}, "DataPacks": tags{"Enabled": []string{"a"}}},
	} {
		file := regionFile(map[xz]record{{}: {schemeNone, document(fuzzColumns[i])}})
		f.Add(file[:8], file[8192:], document(tags{"Data": level}), i == 0)
	}
	dir := write(f, files{"region/r.0.0.mca": nil})
	f.Fuzz(func(t *testing.T, table, sectors, level []byte, renamed bool) {
		path := filepath.Join(dir, "region", map[bool]string{false: "r.0.0.mca", true: "base"}[renamed])
		file := append(make([]byte, 8192), sectors...)
		copy(file[:64], table)
		put(t, path, file)
		put(t, filepath.Join(dir, "level.dat"), level)
		defer os.Remove(path)
		w, err := Open(path)
		if err != nil {
			return
		}
		bounds, _ := w.Bounds()
		focus := w.Focus()
		if c := (streaming.Grid{}).ChunkAt(focus.Min); !bounds.Contains(c) {
			t.Errorf("the focus %+v is outside the bounds %v", focus, bounds)
		} else if chunk, err := w.Load(t.Context(), c); (chunk == nil) == (err == nil) {
			t.Errorf("Load returned %v and %v", chunk, err)
		}
	})
}
