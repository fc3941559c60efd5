// Package voxel is the content that the worlds produce and the renderer draws:
// a [Chunk] of 32³ materials.
//
//   - Stream chunks: put [Cost] in the streamer's config, and [Codec] to save edits.
//   - Make a chunk that takes little memory: [Pack]. Read all of one: [Chunk.CopyTo].
//   - Find the chunk that holds a voxel of the world: [Locate].
//   - Say how a material looks and behaves: [Material].
//   - Pick a voxel: [Raycast]. Collide a moving box: [Sweep] and [Slide].
//   - Walk, jump and swim: [Walker].
//   - Make the coarse chunks of a far view: [Reducer].
package voxel
