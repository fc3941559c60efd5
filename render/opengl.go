//go:build !js

package render

import "github.com/chunkstream/chunkstream/render/internal/gpu"

// New makes a renderer in the current context, which must be OpenGL 4.1 or later.
// In a browser, call NewOnCanvas in its place.
func New(cfg Config) (*Renderer, error) { return newOn(gpu.Current, cfg) }

// SetUniforms sets the uniforms of [AtmosphereGLSL] in a linked program, which need not be in use.
func (a Atmosphere) SetUniforms(program uint32) { a.set(gpu.Borrow(program)) }
