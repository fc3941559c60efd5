// Package entities keeps things that move between chunks, such as mobs and players, in a
// generated table. It saves each exactly once, and sends it to the players who are near.
//
// Mark a table of the schema with entities: true, and make a [World] of it with [New].
//
//   - To add, change and remove entities, write to [World.Rows], with IDs from
//     [World.NewID], and call [World.Tick] once a frame. [World.Err] says what is wrong.
//   - To find those in one chunk, use [World.In].
//   - To send them, open a [Viewer] for each player. The client gives each update to
//     its own table's ApplyUpdate, in Go or in TypeScript.
//   - To save them, set [Config.Store], and end with [World.Close].
//   - On a cluster, also set [Config.CanEdit] and call [World.Invalidate].
//
// docs/entities.md is the manual.
package entities
