package anvil

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chunkstream/chunkstream/world/voxel"
)

// mods has the detailed materials of the numeric ids that Forge has given to mods.
type mods struct {
	byID map[uint32]voxel.Voxel
	hash [sha256.Size]byte // of byID, for stamps
}

// readMods goes by the names in a level.dat. What cannot be read is left out.
func readMods(root tag) mods {
	var forge, items, registries, blocks, ids tag
	root.pick(wish{"FML", &forge})
	forge.pick(wish{"ItemData", &items}, wish{"Registries", &registries})
	registries.pick(wish{"minecraft:blocks", &blocks}, wish{"fml:blocks", &blocks})
	blocks.pick(wish{"ids", &ids})
	// 1.7 has one list for blocks and items, and tells them apart by a first byte.
	list, prefix := items, "\x01"
	if ids.present() {
		list, prefix = ids, ""
	}
	found := map[uint32]voxel.Voxel{}
	for entry := range list.elements() {
		var key, value tag
		var r tagReader
		entry.pick(wish{"K", &key}, wish{"V", &value})
		name, isBlock := strings.CutPrefix(string(r.text(key)), prefix)
		id := r.number(value)
		// Mods also take the ids below 256 that their version of the game left unused.
		vanilla := strings.HasPrefix(name, "minecraft:") && int(id) < len(numberedMaterials())
		if r.err == nil && isBlock && name != "" && id > 0 && !vanilla {
			found[uint32(id)] = DetailedMaterial(modernName(name))
		}
	}
	return mods{found, sha256.Sum256(fmt.Append(nil, found))} // a map is printed in the order of its keys
}

// wordPattern is compiled at each use: a variable would link package regexp into every program that imports this one.
const wordPattern = `[A-Z]?[a-z]+|[A-Z]{2,}`

// modernName spells an old mod's name, such as "Forest:tile.leavesOak2" or "forest:wood/leaves/oak",
// as a later one would: in lower-case words, with the noun last. It is never a name for air.
func modernName(name string) string {
	const maxLength = 200
	name = name[strings.IndexByte(name, ':')+1:]
	words := regexp.MustCompile(wordPattern).FindAllString(name[:min(len(name), maxLength)], -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	if i := slices.IndexFunc(words, func(w string) bool { return slices.Contains(decisiveNouns, w) }); i >= 0 {
		words = slices.Concat(words[:i], words[i+1:], words[i:i+1])
	}
	return "mod:" + strings.Join(words, "_")
}
