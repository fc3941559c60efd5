// Package terrain generates an endless landscape from a seed: seas, beaches,
// wooded hills, and mountains with overhangs and snow. The sea's surface is at y = 0.
//
// [New] gives gentle country, and [NewHighlands] ranges a kilometre or two high.
// Both make coarse chunks for a far view, with [World.LoadLevel].
//
// Its materials have names, such as [Grass], and numbers from [FirstFree] up are a game's own.
//
// Only integer arithmetic is used, so a seed gives the same voxels on every platform.
package terrain
