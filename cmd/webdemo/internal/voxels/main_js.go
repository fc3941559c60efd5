// Command voxels is the module of the 3D page, whose script is web/pages/voxels.
// It plays the window demo's game, and further copies of it generate the terrain.
package main

import (
	"github.com/chunkstream/chunkstream/cmd/webdemo/internal/farm"
	"github.com/chunkstream/chunkstream/internal/webhost"
)

// maxHelpers is as many as the engine's one thread can take chunks from.
const maxHelpers = 4

func main() {
	if webhost.IsHelper() {
		webhost.Serve(new(farm.Generator).Answer)
	}
	webhost.Run(func(page *webhost.Page) error {
		a := &app{page: page, helpers: page.StartHelpers(maxHelpers)}
		for frame := range page.Frames() {
			if err := a.step(frame); err != nil {
				return err
			}
		}
		return nil
	})
}
