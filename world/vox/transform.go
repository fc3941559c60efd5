package vox

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// transform turns or mirrors the axes and then moves: coordinate i of the
// result is sign[i]*p[axis[i]] + shift[i].
type transform struct {
	shift point
	axis  [3]uint8
	sign  [3]int8
}

var (
	identity = transform{axis: [3]uint8{0, 1, 2}, sign: [3]int8{1, 1, 1}}
	yUp      = transform{axis: [3]uint8{0, 2, 1}, sign: [3]int8{1, 1, -1}}
)

func parseTransform(a attributes) (transform, error) {
	t := identity
	if text := strings.TrimSpace(a.rotation); text != "" {
		// Two bits each give the column of rows 0 and 1, and three more the rows' signs.
		r, err := strconv.ParseUint(text, 10, 8)
		first, second := uint8(r&3), uint8(r>>2&3)
		if err != nil || first > 2 || second > 2 || first == second {
			return t, fmt.Errorf("%.20q is not a rotation", text)
		}
		t.axis = [3]uint8{first, second, 3 - first - second}
		for i := range t.sign {
			t.sign[i] = 1 - 2*int8(r>>(4+i)&1)
		}
	}
	parts := strings.Fields(a.translation)
	for i, part := range parts {
		// Some exporters write "4.0".
		v, err := strconv.ParseFloat(part, 64)
		if err != nil || len(parts) != 3 || !(v >= math.MinInt32 && v <= math.MaxInt32) {
			return t, fmt.Errorf("%.40q is not a translation of three int32 numbers", a.translation)
		}
		t.shift[i] = int64(v)
	}
	return t, nil
}

func (t transform) apply(p point) (q point) {
	for i := range q {
		q[i] = int64(t.sign[i])*p[t.axis[i]] + t.shift[i]
	}
	return q
}

// after returns the transform that applies inner and then t.
func (t transform) after(inner transform) (r transform) {
	for i, a := range t.axis {
		r.axis[i], r.sign[i] = inner.axis[a], t.sign[i]*inner.sign[a]
	}
	r.shift = t.apply(inner.shift)
	return r
}

func (t transform) inverse() (r transform) {
	for i, a := range t.axis {
		r.axis[a], r.sign[a], r.shift[a] = uint8(i), t.sign[i], -int64(t.sign[i])*t.shift[i]
	}
	return r
}

// forCells turns a transform of points into one of cells. A cell is named by its
// lowest corner, and on a reversed axis that is the image of its highest.
func (t transform) forCells() transform {
	for i, s := range t.sign {
		if s < 0 {
			t.shift[i]--
		}
	}
	return t
}

func (t transform) applyBox(b box) box {
	p, q := t.apply(b.lo), t.apply(b.hi)
	return box{p, p}.union(box{q, q})
}
