// Package anvil reads Minecraft Java worlds in the Anvil format, from 1.2 onwards.
//
// A block keeps its coordinates, and every block but air is a voxel. The game's
// 16×16 chunks are called columns here. They are read on demand into a cache of
// bounded size, and those that the game has not finished generating are left
// out. Nothing is ever written.
//
// Most programs call world.Open instead of [Open]. [Material] gives the voxel
// for a block's name, [World.Detailed] tells more blocks apart, [World.Census]
// counts a world's columns, and [World.LeftOut] says why some are not shown.
package anvil
