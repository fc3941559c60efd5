// Command webdemo serves two pages that run the real engine, compiled to WebAssembly,
// in a Web Worker: index.html streams the tile world, and 3d.html draws the voxel terrain.
//
//	go run ./cmd/webdemo [-http 127.0.0.1:8080] [-out DIR]
//
// Built for the host, it compiles both modules and serves them with their pages. Built
// for js/wasm, it is the module of index.html. That of 3d.html is internal/voxels.
package main
