package slots

import (
	"math/bits"

	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// mostListed is the most free slots that are kept in a list, which is quick. The rest
// are bits, so that little memory stays behind when a crowd has gone.
const mostListed = 1 << 16

// numbers hands out slots from 0, and reuses free ones before it takes a higher one.
// It has the methods that are the same for every policy in which any slot suits any chunk.
type numbers struct {
	next     int32
	listed   []int32
	unlisted []uint64 // its last word is not 0
}

func (*numbers) Admit(resident.Chunk) bool                { return true }
func (*numbers) Claim(resident.Chunk) (no resident.Chunk) { return no }
func (*numbers) MayEvict(resident.Chunk) bool             { return true }
func (*numbers) Abandon(resident.Chunk)                   {}
func (*numbers) Resize(resident.Chunk, int32, int64)      {}

func (n *numbers) Take(resident.Chunk, int64) int32 {
	last := len(n.listed) - 1
	if last < 0 {
		return n.takeUnlisted()
	}
	slot := n.listed[last]
	n.listed = n.listed[:last]
	return slot
}

func (n *numbers) takeUnlisted() int32 {
	last := len(n.unlisted) - 1
	if last < 0 {
		n.next++
		return n.next - 1
	}
	slot := last<<6 | bits.TrailingZeros64(n.unlisted[last])
	n.unlisted[last] &= n.unlisted[last] - 1
	for ; last >= 0 && n.unlisted[last] == 0; last-- {
		n.unlisted = n.unlisted[:last]
	}
	return int32(slot)
}

func (n *numbers) TakeVacant(slots []int32, count int) []int32 {
	keep := max(len(n.listed)-count, 0)
	slots, count, n.listed = append(slots, n.listed[keep:]...), count-len(n.listed[keep:]), n.listed[:keep]
	for range count {
		slots = append(slots, n.takeUnlisted())
	}
	return slots
}

func (n *numbers) Free(_ *resident.Page, _ *space.Mask, slots []int32) {
	if len(n.listed) < mostListed {
		n.listed = append(n.listed, slots...)
		return
	}
	for _, slot := range slots {
		if short := int(slot>>6) + 1 - len(n.unlisted); short > 0 {
			n.unlisted = append(n.unlisted, make([]uint64, short)...)
		}
		n.unlisted[slot>>6] |= 1 << (slot & 63)
	}
}
