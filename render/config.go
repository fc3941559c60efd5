package render

import (
	"errors"
	"fmt"
	"image/color"

	"github.com/chunkstream/chunkstream/render/internal/atlas"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// MaxCells is the largest atlas, of 16,000 cells. A cell of land takes
// about 12 KiB of graphics memory, and the densest 116 KiB.
const MaxCells = atlas.MaxCells

// ErrTooLarge means that a view does not fit in the atlas, or a picture in the
// graphics device. Arguments that make no sense give [streaming.ErrInvalid].
var ErrTooLarge = errors.New("too large to draw")

// Config describes a [Renderer]. It needs Color or Material, and the rest is optional.
type Config struct {
	// Color gives a material's colour; alpha is ignored. It is asked once for
	// each material, when the first chunk that holds it is drawn.
	Color func(voxel.Voxel) color.RGBA
	// Material takes the place of Color for a world whose materials can be translucent,
	// emissive, invisible or small. It is asked at the same times. A value outside
	// its range counts as the nearest one inside.
	Material func(voxel.Voxel) voxel.Material
	// Bounds are the grid's bounds, in chunks of level 0; nil for an endless world.
	// No fog is drawn towards a side where the view reaches the end of the world.
	Bounds *streaming.Box
	// MaxCells caps the atlas, which grows on demand. Each chunk that is not
	// uniform takes a cell. Zero means [MaxCells].
	MaxCells int
	// Options are the first settings of the picture.
	Options Options
}

// Options are the settings of the picture. The zero Options give the full look at full size.
type Options struct {
	// NoShadows leaves out the sun's shadows, which saves a ray for each lit pixel.
	NoShadows bool
	// NoFog shows the view to its edge, with no fog and no haze.
	NoFog bool
	// Scale is the number of rays for each pixel along each axis, from 0.1 to 2.
	// At 0.5 a frame takes a quarter of the rays; 2 smooths edges. Zero means 1.
	Scale float64
	// Depth has Draw write the depth buffer, so that meshes drawn afterwards are hidden by voxels.
	Depth DepthRange
	// DarkCaves keeps the sky's light and the sky-coloured fog out of what lies underground.
	DarkCaves bool
	// TintLevels gives each level of detail a colour of its own, if there are several.
	TintLevels bool
}

func (c Config) check() error {
	switch {
	case c.Color == nil && c.Material == nil:
		return fmt.Errorf("%w: render.Config.Color is nil; pass the world's Color method, or set Material", streaming.ErrInvalid)
	case c.MaxCells < 0 || c.MaxCells > MaxCells:
		return fmt.Errorf("%w: an atlas cap of %d cells must be from 1 to %d", streaming.ErrInvalid, c.MaxCells, MaxCells)
	case c.Bounds != nil && c.Bounds.Empty():
		return fmt.Errorf("%w: bounds from %v to %v hold no chunk", streaming.ErrInvalid, c.Bounds.Min, c.Bounds.Max)
	}
	return c.Options.check()
}

// materials returns Material, or else Color as plain opaque materials.
func (c Config) materials() func(voxel.Voxel) voxel.Material {
	if c.Material != nil {
		return c.Material
	}
	return func(v voxel.Voxel) voxel.Material { return voxel.Material{Color: c.Color(v)} }
}

func (o Options) check() error {
	if o.Scale == 0 || (o.Scale >= 0.1 && o.Scale <= 2) {
		return o.Depth.check()
	}
	return fmt.Errorf("%w: render scale %v must be from 0.1 to 2", streaming.ErrInvalid, o.Scale)
}
