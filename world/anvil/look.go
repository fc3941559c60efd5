package anvil

import (
	"slices"
	"strings"
	"sync"

	"github.com/chunkstream/chunkstream/world/voxel"
)

// look is how a block appears, apart from its colour.
//
// Blocks with different looks can share a material: a torch, glowstone and the
// invisible light block do. Each material has a usual look. A detailed world
// gives a block with another look its material's number plus look<<lookShift.
// Saved edits hold those numbers, so add looks only at the end.
type look uint8

const (
	usual look = iota
	cube
	glass
	glowing
	barrier
	nothing
	tuft
	flower
	stalk
	mat
	torch
	lamp
	flame
	water
	waterPlant
	ice
	darkGlass
	lava
	portal
	lookCount
)

const (
	lookShift             = 10
	plainMask voxel.Voxel = 1<<lookShift - 1
)

var looks = [lookCount]voxel.Material{
	glass:      {Transparency: 0.7},
	glowing:    {Emission: 1},
	barrier:    {Invisible: true},
	nothing:    {Invisible: true, Shape: voxel.Shape{Width: 0.25, Height: 0.25}},
	tuft:       {Shape: voxel.Shape{Width: 0.5, Height: 0.375}},
	flower:     {Shape: voxel.Shape{Width: 0.25, Height: 0.5}},
	stalk:      {Shape: voxel.Shape{Width: 0.375, Height: 1}},
	mat:        {Shape: voxel.Shape{Width: 1, Height: 0.0625}},
	torch:      {Emission: 1, Shape: voxel.Shape{Width: 0.125, Height: 0.625}},
	lamp:       {Emission: 1, Shape: voxel.Shape{Width: 0.375, Height: 0.5}},
	flame:      {Emission: 1, Shape: voxel.Shape{Width: 0.75, Height: 0.75}},
	water:      {Transparency: 0.8, Liquid: true},
	waterPlant: {Transparency: 0.6, Liquid: true}, // it stands in water, so it must leave no gap in it
	ice:        {Transparency: 0.4},
	darkGlass:  {Transparency: 0.25},
	lava:       {Emission: 1, Liquid: true},
	portal:     {Emission: 0.8, Transparency: 0.5, Liquid: true},
}

// usualLooks gives the look of each material that is not a cube, by one of its names.
var usualLooks = sync.OnceValue(func() *[plainMask + 1]look {
	table := new([plainMask + 1]look)
	for i := range table {
		table[i] = cube
	}
	for l, names := range map[look]string{
		glass: "glass", darkGlass: "tinted_glass", ice: "ice", water: "water", waterPlant: "seagrass kelp", lava: "lava",
		glowing: "glowstone sea_lantern", tuft: "grass dry_grass", flower: "poppy dandelion daisy allium cornflower sapling",
	} {
		for name := range strings.FieldsSeq(names) {
			table[Material(name)] = l
		}
	}
	return table
})

// lookByEnding gives a block's look by the last words of its name. An entry that
// starts with = must be the whole name.
var lookByEnding = sync.OnceValue(func() map[string]look {
	table := map[string]look{}
	for l, endings := range map[look]string{
		cube:    "packed_ice",
		glass:   "stained_glass stained_glass_pane",
		glowing: "jack_o_lantern sea_lantern",
		barrier: "=barrier",
		nothing: "=light =structure_void",
		tuft:    "grass fern bush sprouts crimson_roots warped_roots wheat carrots potatoes beetroots crop melon_stem pumpkin_stem =nether_wart",
		flower: "flower poppy dandelion tulip orchid allium bluet daisy cornflower valley rose eyeblossom torchflower sapling propagule " +
			"fungus =brown_mushroom =red_mushroom flower_pot candle",
		stalk:  "tall_grass large_fern sunflower lilac peony rose_bush pitcher_plant sugar_cane =bamboo",
		mat:    "carpet rail pressure_plate redstone_wire lily_pad petals wildflowers leaf_litter",
		torch:  "torch end_rod",
		lamp:   "lantern",
		flame:  "=fire =soul_fire",
		portal: "nether_portal",
	} {
		for ending := range strings.FieldsSeq(endings) {
			table[ending] = l
		}
	}
	table["chorus_flower"] = cube
	return table
})

// lookOf returns the look of a block, given its name and its material.
func lookOf(name string, material voxel.Voxel) look {
	name = name[strings.LastIndexByte(name, ':')+1:]
	if strings.HasPrefix(name, "potted_") {
		return flower
	}
	table := lookByEnding()
	if l, ok := table["="+name]; ok {
		return l
	}
	for ending, more := name, true; more; _, ending, more = strings.Cut(ending, "_") {
		if l, ok := table[ending]; ok {
			return l
		}
	}
	// A mod's rose_quartz has the colour of a rose, and is no flower.
	if l := usualLooks()[material]; !slices.Contains([]look{tuft, flower}, l) {
		return l
	}
	return cube
}

// DetailedMaterial is [Material] for a world from [World.Detailed]. It gives
// another number only for a block that looks unlike the others of its material,
// in shape or, like sulfur, in colour.
func DetailedMaterial(name string) voxel.Voxel {
	v := allMaterials().match(name)
	// A later material always carries its look, so that the numbers below 1,024 keep their colours.
	later := int(v) >= len(materials().colors)
	if l := lookOf(name, v); later || v != 0 && l != usualLooks()[v] {
		return v | voxel.Voxel(l)<<lookShift
	}
	return v
}

// Material describes a material: water, ice and glass are translucent, lava and
// lamps glow, and grass and flowers are small. It knows the numbers of
// [DetailedMaterial] too.
func (w *World) Material(v voxel.Voxel) voxel.Material {
	plain, l := v&plainMask, look(v>>lookShift)
	table := allMaterials()
	switch {
	case l == usual:
		l, table = usualLooks()[plain], materials()
	case l >= lookCount || plain == 0:
		plain, l = unknownBlock, cube
	}
	m := looks[l]
	m.Color = table.color(plain)
	return m
}
