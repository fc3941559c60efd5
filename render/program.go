package render

import (
	_ "embed" // for the shaders
	"fmt"
	"strconv"
	"strings"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/chunkstream/chunkstream/render/internal/atlas"
)

const glslVersion = "#version 410 core\n"

var (
	//go:embed shaders/screen.vert
	screenSource string
	//go:embed shaders/march.glsl
	marchSource string
	//go:embed shaders/shade.frag
	shadeSource string
)

// marcherSource returns march.glsl with the constants that it shares with package atlas.
func marcherSource() string {
	ends := make([]string, len(atlas.PageEnds))
	for page, end := range atlas.PageEnds {
		ends[page] = strconv.Itoa(end)
	}
	return fmt.Sprintf("const int FIRST_CELL = %d, PAGES = %d;\nconst int PAGE_ENDS[PAGES] = int[](%s);\n%s",
		atlas.FirstCell, len(ends), strings.Join(ends, ", "), marchSource)
}

// sceneProgram is shade.frag joined to a marcher, with the places of its uniforms.
type sceneProgram struct {
	id uint32

	eye, pixelToRay, boxMin, boxMax, fogAhead, fogBehind, shadows, tableOrigin, tableSize int32
}

func newSceneProgram(marcher string) (*sceneProgram, error) {
	id, err := link(marcher + shadeSource)
	if err != nil {
		return nil, err
	}
	gl.ProgramUniform1i(id, uniform(id, "palette"), paletteUnit)
	gl.ProgramUniform1i(id, uniform(id, "table"), tableUnit)
	gl.ProgramUniform1i(id, uniform(id, "blocks"), blocksUnit)
	for page := range atlas.PageEnds {
		gl.ProgramUniform1i(id, uniform(id, fmt.Sprintf("pages[%d]", page)), int32(firstPageUnit+page))
	}
	gl.ProgramUniform3f(id, uniform(id, "sun"), float32(sun.X), float32(sun.Y), float32(sun.Z))
	return &sceneProgram{
		id:  id,
		eye: uniform(id, "eye"), pixelToRay: uniform(id, "pixelToRay"),
		boxMin: uniform(id, "boxMin"), boxMax: uniform(id, "boxMax"),
		fogAhead: uniform(id, "fogAhead"), fogBehind: uniform(id, "fogBehind"),
		shadows: uniform(id, "shadows"), tableOrigin: uniform(id, "tableOrigin"), tableSize: uniform(id, "tableSize"),
	}, nil
}

func (p *sceneProgram) draw(f *frame) {
	gl.UseProgram(p.id)
	set := func(place int32, v [3]float32) { gl.Uniform3f(place, v[0], v[1], v[2]) }
	set(p.eye, f.eye)
	set(p.boxMin, f.boxMin)
	set(p.boxMax, f.boxMax)
	set(p.fogAhead, f.fogAhead)
	set(p.fogBehind, f.fogBehind)
	gl.UniformMatrix3fv(p.pixelToRay, 1, false, &f.pixelToRay[0][0])
	gl.Uniform3i(p.tableOrigin, f.tableOrigin[0], f.tableOrigin[1], f.tableOrigin[2])
	gl.Uniform3i(p.tableSize, f.tableSize[0], f.tableSize[1], f.tableSize[2])
	var shadows int32
	if f.shadows {
		shadows = 1
	}
	gl.Uniform1i(p.shadows, shadows)
	gl.DrawArrays(gl.TRIANGLES, 0, 3)
}

func uniform(program uint32, name string) int32 {
	return gl.GetUniformLocation(program, gl.Str(name+"\x00"))
}

// link makes a program that runs a fragment shader over the whole viewport.
func link(fragment string) (uint32, error) {
	program := gl.CreateProgram()
	var logs []string
	for _, stage := range [...]struct {
		kind   uint32
		source string
	}{{gl.VERTEX_SHADER, screenSource}, {gl.FRAGMENT_SHADER, fragment}} {
		shader := gl.CreateShader(stage.kind)
		text, free := gl.Strs(glslVersion + stage.source + "\x00")
		gl.ShaderSource(shader, 1, text, nil)
		free()
		gl.CompileShader(shader)
		logs = append(logs, infoLog(shader, gl.GetShaderInfoLog))
		gl.AttachShader(program, shader)
		gl.DeleteShader(shader) // it lives as long as the program
	}
	gl.LinkProgram(program)
	var linked int32
	if gl.GetProgramiv(program, gl.LINK_STATUS, &linked); linked == gl.TRUE {
		return program, nil
	}
	logs = append(logs, infoLog(program, gl.GetProgramInfoLog))
	gl.DeleteProgram(program)
	return 0, fmt.Errorf("the graphics driver (%s) refused a shader: %s",
		gl.GoStr(gl.GetString(gl.RENDERER)), strings.Join(strings.Fields(strings.Join(logs, " ")), " "))
}

func infoLog(object uint32, get func(object uint32, size int32, length *int32, text *uint8)) string {
	text := make([]byte, 2048)
	var length int32
	get(object, int32(len(text)), &length, &text[0])
	return string(text[:length])
}
