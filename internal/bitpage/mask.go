// Package bitpage holds sets and counters over pages of 512 chunks, one bit a
// chunk, so that one machine word updates 64 chunks at once.
package bitpage

import (
	"iter"
	"math/bits"
)

// Size is the number of chunks in a page.
const Size = 512

// Mask is a set of a page's chunks. Its operations are written out word by
// word because the compiler does not unroll loops.
type Mask [Size / 64]uint64

// Has reports whether chunk i is in the set.
func (m *Mask) Has(i int) bool { return m[i>>6&7]>>(i&63)&1 != 0 }

// Set adds chunk i.
func (m *Mask) Set(i int) { m[i>>6&7] |= 1 << (i & 63) }

// Clear removes chunk i.
func (m *Mask) Clear(i int) { m[i>>6&7] &^= 1 << (i & 63) }

// Empty reports whether the set holds no chunk.
func (m *Mask) Empty() bool { return m[0]|m[1]|m[2]|m[3]|m[4]|m[5]|m[6]|m[7] == 0 }

// Count returns the number of chunks in the set.
func (m *Mask) Count() int {
	return bits.OnesCount64(m[0]) + bits.OnesCount64(m[1]) + bits.OnesCount64(m[2]) + bits.OnesCount64(m[3]) +
		bits.OnesCount64(m[4]) + bits.OnesCount64(m[5]) + bits.OnesCount64(m[6]) + bits.OnesCount64(m[7])
}

// Or adds the chunks of a.
func (m *Mask) Or(a *Mask) {
	m[0] |= a[0]
	m[1] |= a[1]
	m[2] |= a[2]
	m[3] |= a[3]
	m[4] |= a[4]
	m[5] |= a[5]
	m[6] |= a[6]
	m[7] |= a[7]
}

// And makes m the chunks in both a and b.
func (m *Mask) And(a, b *Mask) {
	m[0] = a[0] & b[0]
	m[1] = a[1] & b[1]
	m[2] = a[2] & b[2]
	m[3] = a[3] & b[3]
	m[4] = a[4] & b[4]
	m[5] = a[5] & b[5]
	m[6] = a[6] & b[6]
	m[7] = a[7] & b[7]
}

// AndNot makes m the chunks in a and not in b.
func (m *Mask) AndNot(a, b *Mask) {
	m[0] = a[0] &^ b[0]
	m[1] = a[1] &^ b[1]
	m[2] = a[2] &^ b[2]
	m[3] = a[3] &^ b[3]
	m[4] = a[4] &^ b[4]
	m[5] = a[5] &^ b[5]
	m[6] = a[6] &^ b[6]
	m[7] = a[7] &^ b[7]
}

// Cut makes m the chunks in a and b, and not in c.
func (m *Mask) Cut(a, b, c *Mask) {
	m[0] = a[0] & b[0] &^ c[0]
	m[1] = a[1] & b[1] &^ c[1]
	m[2] = a[2] & b[2] &^ c[2]
	m[3] = a[3] & b[3] &^ c[3]
	m[4] = a[4] & b[4] &^ c[4]
	m[5] = a[5] & b[5] &^ c[5]
	m[6] = a[6] & b[6] &^ c[6]
	m[7] = a[7] & b[7] &^ c[7]
}

// All yields the chunks of the set in rising order.
func (m *Mask) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, w := range m {
			for ; w != 0; w &= w - 1 {
				if !yield(i<<6 | bits.TrailingZeros64(w)) {
					return
				}
			}
		}
	}
}

// First returns the lowest chunk of the set, which must not be empty.
func (m *Mask) First() int {
	i := 0
	for m[i] == 0 {
		i++
	}
	return i<<6 | bits.TrailingZeros64(m[i])
}

// Meets reports whether the two sets share a chunk.
func (m *Mask) Meets(a *Mask) bool {
	return m[0]&a[0]|m[1]&a[1]|m[2]&a[2]|m[3]&a[3]|m[4]&a[4]|m[5]&a[5]|m[6]&a[6]|m[7]&a[7] != 0
}

// KeepFirst removes all but the n lowest chunks.
func (m *Mask) KeepFirst(n int) {
	for i, word := range m {
		if count := bits.OnesCount64(word); count <= n {
			n -= count
			continue
		}
		for ; n > 0; n-- {
			word &= word - 1
		}
		m[i] &^= word
	}
}
