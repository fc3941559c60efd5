package vox

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// fields takes the values out of one chunk's content. After the first fault it
// keeps that error and yields zeros.
type fields struct {
	rest []byte
	err  error
}

func (f *fields) fail(err error) {
	if f.err == nil {
		f.err = err
	}
	f.rest = nil
}

func (f *fields) int32() int32 {
	if len(f.rest) < 4 {
		f.fail(errors.New("it ends too soon"))
		return 0
	}
	v := int32(binary.LittleEndian.Uint32(f.rest))
	f.rest = f.rest[4:]
	return v
}

// count reads how many things follow, each of at least the given size.
func (f *fields) count(things string, size int) int {
	n := uint32(f.int32())
	if uint64(n) > uint64(len(f.rest)/size) {
		f.fail(fmt.Errorf("its count of %d %s is larger than the %d bytes that follow can hold", n, things, len(f.rest)))
		return 0
	}
	return int(n)
}

func (f *fields) bytes(things string, size int) []byte {
	n := f.count(things, size) * size
	b := f.rest[:n]
	f.rest = f.rest[n:]
	return b
}

// attributes are the entries of a dictionary that affect the scene.
type attributes struct {
	hidden                       bool
	rotation, translation, frame string
}

func (f *fields) attributes() (a attributes) {
	for range f.count("attributes", 8) {
		key, value := f.bytes("characters", 1), f.bytes("characters", 1)
		switch string(key) {
		case "_hidden":
			a.hidden = string(value) == "1"
		case "_r":
			a.rotation = string(value)
		case "_t":
			a.translation = string(value)
		case "_f":
			a.frame = string(value)
		}
	}
	return a
}
