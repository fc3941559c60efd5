package vox

import (
	"math"
	"strconv"
	"strings"

	"github.com/chunkstream/chunkstream/world/voxel"
)

// finish is what a file says about a colour index, besides its colour.
type finish struct{ transparency, emission float32 }

// clearest keeps glass that the file calls fully clear from vanishing: without
// refraction or reflections, its colour is all that shows it.
const clearest = 0.97

// readMaterial reads a MATL chunk. A damaged one is ignored, since the voxels do not depend on it.
func (f *file) readMaterial(chunk *fields) {
	in := fields{rest: chunk.rest}
	index, values := in.int32(), map[string]string{}
	for range in.count("attributes", 8) {
		key, value := in.bytes("characters", 1), in.bytes("characters", 1)
		values[string(key)] = string(value)
	}
	if in.err != nil {
		return
	}
	// Versions of the editor differ in their keys. It leaves out a value of 0, and
	// keeps those that the type does not use.
	number := func(keys ...string) float64 {
		for _, key := range keys {
			if v, err := strconv.ParseFloat(strings.TrimSpace(values[key]), 64); err == nil {
				return v
			}
		}
		return 0
	}
	switch values["_type"] {
	case "_glass":
		f.setFinish(index, number("_trans", "_alpha", "_weight"), 0)
	case "_blend":
		f.setFinish(index, number("_trans", "_alpha"), 0)
	case "_media":
		const perDensity = 5
		f.setFinish(index, math.Exp(-perDensity*number("_d")), 0)
	case "_emit":
		f.setFinish(index, 0, number("_emit", "_weight")*(1+number("_flux")))
	default:
		f.setFinish(index, 0, 0)
	}
}

// readOldMaterial reads a MATT chunk, from before MagicaVoxel 0.99.
func (f *file) readOldMaterial(chunk *fields) {
	const glass, emissive = 2, 3
	in := fields{rest: chunk.rest}
	index, kind, weight := in.int32(), in.int32(), float64(math.Float32frombits(uint32(in.int32())))
	switch kind {
	case glass:
		f.setFinish(index, weight, 0)
	case emissive:
		f.setFinish(index, 0, weight)
	}
}

func (f *file) setFinish(index int32, transparency, emission float64) {
	share := func(v, most float64) float32 {
		if v > 0 { // which NaN is not
			return float32(min(v, most))
		}
		return 0
	}
	if index > 0 && int(index) < len(f.finishes) {
		f.finishes[index] = finish{share(transparency, clearest), share(emission, 1)}
	}
}

// Material describes a colour index. The file's glass, blends and clouds are
// translucent, and what emits light glows. Metal is drawn as its plain colour.
func (w *World) Material(v voxel.Voxel) voxel.Material {
	m := voxel.Material{Color: w.Color(v)}
	if int(v) < len(w.finishes) {
		m.Transparency, m.Emission = w.finishes[v].transparency, w.finishes[v].emission
	}
	return m
}
