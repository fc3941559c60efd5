package main

import (
	"errors"
	"math"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/render"
	"github.com/chunkstream/chunkstream/streaming"
)

// Positions count from the eye, which keeps float32 exact anywhere in the world.
var (
	vertexShader = `#version 410 core
uniform mat4 viewProjection;
uniform vec3 center;
layout(location = 0) in vec4 vertex; // a position, and 0 or 1 for its stripe
out vec3 fromEye;
flat out float stripe;
void main() { fromEye = center + vertex.xyz; stripe = vertex.w; gl_Position = viewProjection * vec4(fromEye, 1); }`
	fragmentShader = "#version 410 core\n" + render.AtmosphereGLSL + `
in vec3 fromEye;
flat in float stripe;
out vec4 color;
void main() {
	vec3 normal = normalize(cross(dFdx(fromEye), dFdy(fromEye)));
	color = vec4(applyFog(applyLight(mix(vec3(0.9, 0.1, 0.1), vec3(1), stripe), normal), fromEye), 1);
}`
)

// balloon is an ordinary mesh of triangles, drawn after the voxels with the depth test on.
type balloon struct {
	program, vertices uint32
	count             int32
}

func newBalloon() (b balloon, err error) {
	b.program = gl.CreateProgram()
	for kind, source := range map[uint32]string{gl.VERTEX_SHADER: vertexShader, gl.FRAGMENT_SHADER: fragmentShader} {
		shader := gl.CreateShader(kind)
		text, free := gl.Strs(source + "\x00")
		gl.ShaderSource(shader, 1, text, nil)
		free()
		gl.CompileShader(shader)
		gl.AttachShader(b.program, shader)
	}
	var linked int32
	gl.LinkProgram(b.program)
	if gl.GetProgramiv(b.program, gl.LINK_STATUS, &linked); linked == gl.FALSE {
		return b, errors.New("the driver refused the balloon's shader")
	}
	// An outline of radii and heights, from the basket up, is turned about the vertical in 16 stripes.
	outline := [][2]float64{{0, 0}, {0.8, 0}, {0.8, 1}, {0.1, 1}, {0.7, 2.5}, {3.5, 6}, {4.5, 8.5}, {4, 11}, {2.3, 12.5}, {0, 13}}
	var data []float32
	for i := range 16 * (len(outline) - 1) {
		for _, corner := range [][2]int{{0, 0}, {1, 0}, {1, 1}, {0, 0}, {1, 1}, {0, 1}} {
			sin, cos := math.Sincos(float64(i%16+corner[0]) * math.Pi / 8)
			p := outline[i/16+corner[1]]
			data = append(data, float32(p[0]*cos), float32(p[1]), float32(p[0]*sin), float32(i%2))
		}
	}
	var buffer uint32
	gl.GenVertexArrays(1, &b.vertices)
	gl.BindVertexArray(b.vertices)
	gl.GenBuffers(1, &buffer)
	gl.BindBuffer(gl.ARRAY_BUFFER, buffer)
	gl.BufferData(gl.ARRAY_BUFFER, 4*len(data), gl.Ptr(data), gl.STATIC_DRAW)
	gl.VertexAttribPointerWithOffset(0, 4, gl.FLOAT, false, 0, 0)
	gl.EnableVertexAttribArray(0)
	b.count = int32(len(data) / 4)
	return b, nil
}

// draw shows the balloon on its round of the nearest hill, in the light and the fog of the voxels.
func (b balloon) draw(eye camera.Camera, aspect, seconds float64, atmosphere render.Atmosphere) {
	sin, cos := math.Sincos(seconds / 8)
	x, z := 48-55*cos, -30*sin-40
	center := streaming.Vec3{X: x, Y: max(height(x, z), 0) + 3, Z: z}.Sub(eye.Pos)
	eye.Pos = streaming.Vec3{}
	matrix := eye.ViewProjection(aspect, depth.Near, depth.Far)
	gl.UseProgram(b.program)
	atmosphere.SetUniforms(b.program)
	gl.UniformMatrix4fv(gl.GetUniformLocation(b.program, gl.Str("viewProjection\x00")), 1, false, &matrix[0])
	gl.Uniform3f(gl.GetUniformLocation(b.program, gl.Str("center\x00")), float32(center.X), float32(center.Y), float32(center.Z))
	gl.Enable(gl.DEPTH_TEST)
	gl.BindVertexArray(b.vertices)
	gl.DrawArrays(gl.TRIANGLES, 0, b.count)
}
