package render

import (
	"errors"
	"fmt"

	"github.com/chunkstream/chunkstream/render/internal/atlas"
	"github.com/chunkstream/chunkstream/render/internal/gpu"
)

var errNoMemory = fmt.Errorf("%w: no graphics memory to grow the atlas; use a smaller radius", ErrTooLarge)

// array is words in graphics memory, and their number. The zero array is none.
type array struct {
	words gpu.Words
	size  int
}

// replace makes room for size words. The array loses what it held, unless that fails.
func (a *array) replace(d gpu.Device, size int) error {
	words, err := d.NewWords(size)
	if errors.Is(err, gpu.ErrNoMemory) {
		return errNoMemory
	}
	if err == nil {
		a.close()
		*a = array{words, size}
	}
	return err
}

// reserve makes sure of room for n words. An array that grows loses what it held.
func (a *array) reserve(d gpu.Device, n int) error {
	most := d.Limits().Words
	switch {
	case n <= a.size:
		return nil
	case n > most:
		return tooManyWords(n, most)
	}
	return a.replace(d, min(n+n/8, most))
}

func tooManyWords(n, most int) error {
	return fmt.Errorf("%w: the view needs a buffer of %d texels and the device allows %d; use a smaller radius", ErrTooLarge, n, most)
}

func (a *array) close() {
	if a.words != nil {
		a.words.Close()
	}
	*a = array{}
}

// fillWords is how much of a larger array is filled in one frame: 4 MiB.
const fillWords = 1 << 20

// buffer keeps an array equal to a heap. So that no frame stalls, it makes a larger
// array before this one is full, fills it over the next frames, and only then changes over.
type buffer struct {
	current, next array
	filled        int  // so many words at the start of next are up to date
	refused       bool // there was no memory for next, so it is not asked for again until it is needed
}

// follow uploads what has changed in a heap of at most the given size. It
// prepares to grow only if it may, and reports whether it has made an array.
func (b *buffer) follow(d gpu.Device, h *atlas.Heap, most int, mayPrepare bool) (made bool, err error) {
	used := h.Len()
	full := used > b.current.size
	crowded := used > b.current.size-b.current.size/8 && b.current.size < most
	if used > b.next.size && (full || (crowded && mayPrepare && !b.refused)) {
		const spare = 1 << 16
		err := b.next.replace(d, min(used+used/3+spare, most))
		if err != nil && full {
			return false, err
		}
		made, b.refused, b.filled = err == nil, err != nil, 0
	}
	for at, words := range h.Changed() {
		if !full {
			b.current.words.Put(at, words)
		}
		if at < b.filled {
			b.next.words.Put(at, words)
		}
	}
	switch {
	case full:
		b.fill(h, used)
	case b.next.size > 0 && !made:
		b.fill(h, min(b.filled+fillWords, used))
	}
	return made, nil
}

// fill brings next up to date as far as end, and changes over once it is whole.
func (b *buffer) fill(h *atlas.Heap, end int) {
	for b.filled < end {
		words := h.From(b.filled)
		words = words[:min(len(words), end-b.filled)]
		b.next.words.Put(b.filled, words)
		b.filled += len(words)
	}
	if b.filled >= h.Len() {
		b.current.close()
		*b = buffer{current: b.next}
	}
}

func (b *buffer) close() {
	b.current.close()
	b.next.close()
}
