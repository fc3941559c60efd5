// Package store keeps the edited chunks of a streamer.
//
//   - In a file: [Open] it, and give the [DB] to the streamer as its Store.
//     Close the streamer first, and then the DB.
//   - Several kinds of content in one file: [DB.Layer].
//   - A copy of a file in use: [DB.Backup]. A smaller file: [DB.Delete] and [DB.Compact].
//   - What a file holds: [OpenReadOnly], [DB.Summary] and [DB.List].
//   - A chunk fails with [streaming.ErrCorrupt]: [DB.SetAside].
//   - Open fails with [ErrDamaged]: [SalvageWithReport].
//   - In a browser: OpenIndexedDB, which is there when GOOS is js.
//   - In memory, for tests: [Memory].
//
// The command chunksave does most of this from a shell.
//
// The file is a bbolt database of zstd records, each with a checksum;
// docs/formats.md gives the format. It needs Unix or Windows. Elsewhere the
// package links no third-party code.
package store
