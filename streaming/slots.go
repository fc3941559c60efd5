package streaming

import (
	"fmt"

	"github.com/chunkstream/chunkstream/streaming/internal/slots"
)

// Slots is a policy for where resident chunks go. Slots are numbered from 0.
// Under every policy a chunk is evicted only for one of a more urgent [Class].
type Slots struct {
	kind    slotKind
	n       int64
	x, y, z int
}

type slotKind uint8

const (
	unboundedSlots slotKind = iota + 1
	lruSlots
	modularSlots
	bytesSlots
)

// Unbounded keeps every wanted or active chunk, and up to cache more: those
// that were wanted last. It reuses free slots before it takes a higher number.
func Unbounded(cache int) Slots { return Slots{kind: unboundedSlots, n: int64(cache)} }

// LRU has n slots. A chunk takes a free one, or else that of the least urgent
// chunk, the longest unwanted first. It suits many loaders and prediction.
func LRU(n int) Slots { return Slots{kind: lruSlots, n: int64(n)} }

// Bytes is [LRU], bounded by the sum of [Config.Size] over the resident chunks. A
// chunk's size is known only once it has loaded, so a load may turn out not to fit.
// If edits make the sum too large, the least urgent chunks are evicted.
func Bytes(n int64) Slots { return Slots{kind: bytesSlots, n: n} }

// Modular has x·y·z slots, and gives chunk c the slot
//
//	(c.X mod x) + x·((c.Y mod y) + y·(c.Z mod z))
//
// with a floored mod. It suits one viewer; make each side at least
// 2·Radius + 1, and 1 on an axis that is not divided.
func Modular(x, y, z int) Slots { return Slots{kind: modularSlots, x: x, y: y, z: z} }

// maxBytes leaves room for sums of sizes.
const maxBytes = 1 << 50

// policy checks the slots and returns their policy.
func (s Slots) policy(w slots.World, sized bool) (slots.Policy, error) {
	switch s.kind {
	case unboundedSlots:
		if s.n < 0 {
			return nil, fmt.Errorf("%w: Unbounded(%d) needs a cache of 0 or more", ErrInvalid, s.n)
		}
		return slots.Unbounded(w, int(s.n)), nil
	case lruSlots:
		if s.n < 1 {
			return nil, fmt.Errorf("%w: LRU(%d) needs at least one slot", ErrInvalid, s.n)
		}
		return slots.LRU(w, int(s.n)), nil
	case bytesSlots:
		if s.n < 1 {
			return nil, fmt.Errorf("%w: Bytes(%d) needs at least one byte", ErrInvalid, s.n)
		}
		if !sized {
			return nil, fmt.Errorf("%w: Bytes slots need a Config.Size", ErrInvalid)
		}
		return slots.Bytes(w, min(s.n, maxBytes)), nil
	}
	if s.x < 1 || s.y < 1 || s.z < 1 {
		return nil, fmt.Errorf("%w: Modular(%d, %d, %d) needs each side to be at least 1", ErrInvalid, s.x, s.y, s.z)
	}
	if float64(s.x)*float64(s.y)*float64(s.z) > MaxRegionChunks {
		return nil, fmt.Errorf("%w: Modular(%d, %d, %d) has more than %d slots", ErrLimit, s.x, s.y, s.z, MaxRegionChunks)
	}
	return slots.Modular(w, s.x, s.y, s.z), nil
}
