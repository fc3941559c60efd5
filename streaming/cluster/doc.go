// Package cluster lets several server processes share one world on NATS JetStream.
//
// The world is cut into areas. Any server reads any chunk, but only the owner
// of an area can save there. A server that dies or stalls loses its areas after
// a lease, and NATS itself refuses whatever it saves later.
//
//   - Join a world: [Open]. Give the [DB] to the streamer as its Store, and
//     [DB.Owns] as its CanEdit.
//   - Take an area, and give it back: [DB.Claim], [DB.Release].
//   - See the others' edits: pass [DB.Changed] to the streamer's Invalidate.
//   - Generate chunks on other machines: [Serve] there, and [Remote] here.
//   - Look at a world, or copy it: [Stat], [DB.Records].
//   - Find damage: [DB.Records] names it. Go on after it: [AcceptLoss].
//   - Run NATS inside the process: package
//     [github.com/chunkstream/chunkstream/streaming/cluster/embedded].
//
// Credentials and TLS come with the caller's connection. The server must be
// version 2.12 or later, with JetStream. docs/cluster.md says how to run it,
// and which edits a failure can lose.
package cluster
