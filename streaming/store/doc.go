// Package store keeps the edited chunks of a streamer.
//
// [Memory] holds them in memory, for tests and WebAssembly.
package store
