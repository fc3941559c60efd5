package render

import (
	_ "embed" // for the shaders
	"fmt"
	"strings"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/chunkstream/chunkstream/render/internal/atlas"
	"github.com/chunkstream/chunkstream/world/voxel"
)

var (
	//go:embed shaders/march.glsl
	marchSource string
	//go:embed shaders/caves.glsl
	cavesSource string
	//go:embed shaders/surface.glsl
	surfaceSource string
	//go:embed shaders/opaque.glsl
	opaqueSource string
	//go:embed shaders/translucent.glsl
	translucentSource string
	//go:embed shaders/scene.frag
	sceneSource string
)

// variant says what the scene's shader must be able to do. Mesa's software rasteriser
// runs both sides of every branch, so what a picture does not use is left out when compiling.
type variant struct{ levels, caves bool }

// scenes has the variants of the scene's program that have been needed so far.
type scenes struct {
	materials bool // not all materials are plain opaque cubes
	linked    map[variant]*uniforms
}

func (s *scenes) get(v variant) (*uniforms, error) {
	if scene := s.linked[v]; scene != nil {
		return scene, nil
	}
	scene, err := s.link(v, marchSource)
	if err != nil {
		return nil, err
	}
	if s.linked == nil {
		s.linked = map[variant]*uniforms{}
	}
	s.linked[v] = scene
	return scene, nil
}

// link joins the shading to a marcher, which finds the voxels.
func (s *scenes) link(v variant, marcher string) (*uniforms, error) {
	var text strings.Builder
	define := func(name string, on bool) {
		if on {
			text.WriteString("#define " + name + " 1\n")
		} else {
			text.WriteString("#define " + name + " 0\n")
		}
	}
	define("LEVELS", v.levels)
	define("CAVES", v.caves)
	define("MATERIALS", s.materials)
	follow := opaqueSource
	if s.materials {
		follow = translucentSource
	}
	relayed := append([]string{"eye", "boxMin", "boxMax"}, airVectors...) // 15, as many as GL 4.1 promises
	scene, err := link(text.String()+atlasConstants()+atmosphereSource+marcher+cavesSource+surfaceSource+follow+sceneSource, relayed...)
	if err != nil {
		return nil, err
	}
	scene.integer("palette", paletteUnit)
	scene.integer("table", tableUnit)
	scene.integer("blocks", blocksUnit)
	for page := range atlas.MaxPages {
		scene.integer(fmt.Sprintf("pages[%d]", page), firstPageUnit+page)
	}
	return scene, nil
}

// atlasConstants returns, as GLSL, the numbers that the shaders share with package atlas.
func atlasConstants() string {
	return fmt.Sprintf("const int FIRST_CELL = %d, PAGES = %d;\n", atlas.FirstCell, atlas.MaxPages) +
		fmt.Sprintf("const int SIGHT = %d, SHADOW = %d, DIVE = %d;\n", atlas.Sight, atlas.Shadow, atlas.Dive) +
		fmt.Sprintf("const uint SOLID = %du, MIXED = %du, SPLIT = %du;\n", atlas.Solid, atlas.Mixed, atlas.Split) +
		fmt.Sprintf("const int LEVEL_SHIFT = %d, SPLIT_SHIFT = %d;\n", atlas.LevelShift, atlas.SplitShift) +
		fmt.Sprintf("const int TILE_SIDE = %d, ROOF_SIDE = %d;\n", atlas.TileSide, atlas.RoofSide) +
		fmt.Sprintf("const float COVER_BEGIN = %d.0, COVER_END = %d.0, ROOF_RANGE = %d.0;\n", atlas.CoverBegin, atlas.CoverEnd, (atlas.RoofReach-2)*voxel.ChunkSize)
}

func (s *scenes) close() {
	for _, scene := range s.linked {
		gl.DeleteProgram(scene.program)
	}
	s.linked = nil
}
