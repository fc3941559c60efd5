//go:build !js

package main

import (
	"embed"
	"fmt"

	"github.com/chunkstream/chunkstream/internal/wasmsite"
)

const thisPackage = "github.com/chunkstream/chunkstream/cmd/webdemo"

//go:embed assets
var assets embed.FS

func buildSite() (wasmsite.Site, error) {
	fmt.Println("Compiling the WebAssembly modules...")
	return wasmsite.Build(assets, map[string]string{"demo.wasm": thisPackage, "voxels.wasm.gz": thisPackage + "/internal/voxels"})
}

func writeSite(dir string) error {
	site, err := buildSite()
	if err != nil {
		return err
	}
	if err := site.Write(dir); err != nil {
		return err
	}
	fmt.Printf("Wrote %d files to %s\n", len(site), dir)
	return nil
}
