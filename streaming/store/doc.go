// Package store keeps the edited chunks of a streamer.
//
//   - In a file: [Open] it, and give the [DB] to the streamer as its Store.
//     Close the streamer first, and then the DB.
//   - Several kinds of content in one file: [DB.Layer].
//   - A chunk fails with [streaming.ErrCorrupt]: [DB.SetAside].
//   - Open fails with [ErrDamaged]: [Salvage].
//   - In memory, for tests and WebAssembly: [Memory].
//
// The file is a bbolt database of zstd records, each with a checksum;
// docs/savefile.md gives the format. It needs Unix or Windows. Elsewhere the
// package has only Memory, and links no third-party code.
package store
