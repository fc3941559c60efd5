package resident

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

var shape = space.NewShape(space.Vec{X: 1})

// modelChunk is what the table should say of one chunk.
type modelChunk struct {
	class   soa.Class
	state   State
	held    bool
	pinned  bool
	content int
	version uint64
	since   int // the step in which it took its class or its slot
}

func TestTheTableFollowsAModelChunkByChunk(t *testing.T) {
	r := rand.New(rand.NewPCG(uint64(property.Seed(t)), 0))
	table := NewTable[int](shape)
	table.KeepAges(soa.ClassTrailing)
	var model [24]modelChunk // spread over two pages, and over their words
	pos := func(i int) space.Coord { return space.Coord{X: int32(i*42 - 504)} }
	for i := range model {
		model[i].class = soa.ClassCached
	}
	for step := range 1500 {
		table.Age()
		i := r.IntN(len(model))
		m, c := &model[i], table.Obtain(pos(i))
		p, alone := c.Alone()
		// some is chunks of the same page that are not resident.
		var some space.Mask
		var members []int
		for j := i / 12 * 12; j < i/12*12+12; j++ {
			if model[j].state != Resident && r.IntN(3) == 0 {
				some.Set(shape.Bit(pos(j)))
				members = append(members, j)
			}
		}
		switch n := r.IntN(10); {
		case n == 6:
			state := State(r.IntN(int(Resident)))
			table.SetStates(p, &some, state)
			for _, j := range members {
				model[j].state = state
			}
		case n == 7:
			on := r.IntN(2) == 0
			table.SetFlags(p, &some, Pinned, on)
			for _, j := range members {
				model[j].pinned = on
			}
		case n == 8:
			var slots []int32
			for _, j := range members {
				slots = append(slots, int32(j))
				model[j].state, model[j].held, model[j].content, model[j].since = Resident, false, j, step
			}
			table.PlaceAll(p, &some, slots, members)
		case n == 9:
			if c.InMemory() {
				m.version = uint64(r.IntN(3)) << 40
				table.SetVersion(c, m.version)
			}
		case n == 0:
			wanted, active := [soa.ClassTrailing]*space.Mask{}, space.Mask{}
			for j := i / 12 * 12; j < i/12*12+12; j++ {
				class, bit := min(soa.Class(r.IntN(12)), soa.ClassCached), shape.Bit(pos(j))
				if class != model[j].class {
					model[j].class, model[j].since = class, step
				}
				if class < soa.ClassCached {
					active.Set(bit)
				}
				for ; class < soa.ClassTrailing; class += soa.Class(1 + r.IntN(4)) { // later classes want it too
					if wanted[class] == nil {
						wanted[class] = &space.Mask{}
					}
					wanted[class].Set(bit)
				}
			}
			table.Classify(p.Key(), &wanted, &active)
		case m.state == Resident:
			hold := space.Mask{}
			if m.state, m.held = Untouched, n < 3; m.held {
				hold = alone
			}
			if slots := table.Evict(p, &alone, &hold, nil); !slices.Equal(slots, []int32{int32(i)}) {
				t.Fatalf("evicting chunk %d freed slots %v", i, slots)
			}
		case n < 3:
			m.state, m.held, m.content, m.since = Resident, false, step, step
			table.Place(c, int32(i), step)
		case n == 3:
			m.state = State(r.IntN(int(Resident)))
			table.SetState(c, m.state)
		case m.held:
			m.held = false
			table.Release(c)
		default:
			m.held, m.content = true, step
			table.Hold(c, step)
		}
		if m.state != Resident && !m.held {
			m.version = 0
		}
		for table.Changed() != nil {
			table.Settled()
		}
		if err := table.Check(); err != nil {
			t.Fatalf("step %d: %v", step, err)
		}
		for i, m := range model {
			c := table.At(pos(i))
			if c.State() != m.state || c.Has(Held) != m.held || c.Known() && c.Class() != m.class || c.InMemory() && *table.Content(c) != m.content {
				t.Fatalf("step %d: chunk %d is not %+v", step, i, m)
			}
			if c.Known() {
				p, inState := c.Alone()
				pinned, known := inState, inState
				p.KeepState(&inState, model[0].state)
				p.KeepFlag(&pinned, Pinned)
				p.KeepKnown(&known)
				wantKnown := m.class != soa.ClassCached || m.state >= Loading || m.held
				if table.Version(c) != m.version || pinned.Empty() == m.pinned || inState.Empty() == (m.state == model[0].state) || known.Empty() == wantKnown {
					t.Fatalf("step %d: the masks or the version of chunk %d are not those of %+v", step, i, m)
				}
			}
			if m.state == Resident && m.class >= soa.ClassTrailing {
				p, mask := table.Oldest(m.class, 1)
				if oldest := model[(table.Pos(p.Chunk(mask.First())).X+504)/42]; oldest.class != m.class || oldest.since > m.since {
					t.Fatalf("step %d: %+v is given as older than %+v", step, oldest, m)
				}
			}
		}
	}
}

func TestWholePagesComeAndGoAndLeaveNoStorage(t *testing.T) {
	const pages = 200
	table := NewTable[*int](shape)
	full, slots, data := space.FullMask, make([]int32, 512), make([]*int, 512)
	for i := range slots {
		slots[i], data[i] = int32(i), new(i)
	}
	for x := range int32(pages) {
		table.Classify(space.Key{X: x}, &[soa.ClassTrailing]*space.Mask{soa.ClassVisible: &full}, nil)
		table.PlaceAll(table.Find(space.Key{X: x}), &full, slots, data)
	}
	box, c := space.Box{Min: space.Coord{X: -5}, Max: space.Coord{X: 999}}, table.At(space.Coord{X: 600})
	if all, resident := table.Visible(); all != pages*512 || resident != all || table.ResidentIn(box) != 1000 || table.AllResident(box) || **table.Content(c) != 88 {
		t.Fatalf("%d of %d are resident, and %d of %v", resident, all, table.ResidentIn(box), box)
	}
	for x := range int32(pages) {
		table.Classify(space.Key{X: x}, &[soa.ClassTrailing]*space.Mask{}, nil)
		if freed := table.Evict(table.Find(space.Key{X: x}), &full, &space.Mask{}, nil); !slices.Equal(freed, slots) {
			t.Fatalf("freed slots %v", freed)
		}
	}
	for table.Changed() != nil {
		table.Settled()
	}
	if table.PageCount() > 0 || table.Check() != nil {
		t.Errorf("%d pages are left: %v", table.PageCount(), table.Check())
	}
}

func TestCheckNoticesABrokenInvariant(t *testing.T) {
	for name, spoil := range map[string]func(*Table[int], Chunk){
		"stale and not resident":     func(t *Table[int], c Chunk) { t.SetFlag(c, Stale, true) },
		"activated and not resident": func(t *Table[int], c Chunk) { t.SetActivated(c, true) },
		"held with no content":       func(t *Table[int], c Chunk) { t.SetFlag(c, Held, true) },
		"a wrong count":              func(t *Table[int], _ Chunk) { t.counts[Loading][0]++ },
	} {
		table := NewTable[int](shape)
		if spoil(table, table.Obtain(space.Coord{})); table.Check() == nil {
			t.Errorf("%s passes", name)
		}
	}
}
