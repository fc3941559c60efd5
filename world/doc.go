// Package world opens voxel worlds for streaming.
//
//   - Read a MagicaVoxel file or a Minecraft Java world: [Open]. The terrain
//     package makes an endless [World] from a seed.
//   - Learn which materials are translucent, glow or are small: [Describe].
//   - See it from afar, with package lod: [NewHorizon] and [Levels].
package world
