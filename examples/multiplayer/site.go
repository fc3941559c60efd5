//go:build !js

package main

import (
	"embed"
	"log"
	"net/http"
	"sync"

	"github.com/chunkstream/chunkstream/internal/wasmsite"
)

//go:embed assets
var assets embed.FS

// pageHandler serves this same package, compiled to WebAssembly. Only a visit to the page makes it wait for that.
func pageHandler() http.Handler {
	build := sync.OnceValues(func() (wasmsite.Site, error) {
		log.Print("compiling the page")
		return wasmsite.Build(assets, map[string]string{"game.wasm.gz": "github.com/chunkstream/chunkstream/examples/multiplayer"})
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		site, err := build()
		if err != nil {
			http.Error(w, "cannot compile the page: "+err.Error(), http.StatusInternalServerError)
			return
		}
		site.ServeHTTP(w, r)
	})
}
