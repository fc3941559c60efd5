package render

import (
	_ "embed" // for the shaders
	"fmt"
	"strings"

	"github.com/chunkstream/chunkstream/render/internal/atlas"
	"github.com/chunkstream/chunkstream/render/internal/gpu"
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
type variant struct {
	levels, caves bool
	materials     bool // not all materials are plain opaque cubes
}

// scenes has the variants of the scene's program that have been needed so far.
type scenes struct{ linked map[variant]gpu.Program }

func (s *scenes) get(d gpu.Device, v variant) (gpu.Program, error) {
	if scene := s.linked[v]; scene != nil {
		return scene, nil
	}
	scene, err := linkScene(d, v, marchSource)
	if err != nil {
		return nil, err
	}
	if s.linked == nil {
		s.linked = map[variant]gpu.Program{}
	}
	s.linked[v] = scene
	return scene, nil
}

// linkScene joins the shading to a marcher, which finds the voxels.
func linkScene(d gpu.Device, v variant, marcher string) (gpu.Program, error) {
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
	define("MATERIALS", v.materials)
	follow := opaqueSource
	if v.materials {
		follow = translucentSource
	}
	relayed := append([]string{"eye", "boxMin", "boxMax"}, airVectors...) // 15, as many as either API promises
	scene, err := linkScreen(d, text.String()+atlasConstants()+atmosphereSource+marcher+cavesSource+surfaceSource+follow+sceneSource, relayed...)
	if err != nil {
		return nil, err
	}
	scene.Set("table", gpu.Int(tableUnit))
	scene.Set("blocks", gpu.Int(blocksUnit))
	scene.Set("materials", gpu.Int(materialsUnit))
	return scene, nil
}

// atlasConstants returns, as GLSL, the numbers that the shaders share with package atlas.
func atlasConstants() string {
	return fmt.Sprintf("const int SIGHT = %d, SHADOW = %d, DIVE = %d;\n", atlas.Sight, atlas.Shadow, atlas.Dive) +
		fmt.Sprintf("const uint SOLID = %du, MIXED = %du, SPLIT = %du;\n", atlas.Solid, atlas.Mixed, atlas.Split) +
		fmt.Sprintf("const int LEVEL_SHIFT = %d, PLACE_SHIFT = %d, PAIR_SHIFT = %d;\n", atlas.LevelShift, atlas.PlaceShift, atlas.PairShift) +
		fmt.Sprintf("const int TILE_SIDE = %d, ROOF_SIDE = %d;\n", atlas.TileSide, atlas.RoofSide) +
		fmt.Sprintf("const float COVER_BEGIN = %d.0, COVER_END = %d.0, ROOF_RANGE = %d.0;\n", atlas.CoverBegin, atlas.CoverEnd, (atlas.RoofReach-2)*voxel.ChunkSize)
}

func (s *scenes) close() {
	for _, scene := range s.linked {
		scene.Close()
	}
}
