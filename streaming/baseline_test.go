package streaming_test

import . "github.com/chunkstream/chunkstream/streaming"

// mapTracker is the baseline: it touches only the slabs entered and left, keeps
// packed counts in a map, and reuses its event slices. UnloadRadius is radius+1.
type mapTracker struct {
	grid    Grid
	radius  int32
	columns bool              // Y is not divided
	chunks  map[uint64]uint64 // the count of loaders that keep a chunk, and loadedBit
	at      []Coord
	placed  []bool
	moved   []mapMove
	loads   []UnloadChunk // the same fields as a Load, less LoadedFor
	unloads []UnloadChunk
}

type mapMove struct {
	loader int
	to     Coord
}

const loadedBit = 1 << 32

func pack(x, y, z int32) uint64 {
	const m = 1<<21 - 1
	return uint64(x&m) | uint64(y&m)<<21 | uint64(z&m)<<42
}

func (t *mapTracker) add(c Coord) {
	t.moved = append(t.moved, mapMove{len(t.at), c})
	t.at, t.placed = append(t.at, c), append(t.placed, false)
}

func (t *mapTracker) move(loader int, p Vec3) {
	if c := t.grid.ChunkAt(p); c != t.at[loader] {
		t.moved = append(t.moved, mapMove{loader, c})
	}
}

// slabs visits the cube around a, less the cube around b if there is one.
func (t *mapTracker) slabs(a, b Coord, hasB bool, r int32, visit func(x, y, z int32)) {
	height := r
	if t.columns {
		height = 0
	}
	for z := a.Z - r; z <= a.Z+r; z++ {
		for y := a.Y - height; y <= a.Y+height; y++ {
			lo, hi := a.X-r, a.X+r
			if hasB && z >= b.Z-r && z <= b.Z+r && y >= b.Y-r && y <= b.Y+r {
				if a.X > b.X {
					lo = max(lo, b.X+r+1)
				} else {
					hi = min(hi, b.X-r-1)
				}
			}
			for x := lo; x <= hi; x++ {
				visit(x, y, z)
			}
		}
	}
}

func (t *mapTracker) update() {
	t.loads, t.unloads = t.loads[:0], t.unloads[:0]
	event := func(x, y, z int32) UnloadChunk {
		c := Coord{X: x, Y: y, Z: z}
		return UnloadChunk{Pos: c, WorldPos: t.grid.Center(c)}
	}
	for _, m := range t.moved {
		from, placed := t.at[m.loader], t.placed[m.loader]
		t.slabs(m.to, from, placed, t.radius+1, func(x, y, z int32) { t.chunks[pack(x, y, z)]++ })
		t.slabs(m.to, from, placed, t.radius, func(x, y, z int32) {
			if v := t.chunks[pack(x, y, z)]; v&loadedBit == 0 {
				t.chunks[pack(x, y, z)] = v | loadedBit
				t.loads = append(t.loads, event(x, y, z))
			}
		})
	}
	for _, m := range t.moved {
		if t.placed[m.loader] {
			t.slabs(t.at[m.loader], m.to, true, t.radius+1, func(x, y, z int32) {
				v := t.chunks[pack(x, y, z)] - 1
				if uint32(v) != 0 {
					t.chunks[pack(x, y, z)] = v
					return
				}
				delete(t.chunks, pack(x, y, z))
				if v&loadedBit != 0 {
					t.unloads = append(t.unloads, event(x, y, z))
				}
			})
		}
		t.at[m.loader], t.placed[m.loader] = m.to, true
	}
	t.moved = t.moved[:0]
}
