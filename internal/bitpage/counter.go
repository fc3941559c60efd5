package bitpage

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
	var carry Mask
	carry.And(m, &c.Any)
	c.Any.Or(m)
	for p := 0; !carry.Empty(); p++ {
		if p == len(c.planes) {
			c.planes = append(c.planes, Mask{})
		}
		b := &c.planes[p]
		b[0], carry[0] = b[0]^carry[0], b[0]&carry[0]
		b[1], carry[1] = b[1]^carry[1], b[1]&carry[1]
		b[2], carry[2] = b[2]^carry[2], b[2]&carry[2]
		b[3], carry[3] = b[3]^carry[3], b[3]&carry[3]
		b[4], carry[4] = b[4]^carry[4], b[4]&carry[4]
		b[5], carry[5] = b[5]^carry[5], b[5]&carry[5]
		b[6], carry[6] = b[6]^carry[6], b[6]&carry[6]
		b[7], carry[7] = b[7]^carry[7], b[7]&carry[7]
	}
}

// Sub lowers the count of each chunk in m, which must be above zero, by one.
func (c *Counter) Sub(m *Mask) {
	var borrow, last Mask
	for p := range c.planes {
		borrow.Or(&c.planes[p])
	}
	last.AndNot(m, &borrow)
	c.Any.AndNot(&c.Any, &last)
	borrow.And(&borrow, m)
	for p := 0; !borrow.Empty(); p++ {
		b := &c.planes[p]
		b[0], borrow[0] = b[0]^borrow[0], borrow[0]&^b[0]
		b[1], borrow[1] = b[1]^borrow[1], borrow[1]&^b[1]
		b[2], borrow[2] = b[2]^borrow[2], borrow[2]&^b[2]
		b[3], borrow[3] = b[3]^borrow[3], borrow[3]&^b[3]
		b[4], borrow[4] = b[4]^borrow[4], borrow[4]&^b[4]
		b[5], borrow[5] = b[5]^borrow[5], borrow[5]&^b[5]
		b[6], borrow[6] = b[6]^borrow[6], borrow[6]&^b[6]
		b[7], borrow[7] = b[7]^borrow[7], borrow[7]&^b[7]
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
