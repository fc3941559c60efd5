package gpu

import (
	"fmt"
	"syscall/js"
)

// webPreamble takes the log₂ of the length of a row of words.
const webPreamble = `#version 300 es
precision highp float;
precision highp int;
precision highp sampler2D;
precision highp usampler2D;
#define WORDS usampler2D
ivec2 placeOfWord(int i) { return ivec2(i & ((1 << %[1]d) - 1), i >> %[1]d); }
#define WORD(words, i) texelFetch(words, placeOfWord(i), 0).r
`

// webProgram sends a uniform only when its value has changed, which in most frames is true of few.
type webProgram struct {
	device   *webGL
	id       js.Value
	uniforms map[string]*webUniform
	changed  []*webUniform
}

type webUniform struct {
	place js.Value // null if the program lacks it
	value Uniform
}

func (d *webGL) Link(vertex, fragment string) (Program, error) {
	gl := d.gl
	program := gl.Call("createProgram")
	shaders := [...]js.Value{gl.Call("createShader", glVertexShader), gl.Call("createShader", glFragmentShader)}
	if !program.Truthy() || !shaders[0].Truthy() || !shaders[1].Truthy() {
		return nil, ErrNoMemory
	}
	for i, source := range [...]string{vertex, fragment} {
		defer gl.Call("deleteShader", shaders[i]) // it lives as long as the program
		gl.Call("shaderSource", shaders[i], fmt.Sprintf(webPreamble, d.rowShift)+source)
		gl.Call("compileShader", shaders[i])
		gl.Call("attachShader", program, shaders[i])
	}
	gl.Call("linkProgram", program)
	if gl.Call("getProgramParameter", program, glLinkStatus).Truthy() {
		return &webProgram{device: d, id: program, uniforms: map[string]*webUniform{}}, nil
	}
	defer gl.Call("deleteProgram", program)
	return nil, refused(gl.Call("getParameter", glRenderer).String(), []string{
		gl.Call("getShaderInfoLog", shaders[0]).String(), gl.Call("getShaderInfoLog", shaders[1]).String(), gl.Call("getProgramInfoLog", program).String(),
	})
}

func (p *webProgram) Set(name string, value Uniform) {
	u := p.uniforms[name]
	if u == nil {
		u = &webUniform{place: p.device.gl.Call("getUniformLocation", p.id, name)}
		p.uniforms[name] = u
	}
	if u.value != value && !u.place.IsNull() {
		u.value = value
		p.changed = append(p.changed, u)
	}
}

// use makes the program current. Only then can WebGL take its uniforms.
func (p *webProgram) use() {
	gl := p.device.gl
	gl.Call("useProgram", p.id)
	for _, u := range p.changed {
		switch i, f := &u.value.ints, &u.value.floats; u.value.kind {
		case intKind:
			gl.Call("uniform1i", u.place, i[0])
		case ivec3Kind:
			gl.Call("uniform3i", u.place, i[0], i[1], i[2])
		case floatKind:
			gl.Call("uniform1f", u.place, f[0])
		case vec2Kind:
			gl.Call("uniform2f", u.place, f[0], f[1])
		case vec3Kind:
			gl.Call("uniform3f", u.place, f[0], f[1], f[2])
		case mat3Kind:
			gl.Call("uniformMatrix3fv", u.place, false, p.device.staging.matrix(f), 0, 9)
		case mat4Kind:
			gl.Call("uniformMatrix4fv", u.place, false, p.device.staging.matrix(f), 0, 16)
		}
	}
	p.changed = p.changed[:0]
}

func (p *webProgram) Close() { p.device.gl.Call("deleteProgram", p.id) }
