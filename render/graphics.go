package render

import "github.com/chunkstream/chunkstream/render/internal/gpu"

// graphics is all that a renderer has in its device. Each part is made when it is first
// needed, so after a lost context it is enough to start again with none.
type graphics struct {
	losses   int // of the device's context, before these were made
	textures textures
	scenes   scenes
	scaler   scaler
	boxes    boxPainter
}

// begin starts a picture, and reports false while the context is lost.
func (g *graphics) begin(d gpu.Device) bool {
	losses, ok := d.Begin()
	if losses != g.losses {
		*g = graphics{losses: losses}
	}
	return ok
}

func (g *graphics) close() {
	g.textures.close()
	g.scenes.close()
	g.scaler.close()
	g.boxes.close()
	*g = graphics{}
}
