// Package delta describes one string of bytes by its difference from another.
//
// A difference is a list of steps, each of which adds to the result. A step starts with
// a varint: twice its length, plus 1 if it copies. A copy goes on with a varint, the
// offset in the old bytes. Any other step goes on with its bytes.
package delta

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
)

// leastCopy is the length of the shortest copy that is looked for.
const leastCopy = 8

// Make returns the steps that turn old into now. Its time is linear in their lengths.
func Make(old, now []byte) []byte {
	start := commonStart(old, now)
	end := commonEnd(old[start:], now[start:])
	steps := appendCopy(nil, 0, start)
	steps = appendMiddle(steps, old[:len(old)-end], start, now[start:len(now)-end])
	return appendCopy(steps, len(old)-end, end)
}

// appendMiddle appends the steps that make now, copying what it can from old[from:].
// Without it, two edits at opposite ends of a chunk would cost all that lies between.
func appendMiddle(steps, old []byte, from int, now []byte) []byte {
	if len(old)-from < leastCopy || len(now) < leastCopy {
		return appendBytes(steps, now)
	}
	places := newIndex(old, from)
	done, shift := 0, from // shift is the offset in old, less that in now, of the last copy
	for at := 0; at+leastCopy <= len(now); {
		// An edit in place leaves what follows where it was, so look there first.
		offset := min(at+shift, len(old))
		length := commonStart(old[offset:], now[at:])
		if length < leastCopy {
			offset = int(*places.slot(now[at:]))
			length = commonStart(old[offset:], now[at:])
		}
		if length < leastCopy {
			at++
			continue
		}
		back := commonEnd(old[:offset], now[done:at])
		steps = appendBytes(steps, now[done:at-back])
		steps = appendCopy(steps, offset-back, length+back)
		shift = offset - at
		at += length
		done = at
	}
	return appendBytes(steps, now[done:])
}

// index gives a place in the old bytes where leastCopy bytes may be found. Its length is a power of two.
type index []int32

func newIndex(old []byte, from int) index {
	const mostBits = 18
	x := make(index, 1<<min(bits.Len(uint(len(old)-from)), mostBits))
	// The first place wins, since a copy from there can be the longest.
	for at := len(old) - leastCopy; at >= from; at-- {
		*x.slot(old[at:]) = int32(at)
	}
	return x
}

func (x index) slot(data []byte) *int32 {
	const goldenRatio = 0x9e3779b97f4a7c15
	return &x[binary.LittleEndian.Uint64(data)*goldenRatio>>(64-bits.TrailingZeros(uint(len(x))))]
}

func commonStart(a, b []byte) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

func commonEnd(a, b []byte) (n int) {
	for n < len(a) && n < len(b) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}

func appendCopy(steps []byte, offset, length int) []byte {
	if length == 0 {
		return steps
	}
	return binary.AppendUvarint(binary.AppendUvarint(steps, uint64(2*length+1)), uint64(offset))
}

func appendBytes(steps, data []byte) []byte {
	if len(data) == 0 {
		return steps
	}
	return append(binary.AppendUvarint(steps, uint64(2*len(data))), data...)
}

// Apply returns what the steps make of old. It refuses a result above limit bytes before it allocates.
func Apply(old, steps []byte, limit int) ([]byte, error) {
	size := 0
	for rest := steps; len(rest) > 0; {
		var part []byte
		var err error
		if part, rest, err = cutStep(old, rest); err != nil {
			return nil, err
		}
		size += len(part)
		if size > limit {
			return nil, fmt.Errorf("the result is above the limit of %d bytes", limit)
		}
	}
	now := make([]byte, 0, size)
	for len(steps) > 0 {
		var part []byte
		part, steps, _ = cutStep(old, steps) // checked above
		now = append(now, part...)
	}
	return now, nil
}

// cutStep returns the bytes that the first step adds, and the other steps.
func cutStep(old, steps []byte) (part, rest []byte, err error) {
	head, n := binary.Uvarint(steps)
	if n <= 0 {
		return nil, nil, errors.New("a step has no length")
	}
	length, rest := head/2, steps[n:]
	if head%2 == 0 {
		if length > uint64(len(rest)) {
			return nil, nil, errors.New("a step is cut short")
		}
		return rest[:length], rest[length:], nil
	}
	offset, n := binary.Uvarint(rest)
	if n <= 0 || offset > uint64(len(old)) || length > uint64(len(old))-offset {
		return nil, nil, errors.New("a step copies from outside the old bytes")
	}
	return old[offset:][:length], rest[n:], nil
}
