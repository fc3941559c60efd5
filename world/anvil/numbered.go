package anvil

import (
	"strings"
	"sync"

	"github.com/chunkstream/chunkstream/world/voxel"
)

// numberedNames has the blocks before 1.13 in the order of their ids, eight to
// a line. A name may be only the substance, and * stands for the variant.
const numberedNames = `
air * grass_block * cobblestone *_planks sapling bedrock
water water lava lava * gravel gold_ore iron_ore
coal_ore *_log *_leaves sponge glass lapis_ore lapis_block dispenser
sandstone note_block red_bed rail rail piston cobweb *
dead_bush piston piston *_wool piston dandelion * brown_mushroom
red_mushroom gold_block iron_block * * bricks tnt bookshelf
mossy_cobblestone obsidian torch fire spawner oak_stairs chest redstone_wire
diamond_ore diamond_block crafting_table wheat farmland furnace furnace oak_sign
oak_door ladder rail cobblestone oak_sign lever stone iron_door
oak_planks redstone_ore redstone_ore redstone_torch redstone_torch stone snow ice
snow_block cactus clay sugar_cane jukebox oak_fence pumpkin netherrack
soul_sand glowstone nether_portal jack_o_lantern cake repeater repeater *_stained_glass
oak_trapdoor stone * brown_mushroom red_mushroom iron_bars glass melon
pumpkin_stem melon_stem vine oak_fence bricks stone_bricks mycelium lily_pad
nether_bricks nether_bricks nether_bricks nether_wart enchanting_table brewing_stand cauldron end_portal
end_portal_frame end_stone dragon_egg redstone_lamp redstone_lamp *_slab *_slab cocoa
sandstone emerald_ore ender_chest tripwire tripwire emerald_block spruce_stairs birch_stairs
jungle_stairs command_block beacon * flower_pot carrots potatoes oak_button
skull anvil chest gold_block iron_block comparator comparator daylight_detector
redstone_block nether_quartz_ore hopper quartz quartz rail dropper *_terracotta
*_stained_glass *_leaves *_log acacia_stairs dark_oak_stairs slime_block barrier iron_trapdoor
* sea_lantern hay_block *_carpet terracotta coal_block packed_ice *
banner banner daylight_detector red_sandstone red_sandstone red_sandstone red_sandstone spruce_fence
birch_fence jungle_fence dark_oak_fence acacia_fence spruce_fence birch_fence jungle_fence dark_oak_fence
acacia_fence spruce_door birch_door jungle_door acacia_door dark_oak_door end_rod chorus_plant
chorus_flower purpur purpur purpur purpur purpur end_stone_bricks beetroots
dirt_path end_gateway command_block command_block ice magma_block nether_wart_block red_nether_bricks
bone_block structure_void observer white orange magenta light_blue yellow
lime pink gray light_gray cyan purple blue brown
green red black white orange magenta light_blue yellow
lime pink gray light_gray cyan purple blue brown
green red black *_concrete *_concrete_powder unknown unknown structure_block`

const (
	dyes       = "white orange magenta light_blue yellow lime pink gray light_gray cyan purple blue brown green red black"
	woods      = "oak spruce birch jungle acacia dark_oak oak oak"
	firstWoods = "oak spruce birch jungle"
	laterWoods = "acacia dark_oak"
	stoneSlabs = "stone sandstone oak cobblestone bricks stone_bricks nether_bricks quartz"
)

// numberedVariants lists the variants of an id by their Data value. A list
// repeats, since the higher bits hold such things as a log's direction.
var numberedVariants = map[int]string{
	1:  "stone granite granite diorite diorite andesite andesite",
	3:  "dirt coarse_dirt podzol",
	5:  woods,
	12: "sand red_sand",
	17: firstWoods, 18: firstWoods,
	31: "dead_bush grass fern",
	35: dyes,
	38: "poppy blue_orchid allium azure_bluet red_tulip orange_tulip white_tulip pink_tulip oxeye_daisy",
	43: stoneSlabs, 44: stoneSlabs,
	95:  dyes,
	98:  "stone_bricks mossy_stone_bricks stone_bricks stone_bricks",
	125: woods, 126: woods,
	139: "cobblestone mossy_cobblestone",
	159: dyes, 160: dyes,
	161: laterWoods, 162: laterWoods,
	168: "prismarine prismarine dark_prismarine",
	171: dyes,
	// The upper half of a tall plant does not say which plant it is.
	175: "sunflower lilac grass fern rose_bush peony grass grass grass grass grass grass grass grass grass grass",
	251: dyes, 252: dyes,
}

// numberedMaterials gives the detailed material for an id and a Data value.
var numberedMaterials = sync.OnceValue(func() *[256][16]voxel.Voxel {
	var table [256][16]voxel.Voxel
	for id, name := range strings.Fields(numberedNames) {
		variants := strings.Fields(numberedVariants[id])
		for data := range table[id] {
			if len(variants) > 0 {
				table[id][data] = DetailedMaterial(strings.Replace(name, "*", variants[data%len(variants)], 1))
			} else {
				table[id][data] = DetailedMaterial(name)
			}
		}
	}
	return &table
})
