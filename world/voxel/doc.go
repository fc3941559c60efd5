// Package voxel is the content that the worlds produce and the renderer draws:
// a [Chunk] of 32³ materials.
//
// To stream chunks, put [Cost] in the streamer's config, and [Codec] to save
// edits. [Locate] finds the chunk that holds a voxel of the world.
package voxel
