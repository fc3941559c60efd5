// Package mirror keeps a player's copy of the world equal to the server's, for any
// [streaming.Codec] and over any [net.Conn].
//
//   - On the server, [Serve] takes a streamer and [ServeLevels] a pyramid. [Server.Join]
//     ties a connection to a loader, and [Server.Tick] follows the world's tick.
//   - On the player's machine, a [Client] is the source of a streamer or a pyramid of its
//     own. [Client.World] says how to set that up, and [Client.Changed] what to invalidate.
//   - The game's own messages go through Send and Messages, on a [Player] and on a Client.
//
// Each version of a chunk is encoded and compressed once, an edit travels as a difference,
// and a chunk that the client has, in memory or in its cache, is not sent again.
//
// The manual is docs/multiplayer.md, and the protocol is in docs/protocol.md.
package mirror
