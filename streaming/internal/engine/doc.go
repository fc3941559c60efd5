// Package engine loads, keeps, saves and serves chunks, for a streamer and for a
// pyramid alike. A streamer is an engine with one level.
//
// What differs between the two is behind [Front]: which chunks are wanted, and in
// what order. Each part of the engine is in the file of its name, and uses only those before it:
//
//	core → notifier → jobs → requests → invalidations → residency → intake → loads → runner → pregenerations
//
// The user's code runs only between whole steps, so a panic in it leaves an engine that works.
package engine
