//go:build !js

package gpu

import (
	"github.com/go-gl/gl/v4.1-core/gl"
)

const glPreamble = `#version 410 core
#define WORDS usamplerBuffer
#define WORD(words, i) texelFetch(words, i).r
`

type glProgram struct {
	id     uint32
	places map[string]int32
	matrix *[16]float32 // lent to GL, so that no call needs an allocation
}

// Borrow returns a program that the caller has linked, to set its uniforms.
func Borrow(program uint32) Program {
	return &glProgram{id: program, places: map[string]int32{}, matrix: new([16]float32)}
}

func (d *openGL) Link(vertex, fragment string) (Program, error) {
	program := gl.CreateProgram()
	var logs []string
	for _, stage := range [...]struct {
		kind   uint32
		source string
	}{{gl.VERTEX_SHADER, vertex}, {gl.FRAGMENT_SHADER, fragment}} {
		shader := gl.CreateShader(stage.kind)
		text, free := gl.Strs(glPreamble + stage.source + "\x00")
		gl.ShaderSource(shader, 1, text, nil)
		free()
		gl.CompileShader(shader)
		logs = append(logs, infoLog(shader, gl.GetShaderInfoLog))
		gl.AttachShader(program, shader)
		gl.DeleteShader(shader) // it lives as long as the program
	}
	gl.LinkProgram(program)
	var linked int32
	gl.GetProgramiv(program, gl.LINK_STATUS, &linked)
	if linked == gl.TRUE {
		return Borrow(program), nil
	}
	logs = append(logs, infoLog(program, gl.GetProgramInfoLog))
	gl.DeleteProgram(program)
	return nil, refused(gl.GoStr(gl.GetString(gl.RENDERER)), logs)
}

func infoLog(object uint32, get func(object uint32, size int32, length *int32, text *uint8)) string {
	text := make([]byte, 2048)
	var length int32
	get(object, int32(len(text)), &length, &text[0])
	return string(text[:length])
}

func (p *glProgram) Set(name string, u Uniform) {
	place, ok := p.places[name]
	if !ok {
		place = gl.GetUniformLocation(p.id, gl.Str(name+"\x00"))
		p.places[name] = place
	}
	switch i, f := &u.ints, &u.floats; u.kind {
	case intKind:
		gl.ProgramUniform1i(p.id, place, i[0])
	case ivec3Kind:
		gl.ProgramUniform3i(p.id, place, i[0], i[1], i[2])
	case floatKind:
		gl.ProgramUniform1f(p.id, place, f[0])
	case vec2Kind:
		gl.ProgramUniform2f(p.id, place, f[0], f[1])
	case vec3Kind:
		gl.ProgramUniform3f(p.id, place, f[0], f[1], f[2])
	case mat3Kind:
		p.sendMatrix(gl.ProgramUniformMatrix3fv, place, *f)
	case mat4Kind:
		p.sendMatrix(gl.ProgramUniformMatrix4fv, place, *f)
	}
}

func (p *glProgram) sendMatrix(send func(program uint32, place, count int32, transpose bool, m *float32), place int32, m [16]float32) {
	*p.matrix = m
	send(p.id, place, 1, false, &p.matrix[0])
}

func (p *glProgram) Close() { gl.DeleteProgram(p.id) }
