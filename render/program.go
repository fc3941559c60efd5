package render

import (
	_ "embed" // for the shader
	"fmt"

	"github.com/chunkstream/chunkstream/render/internal/gpu"
)

//go:embed shaders/screen.vert
var screenSource string

// screenVertices is the number of vertices that screen.vert makes.
const screenVertices = 3

// linkScreen makes a program that runs a fragment shader over the whole viewport.
//
// The fragment shader may use the vec3 uniforms in relayed without declaring them. They
// reach it through the vertex shader, which makes Mesa's software rasteriser faster:
// that checks the bounds of each uniform for every eight pixels, and an input is free.
func linkScreen(d gpu.Device, fragment string, relayed ...string) (gpu.Program, error) {
	var vertex, inputs, copies string
	for _, name := range relayed {
		vertex += fmt.Sprintf("uniform vec3 %s;\nflat out vec3 relayed_%[1]s;\n", name)
		copies += fmt.Sprintf("relayed_%s = %[1]s;\n", name)
		inputs += fmt.Sprintf("flat in vec3 relayed_%s;\n#define %[1]s relayed_%[1]s\n", name)
	}
	return d.Link(vertex+"void passOn() {\n"+copies+"}\n"+screenSource, inputs+fragment)
}
