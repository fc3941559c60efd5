//go:build unix || windows

package store

import (
	"encoding/binary"
	"hash/fnv"
	"io"
	"math/bits"
)

// This file reads bbolt's pages with every bound checked. bbolt trusts them, and
// some damage ends the process in ways that recover cannot catch: a loop in the
// tree overflows the stack, and a wild count exhausts memory.

const (
	boltMagic   = 0xED0CDAED
	boltVersion = 2
	noFreelist  = ^uint64(0)

	newPageSize = 4096 // on every system, so that small saves stay small
	minPageSize = 1 << 10
	maxPageSize = 1 << 16

	pageHeaderSize   = 16
	elementSize      = 16
	bucketHeaderSize = 16
	metaSize         = 64

	branchPage   = 0x01
	leafPage     = 0x02
	freelistPage = 0x10

	// bbolt splits a leaf of more than four records, however large they are.
	maxPageRun = 6 * MaxRecordSize
)

var native = binary.NativeEndian

// meta is the root of one committed state. A file has two, written in turn.
type meta struct {
	pageSize                    int64
	root, freelist, pages, txid uint64
}

// readMeta returns the meta page at an offset if it is sound, and whether it bears bbolt's mark.
func readMeta(r io.ReaderAt, offset int64) (m *meta, marked bool) {
	var b [metaSize]byte
	n, _ := r.ReadAt(b[:], offset+pageHeaderSize)
	marked = native.Uint32(b[:]) == boltMagic
	sum := fnv.New64a()
	sum.Write(b[:56])
	size := native.Uint32(b[8:])
	if n < len(b) || !marked || native.Uint32(b[4:]) != boltVersion || sum.Sum64() != native.Uint64(b[56:]) ||
		size < minPageSize || size > maxPageSize || bits.OnesCount32(size) != 1 {
		return nil, marked
	}
	return &meta{int64(size), native.Uint64(b[16:]), native.Uint64(b[32:]), native.Uint64(b[40:]), native.Uint64(b[48:])}, true
}

// latestMeta picks the meta page that bbolt will: the later of the sound ones.
func latestMeta(r io.ReaderAt) (*meta, error) {
	first, marked := readMeta(r, 0)
	if first != nil {
		if second, _ := readMeta(r, first.pageSize); second != nil && second.txid > first.txid {
			return second, nil
		}
		return first, nil
	}
	for size := int64(minPageSize); size <= maxPageSize; size *= 2 {
		second, mark := readMeta(r, size)
		if second != nil && second.pageSize == size {
			return second, nil
		}
		marked = marked || mark
	}
	if marked {
		return nil, damaged("its first two pages are unreadable")
	}
	return nil, notSaveFile("it does not start like one")
}

// page is a page and the overflow pages that follow it. It is never shorter than its header.
type page []byte

func (p page) flags() uint16 { return native.Uint16(p[8:]) }

func (p page) count() int { return int(native.Uint16(p[10:])) }

// pageFile is a file seen as a number of whole pages.
type pageFile struct {
	r        io.ReaderAt
	pageSize int64
	pages    uint64
}

// start reads the first part of page id, and returns how many pages its header says that it spans.
func (f pageFile) start(id uint64) (p page, span uint64, err error) {
	if id < 2 || id >= f.pages {
		return nil, 0, damaged("it refers to page %d of %d", id, f.pages)
	}
	p = make(page, f.pageSize)
	if _, err := f.r.ReadAt(p, int64(id)*f.pageSize); err != nil {
		return nil, 0, err
	}
	if native.Uint64(p) != id {
		return nil, 0, damaged("page %d is overwritten", id)
	}
	return p, uint64(native.Uint32(p[12:])) + 1, nil
}

// fits reports whether a page could span so many.
func (f pageFile) fits(id, span uint64) bool {
	return span <= f.pages-id && span <= uint64(maxPageRun/f.pageSize)
}

// extend returns the whole of a page whose start was read. The span must fit.
func (f pageFile) extend(p page, id, span uint64) (page, error) {
	if span == 1 {
		return p, nil
	}
	p = make(page, int64(span)*f.pageSize)
	_, err := f.r.ReadAt(p, int64(id)*f.pageSize)
	return p, err
}

// element is one entry of a branch or a leaf.
type element struct {
	key    []byte
	child  uint64 // of a branch
	value  []byte // of a leaf
	bucket bool   // the value is a bucket's header
}

// element returns entry i, or false if it does not lie within the page.
func (p page) element(i int) (e element, ok bool) {
	at := pageHeaderSize + i*elementSize
	if at+elementSize > len(p) {
		return e, false
	}
	field := func(n int) uint64 { return uint64(native.Uint32(p[at+4*n:])) }
	var pos, keySize, valueSize uint64
	if p.flags() == branchPage {
		pos, keySize, e.child = field(0), field(1), native.Uint64(p[at+8:])
	} else {
		e.bucket, pos, keySize, valueSize = field(0)&1 != 0, field(1), field(2), field(3)
	}
	key := uint64(at) + pos
	value := key + keySize
	if keySize == 0 || value+valueSize > uint64(len(p)) || (e.bucket && valueSize < bucketHeaderSize) {
		return e, false
	}
	e.key, e.value = p[key:value], p[value:value+valueSize]
	return e, true
}

// root returns the first page of a bucket, or 0 if the bucket is inline.
func (e element) root() uint64 { return native.Uint64(e.value) }

// inline returns the leaf that a small bucket keeps inside its own value.
func (e element) inline() (page, bool) {
	p := page(e.value[bucketHeaderSize:])
	return p, len(p) >= pageHeaderSize && native.Uint64(p) == 0 && p.flags() == leafPage
}
