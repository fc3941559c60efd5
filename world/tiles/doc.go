// Package tiles is an endless 2D cave world in chunks of 64×64 tiles, with
// collision rectangles and digging. It is a complete content system for
// package streaming, and builds for js/wasm.
//
//   - Stream it: give [Grid] to the tracker, and a [World] from [New] and
//     [Codec] to the streamer. Start the player at [World.Spawn].
//   - Draw it: [Chunk.Tiles] and [Tile.Color].
//   - Collide with it: [Chunk.Rects].
//   - Change it: [Locate], then [Chunk.Dig] or [Chunk.Set] inside the streamer's Edit.
//
// A tile is one world unit square, X points right and Y up. Tile (x, y) of
// chunk c has its lower left corner at (64·c.X + x, 64·c.Y + y).
package tiles
