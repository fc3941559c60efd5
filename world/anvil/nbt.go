package anvil

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/Tnze/go-mc/nbt"
)

const (
	maxNesting = 512 // the game's own limit
	// maxElements bounds the values in all the lists of one document.
	maxElements = 1 << 20
)

var errCutShort = errors.New("its NBT data is cut short")

// checkNBT walks a document, so that what reads it next can trust its lengths and its nesting.
func checkNBT(data []byte) (root tag, c nbtChecker, err error) {
	if len(data) == 0 || data[0] != nbt.TagCompound {
		return tag{}, c, errors.New("it is not NBT data")
	}
	c.rest = data[1:]
	if err := c.value(nbt.TagString, 0); err != nil {
		return tag{}, c, err
	}
	root = tag{kind: nbt.TagCompound, data: c.rest}
	err = c.value(nbt.TagCompound, 0)
	return root, c, err
}

// decodeNBT is nbt.Unmarshal for data that may be damaged. That decoder allocates
// whatever a length claims and recurses without a limit, so the data is checked first.
func decodeNBT(data []byte, v any) error {
	_, c, err := checkNBT(data)
	if err != nil {
		return err
	}
	if c.longStrings == nil {
		return nbt.Unmarshal(data, v)
	}
	// The decoder takes a string's length as signed. Strings that long are the
	// text of books and commands, never names, so they are emptied.
	var short []byte
	rest := data
	for _, s := range c.longStrings {
		short = append(append(short, rest[:len(rest)-s.fromEnd]...), 0, 0)
		rest = data[len(data)-s.fromEnd+s.size:]
	}
	return nbt.Unmarshal(append(short, rest...), v)
}

// nbtChecker walks a document without keeping its values.
type nbtChecker struct {
	rest        []byte
	elements    int64
	longStrings []extent
}

// extent is a run of bytes that starts fromEnd bytes before the document's end.
type extent struct{ fromEnd, size int }

// The sizes of the tags that hold one number, and of the numbers in arrays.
var (
	numberSize = [...]int64{nbt.TagByte: 1, nbt.TagShort: 2, nbt.TagInt: 4, nbt.TagLong: 8, nbt.TagFloat: 4, nbt.TagDouble: 8, nbt.TagLongArray: 0}
	arraySize  = [...]int64{nbt.TagByteArray: 1, nbt.TagIntArray: 4, nbt.TagLongArray: 8}
)

func (c *nbtChecker) take(n int64) ([]byte, error) {
	if n > int64(len(c.rest)) {
		return nil, errCutShort
	}
	b := c.rest[:n]
	c.rest = c.rest[n:]
	return b, nil
}

func (c *nbtChecker) value(tag byte, depth int) error {
	switch {
	case depth > maxNesting:
		return fmt.Errorf("its NBT nesting is deeper than the limit of %d", maxNesting)
	case tag == nbt.TagEnd || tag > nbt.TagLongArray:
		return fmt.Errorf("its NBT data has the unknown tag %d", tag)
	case tag == nbt.TagCompound:
		return c.compound(depth)
	case tag == nbt.TagList:
		return c.list(depth)
	}
	size := numberSize[tag]
	if tag == nbt.TagString {
		b, err := c.take(2)
		if err != nil {
			return err
		}
		if size = int64(binary.BigEndian.Uint16(b)); size > math.MaxInt16 {
			c.longStrings = append(c.longStrings, extent{len(b) + len(c.rest), len(b) + int(size)})
		}
	} else if arraySize[tag] > 0 {
		b, err := c.take(4)
		if err != nil {
			return err
		}
		size = arraySize[tag] * int64(binary.BigEndian.Uint32(b))
	}
	_, err := c.take(size)
	return err
}

func (c *nbtChecker) compound(depth int) error {
	for {
		tag, err := c.take(1)
		if err != nil || tag[0] == nbt.TagEnd {
			return err
		}
		if err := c.value(nbt.TagString, depth); err != nil {
			return err
		}
		if err := c.value(tag[0], depth+1); err != nil {
			return err
		}
	}
}

func (c *nbtChecker) list(depth int) error {
	head, err := c.take(5)
	if err != nil {
		return err
	}
	tag, n := head[0], int64(binary.BigEndian.Uint32(head[1:]))
	if n > int64(len(c.rest)) {
		return errCutShort
	}
	if c.elements += n; c.elements > maxElements {
		return fmt.Errorf("its NBT lists hold more values than the limit of %d", maxElements)
	}
	for range n {
		if err := c.value(tag, depth+1); err != nil {
			return err
		}
	}
	return nil
}
