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
	flagged bool
	content int
	version uint64
	since   int // the step in which it took its class or its slot
}

func TestTheTableFollowsAModelChunkByChunk(t *testing.T) {
	r := rand.New(rand.NewPCG(uint64(property.Seed(t)), 0))
	table := NewTable[int](shape, 0)
	table.KeepAges(soa.ClassTrailing)
	var model [24]modelChunk // spread over two pages, and over their words
	pos := func(i int) space.Coord { return space.Coord{X: int32(i*42 - 504)} }
	for i := range model {
		model[i].class = soa.ClassCached
	}
	var versions uint64 // given out so far
	for step := range 1500 {
		table.Age()
		i := r.IntN(len(model))
		m, c := &model[i], table.Obtain(pos(i))
		p, alone := c.Alone()
		// some is chunks of the same page that are not resident.
		var some space.Mask
		var members []int
		for j := i / 12 * 12; j < i/12*12+12; j++ {
			if slices.Contains(steps[model[j].state], Resident) && r.IntN(3) == 0 {
				some.Set(shape.Bit(pos(j)))
				members = append(members, j)
			}
		}
		switch n := r.IntN(10); {
		case n == 6:
			m.flagged = r.IntN(2) == 0
			c.SetFlag(Unreported, m.flagged)
		case n == 7:
			var free space.Mask
			for _, j := range members {
				if model[j].state < Blocked {
					free.Set(shape.Bit(pos(j)))
					model[j].state = Loading
				}
			}
			p.StartLoading(&free)
		case n == 8:
			var slots []int32
			for _, j := range members {
				slots = append(slots, int32(j))
				model[j].state, model[j].held, model[j].content, model[j].since = Resident, false, j, step
			}
			table.Place(p, &some, slots, members)
		case n == 9:
			if c.InMemory() {
				c.NewVersion()
				m.version = 0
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
			table.Classify(p.Key(), &wanted, &active, nil)
		case m.state == Resident:
			hold := space.Mask{}
			m.state, m.held = Untouched, n < 3
			if m.held {
				hold = alone
			}
			if slots := table.Evict(p, &alone, &hold, nil); !slices.Equal(slots, []int32{int32(i)}) {
				t.Fatalf("evicting chunk %d freed slots %v", i, slots)
			}
		case n < 4:
			// Any step but the one into a slot.
			next := slices.DeleteFunc(slices.Clone(steps[m.state]), func(s State) bool { return s == Resident })
			m.state = next[r.IntN(len(next))]
			c.become(m.state)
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
		for j := range model {
			if inMemory := model[j].state == Resident || model[j].held; inMemory && model[j].version == 0 {
				versions++
				model[j].version = versions
			}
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
				known := inState
				p.KeepState(&inState, model[0].state)
				p.KeepKnown(&known)
				wantKnown := m.class != soa.ClassCached || m.state >= Loading || m.held
				if c.Version() != m.version || c.Has(Unreported) != m.flagged || inState.Empty() == (m.state == model[0].state) || known.Empty() == wantKnown {
					t.Fatalf("step %d: the masks or the version of chunk %d are not those of %+v", step, i, m)
				}
			}
			if m.state == Resident && m.class >= soa.ClassTrailing {
				p, mask := table.Oldest(m.class, 1)
				if oldest := model[(p.Chunk(mask.First()).Pos().X+504)/42]; oldest.class != m.class || oldest.since > m.since {
					t.Fatalf("step %d: %+v is given as older than %+v", step, oldest, m)
				}
			}
		}
	}
}

func TestWholePagesComeAndGoAndLeaveNoStorage(t *testing.T) {
	const pages = 200
	table := NewTable[*int](shape, 0)
	full, slots, data := space.FullMask, make([]int32, 512), make([]*int, 512)
	for i := range slots {
		slots[i], data[i] = int32(i), new(i)
	}
	for x := range int32(pages) {
		table.Classify(space.Key{X: x}, &[soa.ClassTrailing]*space.Mask{soa.ClassVisible: &full}, nil, nil)
		table.Place(table.Find(space.Key{X: x}), &full, slots, data)
	}
	box, c := &space.Zone{Box: space.Box{Min: space.Coord{X: -5}, Max: space.Coord{X: 999}}}, table.At(space.Coord{X: 600})
	if all, resident := table.Visible(); all != pages*512 || resident != all || table.ResidentIn(box) != 1000 || table.AllResident(box) || **table.Content(c) != 88 {
		t.Fatalf("%d of %d are resident, and %d of %v", resident, all, table.ResidentIn(box), box)
	}
	for x := range int32(pages) {
		table.Classify(space.Key{X: x}, &[soa.ClassTrailing]*space.Mask{}, nil, nil)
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
		"stale and not in memory":       func(_ *Table[int], c Chunk) { c.SetFlag(Stale, true) },
		"activated and not resident":    func(_ *Table[int], c Chunk) { c.page.Activated().Set(c.bit) },
		"held with no content":          func(_ *Table[int], c Chunk) { c.SetFlag(Held, true) },
		"a step that the diagram lacks": func(_ *Table[int], c Chunk) { c.Rest() },
		"a wrong count":                 func(t *Table[int], _ Chunk) { t.counts[Loading][0]++ },
	} {
		table := NewTable[int](shape, 0)
		spoil(table, table.Obtain(space.Coord{}))
		if table.Check() == nil {
			t.Errorf("%s passes", name)
		}
	}
}
