// Package world opens voxel worlds for streaming.
//
// [Open] reads MagicaVoxel files and Minecraft Java worlds. The terrain package
// makes an endless [World] from a seed.
package world
