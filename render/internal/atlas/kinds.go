package atlas

import "github.com/chunkstream/chunkstream/world/voxel"

// Kind is what a material does to rays. Kinds are bits, so that they also make sets.
type Kind uint8

// The kinds of material. The zero Kind stands for one that is not yet known.
const (
	Air       Kind = 1 << iota // material 0
	Invisible                  // like Air
	Opaque                     // a whole cube that nothing passes
	Liquid                     // translucent, and one body with the liquid that it touches
	Partial                    // glass, or a small shape: looked at voxel by voxel
)

// Ray is a use of the march. Each has its own plane of the [Table] and its own
// [Blocks], in which only the voxels that stop it are occupied.
type Ray int

// The rays.
const (
	Sight  Ray = iota // through air, to anything that shows
	Shadow            // to anything opaque
	Dive              // through liquid, to whatever ends it

	Rays // their number
)

var stops = [Rays]Kind{Sight: Opaque | Liquid | Partial, Shadow: Opaque, Dive: ^Liquid}

// kinds remembers each material's kind. It asks only for materials that have
// been loaded, since a world may not know the others yet.
type kinds struct {
	ask   func(voxel.Voxel) Kind
	known [1 << 16]Kind
}

func (k *kinds) forget() {
	clear(k.known[:])
	k.known[0] = Air
}

func (k *kinds) of(v voxel.Voxel) Kind {
	if k.known[v] == 0 {
		k.known[v] = k.ask(v)
	}
	return k.known[v]
}

// Rows has a bit for each voxel of a chunk: bit x of the word y + 32z.
type Rows [voxel.ChunkSize * voxel.ChunkSize]uint32

// MarkNonZero sets the bits of the voxels that are not 0, and clears the others.
func (r *Rows) MarkNonZero(voxels []voxel.Voxel) {
	for i := range r {
		v := (*[voxel.ChunkSize]voxel.Voxel)(voxels[i*voxel.ChunkSize:])
		var row uint32
		for x := 0; x < voxel.ChunkSize; x += 4 {
			const low, high = 0x7fff7fff7fff7fff, 0x8000800080008000
			four := uint64(v[x]) | uint64(v[x+1])<<16 | uint64(v[x+2])<<32 | uint64(v[x+3])<<48
			nonZero := (four&low + low | four) & high
			row |= uint32((nonZero>>15)*(1<<48|1<<33|1<<18|1<<3)>>48&15) << x
		}
		r[i] = row
	}
}

func (r *Rows) markAll() {
	for i := range r {
		r[i] = ^uint32(0)
	}
}

// mark sets the bits of the voxels whose kind is wanted. The voxels hold the kinds in present.
func (r *Rows) mark(voxels []voxel.Voxel, k *kinds, present, wanted Kind) {
	if present&wanted == present&^Air {
		r.MarkNonZero(voxels)
		return
	}
	var last *[voxel.ChunkSize]voxel.Voxel
	var row uint32
	for i := range r {
		if v := (*[voxel.ChunkSize]voxel.Voxel)(voxels[i*voxel.ChunkSize:]); last == nil || *v != *last {
			last, row = v, 0
			for x, material := range v {
				row |= (uint32(k.known[material]&wanted) + 0xff) >> 8 << x
			}
		}
		r[i] = row
	}
}
