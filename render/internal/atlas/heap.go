package atlas

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"
)

// segmentWords is the size of the pieces in which a heap takes memory, so that it never moves what it holds.
const segmentWords = 1 << 18

// Heap is a copy of an array of words in graphics memory, and hands out its room. A larger array
// is filled from it, because Apple's driver cannot copy a buffer, and so is one whose context was lost.
type Heap struct {
	// Limit is the most words that the table can address.
	Limit int

	segments []*[segmentWords]uint32
	fixed    int // so many words at the start are never handed out
	end      int
	free     map[int32][]int32 // the starts of the spans of each size
	changed  []span
}

// span is a stretch of words within one segment. The zero span is none.
type span struct{ at, size int32 }

func newHeap(fixed, limit int) Heap {
	return Heap{Limit: limit, segments: []*[segmentWords]uint32{{}}, fixed: fixed, end: fixed, free: map[int32][]int32{}}
}

// Len returns the number of words that the array must hold.
func (h *Heap) Len() int { return h.end }

// From returns some of the words from an index below Len on.
func (h *Heap) From(at int) []uint32 {
	words := h.segments[at/segmentWords][at%segmentWords:]
	return words[:min(len(words), h.end-at)]
}

// Changed yields the words written since the last call, each run with its index.
func (h *Heap) Changed() iter.Seq2[int, []uint32] {
	return func(yield func(int, []uint32) bool) {
		slices.SortFunc(h.changed, func(a, b span) int { return cmp.Compare(a.at, b.at) })
		for left := h.changed; len(left) > 0; {
			// Each run is a call to the device, which costs more than a few words in between.
			const gap = 1024
			at, end := left[0].at, left[0].at
			for len(left) > 0 && left[0].at <= end+gap && left[0].at/segmentWords == at/segmentWords {
				end, left = max(end, left[0].at+left[0].size), left[1:]
			}
			if !yield(int(at), h.From(int(at))[:end-at]) {
				return
			}
		}
		h.changed = h.changed[:0]
	}
}

// write puts words in room that the caller has.
func (h *Heap) write(at int, words []uint32) {
	copy(h.segments[at/segmentWords][at%segmentWords:], words)
	h.changed = append(h.changed, span{int32(at), int32(len(words))})
}

// put finds room for at least 128 words, and writes them there. If all lengths
// are multiples of a power of two, so is the start; it is one of 16 in any case.
func (h *Heap) put(words []uint32) span {
	s := h.take(roundUp(int32(len(words))))
	h.write(int(s.at), words)
	return s
}

// roundUp leaves eight sizes from each power of two to the next, so that a span is likely to be used again.
func roundUp(size int32) int32 {
	step := int32(1) << (bits.Len32(uint32(size)) - 4)
	return (size + step - 1) &^ (step - 1)
}

func (h *Heap) take(size int32) span {
	for larger := size; larger < 2*size; larger = roundUp(larger + 1) {
		if starts := h.free[larger]; len(starts) > 0 {
			h.free[larger] = starts[:len(starts)-1]
			return span{starts[len(starts)-1], larger}
		}
	}
	if room := len(h.segments) * segmentWords; h.end+int(size) > room {
		h.segments, h.end = append(h.segments, new([segmentWords]uint32)), room
	}
	h.end += int(size)
	return span{int32(h.end) - size, size}
}

func (h *Heap) giveBack(s span) {
	if s.size > 0 {
		h.free[s.size] = append(h.free[s.size], s.at)
	}
}

// empty takes back all spans, and lets their memory go.
func (h *Heap) empty() {
	h.segments, h.end = slices.Delete(h.segments, 1, len(h.segments)), h.fixed
	h.changed = append(h.changed[:0], span{0, int32(h.fixed)})
	clear(h.free)
}
