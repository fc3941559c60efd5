// Package boltpage reads the pages of a bbolt file with every bound checked.
// bbolt trusts them, and some damage ends the process in ways that recover
// cannot catch: a loop in the tree overflows the stack, and a wild count
// exhausts memory.
package boltpage

import (
	"encoding/binary"
	"fmt"
	"io"
)

const (
	// DefaultSize is the page size of new files on every system, so that small saves stay small.
	DefaultSize = 4096
	// HeaderSize is the bytes of a page that come before its elements.
	HeaderSize = 16
	// Branch is the flags of a page whose elements lead to other pages.
	Branch = 0x01
	// MaxValueSize is about the largest value that a sound file holds.
	MaxValueSize = 64 << 20

	elementSize      = 16
	bucketHeaderSize = 16

	leaf     = 0x02
	freelist = 0x10

	// bbolt splits a leaf of more than four records, however large they are.
	maxPageRun = 6 * MaxValueSize
)

// Damage is an error that says what is wrong with a bbolt file.
type Damage string

func (d Damage) Error() string { return string(d) }

func damaged(format string, args ...any) error { return Damage(fmt.Sprintf(format, args...)) }

var native = binary.NativeEndian

// Page is a page and the overflow pages that follow it. It is never shorter than its header.
type Page []byte

// Flags says which kind of page it is.
func (p Page) Flags() uint16 { return native.Uint16(p[8:]) }

// Count returns the number of elements that the page claims to have.
func (p Page) Count() int { return int(native.Uint16(p[10:])) }

// pageFile is a file seen as a number of whole pages.
type pageFile struct {
	r        io.ReaderAt
	pageSize int64
	pages    uint64
}

// start reads the first part of page id, and returns how many pages its header says that it spans.
func (f pageFile) start(id uint64) (p Page, span uint64, err error) {
	if id < 2 || id >= f.pages {
		return nil, 0, damaged("it refers to page %d of %d", id, f.pages)
	}
	p = make(Page, f.pageSize)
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
func (f pageFile) extend(p Page, id, span uint64) (Page, error) {
	if span == 1 {
		return p, nil
	}
	p = make(Page, int64(span)*f.pageSize)
	_, err := f.r.ReadAt(p, int64(id)*f.pageSize)
	return p, err
}

// Element is one entry of a branch or a leaf.
type Element struct {
	Key    []byte
	Child  uint64 // of a branch
	Value  []byte // of a leaf
	bucket bool   // the value is a bucket's header
}

// Element returns entry i, or false if it does not lie within the page.
func (p Page) Element(i int) (e Element, ok bool) {
	at := HeaderSize + i*elementSize
	if at+elementSize > len(p) {
		return e, false
	}
	field := func(n int) uint64 { return uint64(native.Uint32(p[at+4*n:])) }
	var pos, keySize, valueSize uint64
	if p.Flags() == Branch {
		pos, keySize, e.Child = field(0), field(1), native.Uint64(p[at+8:])
	} else {
		e.bucket, pos, keySize, valueSize = field(0)&1 != 0, field(1), field(2), field(3)
	}
	key := uint64(at) + pos
	value := key + keySize
	if keySize == 0 || value+valueSize > uint64(len(p)) || (e.bucket && valueSize < bucketHeaderSize) {
		return e, false
	}
	e.Key, e.Value = p[key:value], p[value:value+valueSize]
	return e, true
}

// root returns the first page of a bucket, or 0 if the bucket is inline.
func (e Element) root() uint64 { return native.Uint64(e.Value) }

// inline returns the leaf that a small bucket keeps inside its own value.
func (e Element) inline() (Page, bool) {
	p := Page(e.Value[bucketHeaderSize:])
	return p, len(p) >= HeaderSize && native.Uint64(p) == 0 && p.Flags() == leaf
}
