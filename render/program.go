package render

import (
	_ "embed" // for the shader
	"fmt"
	"strings"

	"github.com/go-gl/gl/v4.1-core/gl"
)

const glslVersion = "#version 410 core\n"

//go:embed shaders/screen.vert
var screenSource string

// uniforms sets the uniforms of a program by name, and remembers their places.
type uniforms struct {
	program uint32
	places  map[string]int32
}

func (u *uniforms) place(name string) int32 {
	place, ok := u.places[name]
	if !ok {
		if u.places == nil {
			u.places = map[string]int32{}
		}
		place = gl.GetUniformLocation(u.program, gl.Str(name+"\x00"))
		u.places[name] = place
	}
	return place
}

func (u *uniforms) integer(name string, v int) {
	gl.ProgramUniform1i(u.program, u.place(name), int32(v))
}

func (u *uniforms) vec2(name string, x, y float32) {
	gl.ProgramUniform2f(u.program, u.place(name), x, y)
}

func (u *uniforms) vec3(name string, v [3]float32) {
	gl.ProgramUniform3f(u.program, u.place(name), v[0], v[1], v[2])
}

func (u *uniforms) ivec3(name string, v [3]int) {
	gl.ProgramUniform3i(u.program, u.place(name), int32(v[0]), int32(v[1]), int32(v[2]))
}

// link makes a program that runs a fragment shader over the whole viewport.
//
// The fragment shader may use the vec3 uniforms in relayed without declaring them. They
// reach it through the vertex shader, which makes Mesa's software rasteriser faster:
// that checks the bounds of each uniform for every eight pixels, and an input is free.
func link(fragment string, relayed ...string) (*uniforms, error) {
	var vertex, inputs, copies string
	for _, name := range relayed {
		vertex += fmt.Sprintf("uniform vec3 %s;\nflat out vec3 relayed_%[1]s;\n", name)
		copies += fmt.Sprintf("relayed_%s = %[1]s;\n", name)
		inputs += fmt.Sprintf("flat in vec3 relayed_%s;\n#define %[1]s relayed_%[1]s\n", name)
	}
	vertex += "void passOn() {\n" + copies + "}\n" + screenSource

	program := gl.CreateProgram()
	var logs []string
	for _, stage := range [...]struct {
		kind   uint32
		source string
	}{{gl.VERTEX_SHADER, vertex}, {gl.FRAGMENT_SHADER, inputs + fragment}} {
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
		return &uniforms{program: program}, nil
	}
	logs = append(logs, infoLog(program, gl.GetProgramInfoLog))
	gl.DeleteProgram(program)
	return nil, fmt.Errorf("the graphics driver (%s) refused a shader: %s",
		gl.GoStr(gl.GetString(gl.RENDERER)), strings.Join(strings.Fields(strings.Join(logs, " ")), " "))
}

func infoLog(object uint32, get func(object uint32, size int32, length *int32, text *uint8)) string {
	text := make([]byte, 2048)
	var length int32
	get(object, int32(len(text)), &length, &text[0])
	return string(text[:length])
}
