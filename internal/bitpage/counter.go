// Package bitpage counts over pages of 512 chunks, one bit plane at a time, so
// that one machine word updates 64 chunks at once.
package bitpage

import "github.com/chunkstream/chunkstream/internal/soa"

// Size is the number of chunks in a page.
const Size = soa.PageSize

// Mask is a set of a page's chunks.
type Mask = soa.PageMask

// Counter holds a count for each chunk of a page. The zero value is all zeros.
type Counter struct {
	// Any is the chunks whose count is above zero.
	Any Mask
	// planes[p] holds bit p of each such count less one, so that a page in
	// which nothing overlaps needs no plane.
	planes []Mask
}

// Add raises the count of each chunk in m by one.
func (c *Counter) Add(m *Mask) {
	// The carry is eight variables and not a Mask, so that it stays in registers.
	a := &c.Any
	c0, c1, c2, c3, c4, c5, c6, c7 := m[0]&a[0], m[1]&a[1], m[2]&a[2], m[3]&a[3], m[4]&a[4], m[5]&a[5], m[6]&a[6], m[7]&a[7]
	a.Or(m)
	for p := 0; c0|c1|c2|c3|c4|c5|c6|c7 != 0; p++ {
		if p == len(c.planes) {
			c.planes = append(c.planes, Mask{c0, c1, c2, c3, c4, c5, c6, c7})
			return
		}
		b := &c.planes[p]
		b[0], c0 = b[0]^c0, b[0]&c0
		b[1], c1 = b[1]^c1, b[1]&c1
		b[2], c2 = b[2]^c2, b[2]&c2
		b[3], c3 = b[3]^c3, b[3]&c3
		b[4], c4 = b[4]^c4, b[4]&c4
		b[5], c5 = b[5]^c5, b[5]&c5
		b[6], c6 = b[6]^c6, b[6]&c6
		b[7], c7 = b[7]^c7, b[7]&c7
	}
}

// Sub lowers the count of each chunk in m, which must be above zero, by one.
func (c *Counter) Sub(m *Mask) {
	// First find the chunks at one. In a crowd the top planes rule them all out.
	c0, c1, c2, c3, c4, c5, c6, c7 := m[0], m[1], m[2], m[3], m[4], m[5], m[6], m[7]
	for p := len(c.planes) - 1; p >= 0 && c0|c1|c2|c3|c4|c5|c6|c7 != 0; p-- {
		b := &c.planes[p]
		c0, c1, c2, c3, c4, c5, c6, c7 = c0&^b[0], c1&^b[1], c2&^b[2], c3&^b[3], c4&^b[4], c5&^b[5], c6&^b[6], c7&^b[7]
	}
	a := &c.Any
	a[0], c0 = a[0]&^c0, m[0]&^c0
	a[1], c1 = a[1]&^c1, m[1]&^c1
	a[2], c2 = a[2]&^c2, m[2]&^c2
	a[3], c3 = a[3]&^c3, m[3]&^c3
	a[4], c4 = a[4]&^c4, m[4]&^c4
	a[5], c5 = a[5]&^c5, m[5]&^c5
	a[6], c6 = a[6]&^c6, m[6]&^c6
	a[7], c7 = a[7]&^c7, m[7]&^c7
	for p := 0; c0|c1|c2|c3|c4|c5|c6|c7 != 0; p++ {
		b := &c.planes[p]
		b[0], c0 = b[0]^c0, c0&^b[0]
		b[1], c1 = b[1]^c1, c1&^b[1]
		b[2], c2 = b[2]^c2, c2&^b[2]
		b[3], c3 = b[3]^c3, c3&^b[3]
		b[4], c4 = b[4]^c4, c4&^b[4]
		b[5], c5 = b[5]^c5, c5&^b[5]
		b[6], c6 = b[6]^c6, c6&^b[6]
		b[7], c7 = b[7]^c7, c7&^b[7]
	}
	if n := len(c.planes); n > 0 && c.planes[n-1].Empty() {
		c.planes = c.planes[:n-1]
	}
}

// At returns the count of chunk i.
func (c *Counter) At(i int) int {
	if !c.Any.Has(i) {
		return 0
	}
	n := 1
	for p := range c.planes {
		if c.planes[p].Has(i) {
			n += 1 << p
		}
	}
	return n
}
