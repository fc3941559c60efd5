package resident

import (
	"math/bits"
	"reflect"

	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// Table is [Chunks] with content of type T.
type Table[T any] struct {
	Chunks
	strips   strips[T]
	warmed   uint64 // what Evict read ahead, so that the reads are not optimised away
	pointers bool   // T may keep memory alive, so content must be erased
}

// NewTable returns an empty table.
func NewTable[T any](shape *space.Shape) *Table[T] {
	return &Table[T]{Chunks: Chunks{shape: shape, ages: ages{first: Classes}}, pointers: mayPoint(reflect.TypeFor[T]())}
}

func mayPoint(t reflect.Type) bool {
	return t.Kind() > reflect.Complex128 && (t.Kind() != reflect.Array || mayPoint(t.Elem()))
}

// Content returns the content of a chunk that is in memory. The pointer is valid for so long.
func (t *Table[T]) Content(c Chunk) *T {
	slab, row := t.strips.locate(c.page.strips[c.bit>>6&7])
	return &slab.Payload()[row][c.bit&63]
}

// Slot returns the slot of a resident chunk.
func (t *Table[T]) Slot(c Chunk) int32 {
	slab, row := t.strips.locate(c.page.strips[c.bit>>6&7])
	return slab.Slot()[row][c.bit&63]
}

func (t *Table[T]) store(c Chunk, slot int32, data T) {
	id := &c.page.strips[c.bit>>6&7]
	if *id == 0 {
		*id = t.strips.add()
	}
	slab, row := t.strips.locate(*id)
	slab.Slot()[row][c.bit&63], slab.Payload()[row][c.bit&63] = slot, data
}

// Place makes a chunk resident, from any other state.
func (t *Table[T]) Place(c Chunk, slot int32, data T) {
	t.store(c, slot, data)
	if c.page.rare != nil {
		t.SetState(c, Untouched)
		t.SetFlag(c, Held, false)
	}
	class := c.Class()
	t.counts[Untouched][class]--
	t.counts[Resident][class]++
	if c.page.resident.Set(c.bit); class >= t.ages.first {
		t.ages.youngest(c.page, class).mask.Set(c.bit)
	}
}

// PlaceAll makes chunks of a Plain page resident. They must be wanted, and have one
// slot and one content each, in the order of their bits.
func (t *Table[T]) PlaceAll(p *Page, m *space.Mask, slots []int32, data []T) {
	t.countResident(p, m, 1)
	p.resident.Or(m)
	i := 0
	for word, left := range m {
		if left == 0 {
			continue
		}
		if p.strips[word] == 0 {
			p.strips[word] = t.strips.add()
		}
		slab, row := t.strips.locate(p.strips[word])
		slotColumn, dataColumn := &slab.Slot()[row], &slab.Payload()[row]
		for ; left != 0; left &= left - 1 {
			at := bits.TrailingZeros64(left) & 63
			slotColumn[at], dataColumn[at] = slots[i], data[i]
			i++
		}
	}
}

// countResident moves some chunks of a page from the Untouched counts to the Resident ones, or with -1 back.
func (t *Table[T]) countResident(p *Page, m *space.Mask, sign int) {
	for word, left := range m {
		for left != 0 {
			class := classAt(&p.class, word<<6|bits.TrailingZeros64(left))
			same := left & classWord(&p.class, word, class)
			n := sign * bits.OnesCount64(same)
			t.counts[Resident][class] += n
			t.counts[Untouched][class] -= n
			left &^= same
		}
	}
}

// Evict makes resident chunks that are not activated Untouched, and appends their
// slots in the order of their bits. Those that are also in hold keep their content.
func (t *Table[T]) Evict(p *Page, m, hold *space.Mask, slots []int32) []int32 {
	t.countResident(p, m, -1)
	p.resident.AndNot(&p.resident, m)
	t.ages.remove(p, m)
	for bit := range hold.All() {
		t.SetFlag(Chunk{p, bit}, Held, true)
	}
	// Reading ahead has the processor fetch all the strips at once, and not each in turn.
	for word, left := range m {
		if left != 0 {
			slab, row := t.strips.locate(p.strips[word])
			s, at := &slab.Slot()[row], bits.TrailingZeros64(left)&63
			t.warmed += uint64(s[at] + s[at|16] + s[at|32] + s[at|48])
		}
	}
	var zero T
	for word, left := range m {
		if left == 0 {
			continue
		}
		slab, row := t.strips.locate(p.strips[word])
		slotColumn, dataColumn := &slab.Slot()[row], &slab.Payload()[row]
		for ; left != 0; left &= left - 1 {
			at := bits.TrailingZeros64(left) & 63
			if slots = append(slots, slotColumn[at]); t.pointers && hold[word]>>at&1 == 0 {
				dataColumn[at] = zero
			}
		}
		t.dropIfEmpty(p, word)
	}
	return slots
}

// Hold gives content to a chunk that is not resident.
func (t *Table[T]) Hold(c Chunk, data T) {
	t.store(c, 0, data)
	t.SetFlag(c, Held, true)
}

// Release drops the content of a held chunk.
func (t *Table[T]) Release(c Chunk) {
	t.SetFlag(c, Held, false)
	var zero T
	*t.Content(c) = zero
	t.dropIfEmpty(c.page, c.bit>>6&7)
}

// dropIfEmpty frees a strip that holds no chunk.
func (t *Table[T]) dropIfEmpty(p *Page, word int) {
	if p.resident[word] != 0 || p.rare != nil && p.rare.flag[Held][word] != 0 {
		return
	}
	t.strips.remove(p.strips[word])
	if p.strips[word] = 0; p.unused() {
		t.list(p)
	}
}
