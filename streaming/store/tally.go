//go:build unix || windows || js

package store

import (
	"encoding/binary"
	"hash/crc32"
)

// tally sums up the keys of all records. A record whose key is damaged, or that
// has dropped out of the tree, cannot fail its own checksum: nothing finds it,
// and its chunk would be generated afresh. The tally is what notices.
type tally struct{ count, sum uint64 }

func (t *tally) add(key []byte) {
	t.count++
	t.sum += uint64(crc32.Checksum(key, castagnoli))
}

// match returns nil if the keys that were found are those that t has counted.
func (t tally) match(found tally) error {
	if found.count != t.count {
		return damaged("it has %d records and should have %d", found.count, t.count)
	}
	if found.sum != t.sum {
		return damaged("the key of a record has changed")
	}
	return nil
}

// encode gives the stored form, which starts with the number of the last save.
func (t tally) encode(save uint64) []byte {
	var b []byte
	for _, v := range [...]uint64{save, t.count, t.sum} {
		b = binary.BigEndian.AppendUint64(b, v)
	}
	return withChecksum(b)
}

func decodeTally(stored []byte) (t tally, save uint64, ok bool) {
	b, ok := checked(stored)
	if !ok || len(b) != 3*8 {
		return tally{}, 0, false
	}
	return tally{binary.BigEndian.Uint64(b[8:]), binary.BigEndian.Uint64(b[16:])}, binary.BigEndian.Uint64(b), true
}
