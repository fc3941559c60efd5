// Command webdemo streams the tile world in a browser, with the real core
// compiled to WebAssembly and run in a Web Worker.
//
//	go run ./cmd/webdemo [-http 127.0.0.1:8080] [-out DIR]
//
// Built for the host, it compiles itself for js/wasm and serves the result with
// its page. Built for js/wasm, it is that module.
package main
