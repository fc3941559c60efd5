package anvil

import (
	"encoding/binary"
	"fmt"
	"iter"
	"strings"

	"github.com/Tnze/go-mc/nbt"
)

// tag is a value in a document that [checkNBT] has passed, so its lengths can be
// trusted. Columns are read through it, in place: a decoder that fills structs
// takes several times as long, and its time is not bounded by the bytes.
//
// The zero tag stands for one that is absent.
type tag struct {
	kind byte
	name []byte
	data []byte // the payload
}

// is compares the name without regard to case, which has changed between versions.
func (t tag) is(name string) bool {
	return len(t.name) == len(name) && strings.EqualFold(string(t.name), name)
}

func (t tag) present() bool { return t.kind != nbt.TagEnd }

// cut splits the payload of a value off the start of data.
func cut(kind byte, data []byte) (payload, rest []byte) {
	c := nbtChecker{rest: data}
	_ = c.value(kind, 0) // the whole document has passed
	return data[:len(data)-len(c.rest)], c.rest
}

// fields yields the entries of a compound, and nothing for another tag.
func (t tag) fields() iter.Seq[tag] {
	return func(yield func(tag) bool) {
		for rest := t.data; t.kind == nbt.TagCompound && rest[0] != nbt.TagEnd; {
			nameEnd := 3 + int(binary.BigEndian.Uint16(rest[1:]))
			field := tag{kind: rest[0], name: rest[3:nameEnd]}
			if field.data, rest = cut(field.kind, rest[nameEnd:]); !yield(field) {
				return
			}
		}
	}
}

// pick finds entries of a compound by name.
func (t tag) pick(wanted ...wish) {
	for field := range t.fields() {
		for _, w := range wanted {
			if field.is(w.name) {
				*w.into = field
			}
		}
	}
}

// wish is a name to look for in a compound, and where to put what is found.
type wish struct {
	name string
	into *tag
}

// A list starts with the kind of its elements and their number.
const listHeaderSize = 5

// length returns the number of elements in a list, and 0 for another tag.
func (t tag) length() int {
	if t.kind != nbt.TagList {
		return 0
	}
	return int(binary.BigEndian.Uint32(t.data[1:]))
}

// holdsInts is true of an array or a list of ints.
func (t tag) holdsInts() bool {
	return t.kind == nbt.TagIntArray || t.length() > 0 && t.data[0] == nbt.TagInt
}

// elements yields the elements of a list, and nothing for another tag.
func (t tag) elements() iter.Seq[tag] {
	return func(yield func(tag) bool) {
		for n, at := t.length(), listHeaderSize; n > 0; n-- {
			element := tag{kind: t.data[0]}
			element.data, _ = cut(element.kind, t.data[at:])
			if at += len(element.data); !yield(element) {
				return
			}
		}
	}
}

// tagReader takes values out of tags, and keeps the first error. An absent tag gives a zero.
type tagReader struct{ err error }

func (r *tagReader) want(t tag, ok bool, what string) bool {
	if !ok && t.present() && r.err == nil {
		r.err = fmt.Errorf("its tag %s is not %s", t.name, what)
	}
	return ok
}

// number reads a whole number of any width that fits an int32.
func (r *tagReader) number(t tag) int32 {
	if !r.want(t, t.kind >= nbt.TagByte && t.kind <= nbt.TagLong, "a whole number") {
		return 0
	}
	n := int64(int8(t.data[0]))
	for _, b := range t.data[1:] {
		n = n<<8 | int64(b)
	}
	r.want(t, n == int64(int32(n)), "in range")
	return int32(n)
}

func (r *tagReader) text(t tag) []byte {
	if !r.want(t, t.kind == nbt.TagString, "text") {
		return nil
	}
	return t.data[2:]
}

// array returns the bytes of an array. Converters also write one as a list of its numbers.
func (r *tagReader) array(t tag, arrayKind, elementKind byte) []byte {
	switch {
	case t.kind == nbt.TagList && (t.data[0] == elementKind || t.length() == 0):
		return t.data[listHeaderSize:]
	case r.want(t, t.kind == arrayKind, "the right kind of array"):
		return t.data[4:]
	}
	return nil
}

// bytes returns a copy of an array of bytes, since the document's buffer is used again.
func (r *tagReader) bytes(t tag) []byte {
	return append([]byte(nil), r.array(t, nbt.TagByteArray, nbt.TagByte)...)
}

func (r *tagReader) longs(t tag) []uint64 {
	data := r.array(t, nbt.TagLongArray, nbt.TagLong)
	longs := make([]uint64, len(data)/8)
	for i := range longs {
		longs[i] = binary.BigEndian.Uint64(data[8*i:])
	}
	return longs
}
