// Package contract has only tests. They hold a streamer and a pyramid to the same promises,
// through the public API alone.
//
// Each runs in a bubble of testing/synctest, where time passes only while every goroutine
// waits. So a load "takes 5 ms" by sleeping, and no test depends on the machine's speed.
package contract
