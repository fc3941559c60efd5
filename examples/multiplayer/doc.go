// Command multiplayer is a small voxel game with a server. Players walk, dig and build
// among a herd of sheep, and see what others have built from kilometres away.
//
//	go run ./examples/multiplayer                       # a server, two bots and a window
//	go run ./examples/multiplayer -serve                # no window
//	go run ./examples/multiplayer -join 127.0.0.1:4000  # only a window
//
// The server also serves its client as a page, at http://127.0.0.1:4001/.
// docs/multiplayer.md says what each file shows.
package main
