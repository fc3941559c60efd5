package render

import (
	"fmt"
	"syscall/js"

	"github.com/chunkstream/chunkstream/render/internal/gpu"
	"github.com/chunkstream/chunkstream/streaming"
)

// ErrNoWebGL2 means that the browser cannot draw on the canvas. The error's text is fit to show to a player.
var ErrNoWebGL2 = gpu.ErrNoWebGL2

// NewOnCanvas makes a renderer that draws with WebGL2 on an HTMLCanvasElement, or in a worker on an OffscreenCanvas.
//
// If the context is lost, the renderer asks the browser to restore it. Until then Draw does nothing and
// Image returns an error. The next picture has every chunk again, with no help from the streamer.
func NewOnCanvas(canvas js.Value, cfg Config) (*Renderer, error) {
	return newOn(func() (gpu.Device, error) { return gpu.OnCanvas(canvas) }, cfg)
}

// New returns an error: a browser has no current context. Call [NewOnCanvas].
func New(Config) (*Renderer, error) {
	return nil, fmt.Errorf("%w: in a browser, make the renderer with render.NewOnCanvas", streaming.ErrInvalid)
}
