package anvil

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

const overworld = "minecraft:overworld"

// level is what a world's level.dat says about one dimension. All of it is
// optional: the blocks can be read without it.
type level struct {
	dimension string
	seed      *int64
	spawn     *[2]int32 // x and z, in blocks
	dataPacks bool      // it has packs of its own, which may change the world's height
	mods      mods
	// former is set if earlier releases took the dimension for an overworld.
	former *level
}

type levelTags struct {
	mods mods // read apart, so that a fault in Forge's tags does not cost the seed

	Data struct {
		SpawnX, SpawnZ *int32
		Spawn          struct { // since 1.21.9
			Pos       []int32
			Dimension string
		}
		RandomSeed       *int64
		WorldGenSettings struct{ Seed *int64 } // since 1.16
		Seed             *int64                // in world_gen_settings.dat, since 26.1
		DataPacks        struct{ Enabled []string }
	}
}

// readLevel finds the level.dat that belongs to a folder of regions.
func readLevel(regionDir string) level {
	regionDir, err := filepath.Abs(regionDir)
	if err != nil || !strings.EqualFold(filepath.Base(regionDir), "region") {
		return level{}
	}
	dir := filepath.Dir(regionDir)
	root, dimension := worldOf(dir)
	l := readDimension(root, dir, dimension)
	if root == dir || !exists(dir, "level.dat") {
		return l
	}
	// Some servers copy level.dat into each dimension's folder.
	own := readDimension(dir, dir, overworld)
	if l.seed == nil {
		l = readDimension(dir, dir, dimension)
	}
	l.former = &own
	return l
}

// readDimension reads what the level.dat in root says about a dimension.
func readDimension(root, dimensionDir, dimension string) level {
	tags, ok := readLevelTags(child(root, "level.dat"))
	if !ok {
		tags, _ = readLevelTags(child(root, "level.dat_old"))
	}
	d := tags.Data
	l := level{dimension: dimension, seed: cmp.Or(d.WorldGenSettings.Seed, d.RandomSeed), mods: tags.mods}
	for _, dir := range []string{dimensionDir, root} {
		if l.seed == nil {
			settings, _ := readLevelTags(filepath.Join(dir, "data", "minecraft", "world_gen_settings.dat"))
			l.seed = settings.Data.Seed
		}
	}
	l.dataPacks = slices.ContainsFunc(d.DataPacks.Enabled, func(pack string) bool {
		return !slices.Contains([]string{"vanilla", "file/bukkit", "paper"}, pack)
	})
	if pos := d.Spawn.Pos; len(pos) == 3 && cmp.Or(d.Spawn.Dimension, overworld) == dimension {
		l.spawn = &[2]int32{pos[0], pos[2]}
	} else if d.SpawnX != nil && d.SpawnZ != nil && dimension == overworld {
		l.spawn = &[2]int32{*d.SpawnX, *d.SpawnZ}
	}
	return l
}

// worldOf returns the world's folder and the dimension's name for the folder
// that holds a region folder.
func worldOf(dir string) (root, dimension string) {
	root, dimension = worldByName(dir)
	// A player may give a world any name, but hardly the game's own spelling of a dimension's.
	name := filepath.Base(dir)
	if exists(dir, "level.dat") && !exists(root, "level.dat") && name != "DIM-1" && name != "DIM1" {
		return dir, overworld
	}
	return root, dimension
}

func worldByName(dir string) (root, dimension string) {
	switch name := strings.ToLower(filepath.Base(dir)); {
	case name == "dim-1":
		return filepath.Dir(dir), "minecraft:the_nether"
	case name == "dim1":
		return filepath.Dir(dir), "minecraft:the_end"
	case strings.HasPrefix(name, "dim") && exists(dir, "..", "level.dat"):
		return filepath.Dir(dir), name // a mod's, before 1.16
	}
	// The dimension namespace:a/b is in dimensions/namespace/a/b.
	var names []string
	for up := dir; up != filepath.Dir(up); up = filepath.Dir(up) {
		name := strings.ToLower(filepath.Base(up))
		if name == "dimensions" && len(names) >= 2 {
			return filepath.Dir(up), names[0] + ":" + strings.Join(names[1:], "/")
		}
		names = slices.Insert(names, 0, name)
	}
	return dir, overworld
}

func readLevelTags(path string) (levelTags, bool) {
	data, err := readWhole(path)
	if err != nil {
		return levelTags{}, false
	}
	scheme := byte(schemeNone)
	if bytes.HasPrefix(data, []byte{0x1f, 0x8b}) {
		scheme = schemeGzip
	}
	var tags levelTags
	err = readDocument(scheme, data, new(meter), func(data []byte) error {
		if root, _, err := checkNBT(data); err == nil {
			tags.mods = readMods(root)
		}
		return decodeNBT(data, &tags)
	})
	if err != nil {
		return levelTags{}, false
	}
	return tags, true
}
