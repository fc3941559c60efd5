package slots

import (
	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// bytes learns a chunk's size only once it is loaded. So loads start while there may
// be room, and after one has not fitted, its class waits until something changes.
type bytes struct {
	numbers
	victims victims
	most    int64
	sizes   []int64 // by slot
	used    [resident.Classes]int64

	// miss is the last load that did not fit.
	miss struct {
		class soa.Class // rank.Wanted if there is none
		size  int64
		moves int // the demand's count at the time
	}
}

// Bytes is [LRU], bounded by the sum of the chunks' sizes.
func Bytes(w World, most int64) Policy {
	b := &bytes{victims: newVictims(w), most: most}
	b.miss.class = rank.Wanted
	w.Chunks.Reclassed = func(c resident.Chunk, from soa.Class) {
		if c.State() == resident.Resident {
			size := b.sizes[c.Slot()]
			b.used[from] -= size
			b.used[c.Class()] += size
		}
	}
	return b
}

// room returns what is not taken by chunks of a class or a more urgent one.
func (b *bytes) room(class soa.Class) int64 {
	room := b.most
	for _, used := range b.used[:class+1] {
		room -= used
	}
	return room
}

func (b *bytes) Limit() soa.Class {
	chunks := b.victims.Chunks
	mean := (b.most - b.room(soa.ClassCached)) / int64(max(chunks.Total(resident.Resident), 1))
	for class := range rank.Wanted {
		room, loading := b.room(class), int64(chunks.UpTo(resident.Loading, class))
		missed := class == b.miss.class && room < b.miss.size && b.miss.moves == b.victims.Demand.Moves()
		// The loads under way are taken to be of the mean size.
		if missed || room <= 0 || loading > 0 && room/(loading+1) < mean {
			return class
		}
	}
	return rank.Wanted
}

func (*bytes) Sure(soa.Class) int { return 0 }

func (b *bytes) Room(c resident.Chunk, size int64) (victim resident.Chunk, a Answer) {
	switch class := c.Class(); {
	case size > b.most:
		return victim, Never
	case size <= b.room(soa.ClassCached):
		return victim, Fits
	case size <= b.room(class):
		return b.victims.from(class + 1), Evict
	case class < rank.Wanted:
		b.miss.class, b.miss.size, b.miss.moves = class, size, b.victims.Demand.Moves()
	}
	return victim, Full
}

func (b *bytes) Take(c resident.Chunk, size int64) int32 {
	slot := b.numbers.Take(c, size)
	if int(slot) == len(b.sizes) {
		b.sizes = append(b.sizes, 0)
	}
	b.Resize(c, slot, size)
	return slot
}

func (b *bytes) Resize(c resident.Chunk, slot int32, size int64) {
	size = min(size, b.most+1) // so that no sum overflows
	b.used[c.Class()] += size - b.sizes[slot]
	b.sizes[slot] = size
}

func (*bytes) Vacant() int { return 0 }

func (b *bytes) Free(p *resident.Page, m *space.Mask, slots []int32) {
	i := 0
	for bit := range m.All() {
		b.Resize(p.Chunk(bit), slots[i], 0)
		i++
	}
	b.numbers.Free(p, m, slots)
}

// Surplus takes the least urgent chunks, of any class, after edits have made chunks larger.
func (b *bytes) Surplus(int) (*resident.Page, space.Mask) {
	if b.room(soa.ClassCached) >= 0 {
		return nil, space.Mask{}
	}
	return b.victims.from(soa.ClassNear).Alone()
}
