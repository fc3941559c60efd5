package render

import (
	_ "embed" // for the shaders
	"fmt"
	"image/color"
	"math"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/render/internal/gpu"
	"github.com/chunkstream/chunkstream/streaming"
)

// maxBoxes keeps their words within what any device allows.
const maxBoxes = 100_000

// Box is an opaque box of any size and place, with its edges along the axes, for things that move among the voxels.
type Box struct {
	// Min and Max are opposite corners, in the world's coordinates.
	Min, Max streaming.Vec3
	// Color is the colour of its faces. Its alpha is ignored.
	Color color.RGBA
}

// SetBoxes puts up to 100,000 boxes in every picture from now on, in place of the last, or returns an error and
// keeps those. It copies them and makes no GL call. They have the light and the fog of the voxels, which hide them
// and are hidden by them. They cast no shadows, and a box that holds the eye does not show.
func (r *Renderer) SetBoxes(boxes []Box) error {
	if len(boxes) > maxBoxes {
		return fmt.Errorf("%w: %d boxes pass the limit of %d", ErrTooLarge, len(boxes), maxBoxes)
	}
	for i, b := range boxes {
		size := b.Max.Sub(b.Min)
		if sound := min(size.X, size.Y, size.Z) >= 0 && max(size.X, size.Y, size.Z) < math.MaxFloat32; !sound {
			return fmt.Errorf("%w: box %d, from %v to %v, must be finite and have Min ≤ Max on each axis", streaming.ErrInvalid, i, b.Min, b.Max)
		}
	}
	r.boxes = append(r.boxes[:0], boxes...)
	return nil
}

var (
	//go:embed shaders/box.vert
	boxVertexSource string
	//go:embed shaders/box.frag
	boxFragmentSource string
)

// boxPainter draws boxes against the depth of a picture.
type boxPainter struct {
	program gpu.Program
	array   array
	words   []uint32
	count   int
}

// upload readies the boxes for a frame, as box.vert reads them.
func (p *boxPainter) upload(d gpu.Device, boxes []Box, eye streaming.Vec3) (err error) {
	p.count = len(boxes)
	if p.count == 0 {
		return nil
	}
	if p.program == nil {
		if p.program, err = d.Link(boxVertexSource, AtmosphereGLSL+boxFragmentSource); err != nil {
			return err
		}
	}
	p.words = p.words[:0]
	for _, b := range boxes {
		for _, corner := range [2]streaming.Vec3{b.Min, b.Max} {
			for _, v := range floats(corner.Sub(eye)) {
				p.words = append(p.words, math.Float32bits(v))
			}
		}
		p.words = append(p.words, uint32(b.Color.R)|uint32(b.Color.G)<<8|uint32(b.Color.B)<<16)
	}
	if err := p.array.reserve(d, len(p.words)); err != nil {
		return err
	}
	p.array.words.Put(0, p.words)
	return nil
}

// draw adds the boxes to an output that holds the frame's voxels and their depth.
func (p *boxPainter) draw(d gpu.Device, f *frame, cam camera.Camera, to output) {
	if p.count == 0 {
		return
	}
	const vertices = 3 * 6 // of the three faces that can be seen
	cam.Pos = streaming.Vec3{}
	p.program.Set("viewProjection", gpu.Mat4(cam.ViewProjection(f.aspect, f.options.Depth.Near, f.options.Depth.Far)))
	f.air.set(p.program)
	d.Draw(gpu.Pass{
		Program: p.program, Vertices: vertices * p.count, Inputs: [3]gpu.Texture{p.array.words},
		Target: to.target, Area: to.area, Depth: gpu.TestDepth,
	})
}

func (p *boxPainter) close() {
	p.array.close()
	if p.program != nil {
		p.program.Close()
	}
}
