package atlas

import (
	"fmt"
	"testing"

	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// marked is a mixed chunk that its first voxel identifies.
func marked(mark voxel.Voxel) *voxel.Chunk {
	c := new(voxel.Chunk)
	c.Set(0, 0, 0, mark)
	return c
}

func allOpaque(voxel.Voxel) (Kind, Look) { return Opaque, Look{} }

func row(from, to int32) *View {
	return &View{Box: streaming.Box{Min: streaming.Coord{X: from}, Max: streaming.Coord{X: to}}}
}

// wordAt returns the word of a chunk in a table with one level.
func (t *Table) wordAt(c streaming.Coord) uint32 {
	var at [3]int
	for axis, v := range (Place{Pos: c}).corner() {
		if at[axis] = int(v - t.Corner[axis]); at[axis] < 0 || at[axis] >= t.Size[axis] {
			return 0
		}
	}
	return t.Words[t.index(at[0], at[1], at[2])]
}

// model runs an atlas beside a map of its chunks and copies of its heaps.
type model struct {
	atlas  *Atlas
	table  Table
	chunks map[int32]*voxel.Chunk // by X; slot X%modelSlots holds it
	device device
}

const (
	modelSlots = 10
	modelLimit = 4
)

func (m *model) put(x int32, chunk *voxel.Chunk) {
	slot := int(x % modelSlots)
	if other := (x + modelSlots) % (2 * modelSlots); m.chunks[other] != nil {
		m.atlas.Drop(slot, Place{Pos: streaming.Coord{X: other}})
		delete(m.chunks, other)
	}
	m.atlas.Put(slot, Place{Pos: streaming.Coord{X: x}}, chunk)
	m.chunks[x] = chunk
}

func (m *model) draw(view *View) error {
	mixed := 0
	for x, chunk := range m.chunks {
		if voxel.Cost(chunk) > 0 && view.Box.Contains(streaming.Coord{X: x}) {
			mixed++
		}
	}
	needed, ok := m.atlas.Fit(view)
	if ok != (mixed <= modelLimit) || (!ok && needed != mixed) {
		return fmt.Errorf("Fit gave %d, %v for %d mixed chunks", needed, ok, mixed)
	}
	if !ok {
		return nil
	}
	m.atlas.Build()
	m.table.Update(m.atlas, *view)
	m.device.follow(m.atlas)
	for c := range row(0, 2*modelSlots).Box.All() {
		got, want := m.device.material(m.table.wordAt(c), 0, 0, 0), voxel.Voxel(0)
		if chunk := m.chunks[c.X]; chunk != nil && view.Box.Contains(c) {
			want = chunk.At(0, 0, 0)
		}
		if got != want {
			return fmt.Errorf("chunk %v shows %d; want %d", c, got, want)
		}
	}
	return nil
}

func TestEveryChunkInViewShowsItsOwnVoxelsAfterAnyOperations(t *testing.T) {
	check(t, "any operations", 100, prop.ForAll(func(operations []uint16) (bool, error) {
		m := model{atlas: New(modelLimit, allOpaque), chunks: map[int32]*voxel.Chunk{}}
		for i, op := range operations {
			x, mark := int32(op/8%(2*modelSlots)), voxel.Voxel(i+1)
			switch op % 8 {
			case 0, 1, 2:
				m.put(x, marked(mark))
			case 3:
				m.put(x, voxel.Uniform(mark*voxel.Voxel(op>>15)))
			case 4: // for an absent chunk this is a stale Drop, which must change nothing
				m.atlas.Drop(int(x%modelSlots), Place{Pos: streaming.Coord{X: x}})
				delete(m.chunks, x)
			default:
				if op>>8&7 == 0 {
					m.atlas.Evict()
				}
				if err := m.draw(row(x-int32(op>>12), x)); err != nil {
					return false, err
				}
			}
			mixed := 0
			for _, chunk := range m.chunks {
				mixed += int(voxel.Cost(chunk))
			}
			if used := m.atlas.Used(); used > mixed || used > m.atlas.Total() || m.atlas.Total() > modelLimit {
				return false, fmt.Errorf("%d of %d cells are used for %d mixed chunks", used, m.atlas.Total(), mixed)
			}
		}
		return true, nil
	}, gen.SliceOf(gen.UInt16())))
}

func TestOnlyMixedChunksTakeCellsAndDroppedOnesGiveThemBack(t *testing.T) {
	a := New(MaxCells, allOpaque)
	for slot, chunk := range []*voxel.Chunk{nil, voxel.Uniform(0), voxel.Uniform(3)} {
		a.Put(slot, Place{Pos: streaming.Coord{Y: int32(slot)}}, chunk)
	}
	if a.Used() != 0 || a.Total() != 0 || a.Build() != 0 {
		t.Fatalf("uniform chunks took %d of %d cells", a.Used(), a.Total())
	}
	chunk := marked(1)
	for x := range int32(500) {
		a.Drop(3, Place{Pos: streaming.Coord{X: x - 1}})
		a.Put(3, Place{Pos: streaming.Coord{X: x}}, chunk)
	}
	if n := a.Build(); a.Used() != 1 || a.made() != 1 || n != 1 {
		t.Errorf("one slot used again and again has %d of %d cells and %d uploads", a.Used(), a.Total(), n)
	}
}

func TestChunkThatLeavesTheViewAndReturnsIsNotUploadedAgain(t *testing.T) {
	a := New(MaxCells, allOpaque)
	a.Put(0, Place{Pos: streaming.Coord{}}, marked(1))
	n := 0
	for _, view := range []*View{row(0, 1), row(5, 6), row(0, 1)} {
		a.Fit(view)
		n += a.Build()
	}
	if n != 1 {
		t.Errorf("%d uploads; want 1", n)
	}
}

func TestChunkMadeUniformBeforeItsUploadGivesUpItsCell(t *testing.T) {
	a, chunk := New(MaxCells, allOpaque), marked(1)
	a.Put(0, Place{Pos: streaming.Coord{}}, chunk)
	*chunk = *voxel.Uniform(5)
	if n := a.Build(); n != 0 || a.Used() != 0 {
		t.Errorf("%d uploads and %d cells; want none", n, a.Used())
	}
}

func TestStreamingThroughAGrownAtlasAllocatesNothing(t *testing.T) {
	a, chunk := New(MaxCells, allOpaque), marked(1)
	var table Table
	x, uploaded := int32(0), 0
	step := func() {
		x++
		a.Drop(int(x%8), Place{Pos: streaming.Coord{X: x - 8}})
		a.Put(int(x%8), Place{Pos: streaming.Coord{X: x}}, chunk)
		a.Fit(row(x-7, x))
		a.Build()
		for range a.Blocks().Changed() {
			uploaded++
		}
		for range a.Materials().Changed() {
			uploaded++
		}
		table.Update(a, *row(x-7, x))
	}
	for range 16 {
		step()
	}
	if n := testing.AllocsPerRun(20, step); n != 0 || uploaded < 2*int(x) {
		t.Errorf("%v allocations a frame, and %d uploads of %d chunks", n, uploaded, x)
	}
}
