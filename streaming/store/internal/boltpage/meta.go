package boltpage

import (
	"errors"
	"hash/fnv"
	"io"
	"math/bits"
)

const (
	boltMagic   = 0xED0CDAED
	boltVersion = 2
	noFreelist  = ^uint64(0)
	metaSize    = 64

	minPageSize = 1 << 10
	maxPageSize = 1 << 16
)

// ErrForeign means that a file does not bear bbolt's mark.
var ErrForeign = errors.New("not a bbolt file")

// Meta is the root of one committed state. A file has two, written in turn.
type Meta struct {
	PageSize                    int64
	Root, Freelist, Pages, Txid uint64
}

// readMeta returns the meta page at an offset if it is sound, and whether it bears bbolt's mark.
func readMeta(r io.ReaderAt, offset int64) (m *Meta, marked bool) {
	var b [metaSize]byte
	n, _ := r.ReadAt(b[:], offset+HeaderSize)
	marked = native.Uint32(b[:]) == boltMagic
	sum := fnv.New64a()
	sum.Write(b[:56])
	size := native.Uint32(b[8:])
	if n < len(b) || !marked || native.Uint32(b[4:]) != boltVersion || sum.Sum64() != native.Uint64(b[56:]) ||
		size < minPageSize || size > maxPageSize || bits.OnesCount32(size) != 1 {
		return nil, marked
	}
	return &Meta{int64(size), native.Uint64(b[16:]), native.Uint64(b[32:]), native.Uint64(b[40:]), native.Uint64(b[48:])}, true
}

// LatestMeta picks the meta page that bbolt will: the later of the sound ones.
func LatestMeta(r io.ReaderAt) (*Meta, error) {
	first, marked := readMeta(r, 0)
	if first != nil {
		if second, _ := readMeta(r, first.PageSize); second != nil && second.Txid > first.Txid {
			return second, nil
		}
		return first, nil
	}
	for size := int64(minPageSize); size <= maxPageSize; size *= 2 {
		second, mark := readMeta(r, size)
		if second != nil && second.PageSize == size {
			return second, nil
		}
		marked = marked || mark
	}
	if marked {
		return nil, damaged("its first two pages are unreadable")
	}
	return nil, ErrForeign
}

// BothMetasSound reports whether m is surely the last commit. If a meta page is
// unreadable, there is no telling whether it was the later.
func BothMetasSound(r io.ReaderAt, m *Meta) bool {
	first, _ := readMeta(r, 0)
	second, _ := readMeta(r, m.PageSize)
	return first != nil && second != nil
}
