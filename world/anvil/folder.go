package anvil

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// maxRegion bounds a region's coordinates. The game's border is at 58,594.
const maxRegion = 1 << 20

var errBedrock = errors.New("this is a Minecraft Bedrock world, and only Java worlds can be read; convert it to Java Edition first")

// findRegions returns the regions that a user's path stands for.
func findRegions(path string, budget int64) ([]region, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return findInFolder(path)
	case strings.EqualFold(filepath.Base(path), "level.dat"):
		return findInFolder(filepath.Dir(path))
	}
	pos, ok := regionName(filepath.Base(path))
	if !ok {
		if pos, err = positionFromContent(path, budget); err != nil {
			return nil, err
		}
	}
	r := region{pos, path}
	return []region{r}, r.checkRange()
}

func (r region) checkRange() error {
	if min(r.pos.x, r.pos.z) < -maxRegion || max(r.pos.x, r.pos.z) > maxRegion {
		return fmt.Errorf("%s is further from the origin than the limit of %d regions; move it out of the folder", filepath.Base(r.path), maxRegion)
	}
	return nil
}

// regionName parses "r.-1.2.mca", in any letter case and also without the extension.
func regionName(name string) (xz, bool) {
	rest, ok := strings.CutPrefix(strings.TrimSuffix(strings.ToLower(name), ".mca"), "r.")
	first, second, _ := strings.Cut(rest, ".")
	x, errX := strconv.ParseInt(first, 10, 32)
	z, errZ := strconv.ParseInt(second, 10, 32)
	return xz{int32(x), int32(z)}, ok && errX == nil && errZ == nil
}

// positionFromContent asks the columns of a renamed file where it belongs.
func positionFromContent(path string, budget int64) (xz, error) {
	r := region{path: path}
	stored, err := r.stored()
	if err != nil {
		return xz{}, err
	}
	var first error
	m := meter{budget: budget}
	for _, pos := range stored {
		if m.spent() {
			break
		}
		c, err := r.read(pos, &m)
		switch {
		case m.spent() && r.sharesData():
			return xz{}, errSharedData
		case errors.Is(err, errMcRegion) || errors.Is(err, errNotTerrain):
			return xz{}, err
		case err == nil && c != nil && c.pos != nil:
			return c.pos.region(), nil
		case err != nil && first == nil:
			first = fmt.Errorf("no column of the region file can be read; the first: %w", err)
		}
	}
	return xz{}, first
}

// findInFolder takes the overworld if the folder has one, and otherwise its first
// other dimension: some servers give each dimension a world folder of its own.
func findInFolder(dir string) ([]region, error) {
	for _, below := range [][]string{
		{"dimensions", "minecraft", "overworld", "region"}, // since 26.1
		{"region"},
		{},
		{"DIM-1", "region"},
		{"DIM1", "region"},
		{"dimensions", "minecraft", "the_nether", "region"},
		{"dimensions", "minecraft", "the_end", "region"},
	} {
		if regions, err := listRegions(child(dir, below...)); err != nil || len(regions) > 0 {
			return regions, err
		}
	}
	return nil, explainFolder(dir)
}

// listRegions returns nothing if dir is not a folder.
func listRegions(dir string) ([]region, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var regions []region
	var older error
	index := map[xz]int{}
	for _, e := range entries {
		pos, ok := regionName(e.Name())
		if !ok || e.IsDir() {
			switch strings.ToLower(filepath.Ext(e.Name())) {
			case ".mcr":
				older = errMcRegion
			case ".linear":
				older = errors.New("the regions are in a server's Linear format; convert them to .mca files first")
			}
			continue
		}
		r := region{pos, filepath.Join(dir, e.Name())}
		if err := r.checkRange(); err != nil {
			return nil, err
		}
		if i, twice := index[pos]; !twice {
			index[pos], regions = len(regions), append(regions, r)
		} else if e.Name() == fmt.Sprintf("r.%d.%d.mca", pos.x, pos.z) {
			regions[i] = r // the file that the game would read
		}
	}
	if len(regions) == 0 {
		return nil, older // a converted world keeps its .mcr files
	}
	return regions, nil
}

// explainFolder says why a folder without regions is not a world.
func explainFolder(dir string) error {
	if exists(dir, "db", "CURRENT") || exists(dir, "levelname.txt") || exists(dir, "level.dat") && exists(dir, "db") ||
		exists(dir, "CURRENT") && exists(dir, "..", "level.dat") {
		return errBedrock
	}
	if exists(dir, "region3d") {
		return errors.New("this world is in the layout of the mod Cubic Chunks, which this program cannot read; convert it to Anvil first")
	}
	if exists(dir, "level.dat") {
		return errors.New("this Minecraft world has no region files for the overworld; open the folder of another dimension, or play the world once in Minecraft Java")
	}
	if worlds := worldsBelow(dir); len(worlds) > 0 {
		return suggest(worlds)
	}
	entries, _ := os.ReadDir(dir) // listRegions has reported any error
	for _, e := range entries {
		if ext := strings.ToLower(filepath.Ext(e.Name())); ext == ".mca" || ext == ".vox" {
			return fmt.Errorf("this folder has no region files named like r.0.0.mca; to see %q, open that file", e.Name())
		}
	}
	return errors.New("not a Minecraft world: the folder has no region folder and no files named like r.0.0.mca")
}

// worldsBelow returns the nearest worlds under dir, by their paths from it. It looks as
// deep as a launcher's instance keeps them, in .minecraft/saves, and at few enough
// folders to be quick anywhere.
func worldsBelow(dir string) (worlds []string) {
	const maxDepth, maxFolders = 3, 2000
	parents, seen := []string{"."}, 0
	for depth := 0; depth < maxDepth && len(worlds) == 0; depth++ {
		var next []string
		for _, parent := range parents {
			entries, _ := os.ReadDir(filepath.Join(dir, parent)) // a hint can do without
			for _, e := range entries {
				if !e.IsDir() && e.Type()&os.ModeSymlink == 0 {
					continue
				}
				seen++
				switch path := filepath.Join(parent, e.Name()); {
				case seen > maxFolders:
					return worlds
				case exists(dir, path, "level.dat") || exists(dir, path, "region"):
					worlds = append(worlds, path)
				case e.Name() == "saves":
					next = slices.Insert(next, 0, path)
				default:
					next = append(next, path)
				}
			}
		}
		parents = next
	}
	return worlds
}

func suggest(worlds []string) error {
	const mostNamed = 10
	if len(worlds) == 1 {
		return fmt.Errorf("this folder is not a world, but %q in it is; open that", worlds[0])
	}
	var names []string
	for _, path := range worlds[:min(len(worlds), mostNamed)] {
		names = append(names, strconv.Quote(path))
	}
	if len(worlds) > mostNamed {
		names = append(names, fmt.Sprintf("and %d more", len(worlds)-mostNamed))
	}
	return fmt.Errorf("this folder is not a world; open one of those in it: %s", strings.Join(names, ", "))
}

func exists(dir string, names ...string) bool {
	_, err := os.Stat(child(dir, names...))
	return err == nil
}

// child joins names to a folder, taking each in another letter case if only that exists.
func child(dir string, names ...string) string {
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(dir, name)); err != nil {
			if info, err := os.Stat(dir); err == nil && info.IsDir() {
				entries, _ := os.ReadDir(dir) // whoever opens the result reports the error
				if i := slices.IndexFunc(entries, func(e os.DirEntry) bool { return strings.EqualFold(e.Name(), name) }); i >= 0 {
					name = entries[i].Name()
				}
			}
		}
		dir = filepath.Join(dir, name)
	}
	return dir
}
