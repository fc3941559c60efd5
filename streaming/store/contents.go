//go:build unix || windows

package store

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"

	bolt "go.etcd.io/bbolt"
)

const formatVersion = 1

var (
	infoBucket   = []byte("chunkstream.info")
	chunksBucket = []byte("chunkstream.chunks")
	asideBucket  = []byte("chunkstream.aside")
	headerKey    = []byte("header")
	tallyKey     = []byte("tally")
)

// contents is the file's buckets within one transaction.
type contents struct {
	info, chunks, aside *bolt.Bucket
	tally               tally
	save                uint64    // counts the transactions that changed the file
	watchers            []*keySet // told of each key that changes
}

func createContents(tx *bolt.Tx, h Header) error {
	for _, name := range [][]byte{infoBucket, chunksBucket, asideBucket} {
		if _, err := tx.CreateBucket(name); err != nil {
			return err
		}
	}
	c := contents{info: tx.Bucket(infoBucket)}
	if err := c.info.Put(headerKey, h.encode()); err != nil {
		return err
	}
	return c.writeTally()
}

func openContents(tx *bolt.Tx) (*contents, error) {
	c := &contents{info: tx.Bucket(infoBucket), chunks: tx.Bucket(chunksBucket), aside: tx.Bucket(asideBucket)}
	if c.info == nil || c.chunks == nil || c.aside == nil {
		return nil, damaged("a bucket is missing")
	}
	if !c.readTally(c.info.Get(tallyKey)) {
		return nil, damaged("its tally of records is unreadable")
	}
	return c, nil
}

func (c *contents) readTally(stored []byte) (ok bool) {
	c.tally, c.save, ok = decodeTally(stored)
	return ok
}

func (c *contents) writeTally() error { return c.info.Put(tallyKey, c.tally.encode(c.save)) }

// readHeader goes before all other reading, since a newer format may differ in all else.
func readHeader(tx *bolt.Tx) (Header, error) {
	if info := tx.Bucket(infoBucket); info != nil {
		return decodeHeader(info.Get(headerKey))
	}
	if tx.Bucket(chunksBucket) == nil && tx.Bucket(asideBucket) == nil {
		return Header{}, notSaveFile("it is another program's bbolt database")
	}
	return Header{}, damaged("a bucket is missing")
}

// checkTally returns nil if none of the file's records is missing.
func checkTally(tx *bolt.Tx) error {
	c, err := openContents(tx)
	if err != nil {
		return err
	}
	var found tally
	cursor := c.chunks.Cursor()
	for key, value := cursor.First(); key != nil; key, value = cursor.Next() {
		if value != nil {
			found.add(key)
		}
	}
	return c.tally.match(found)
}

// set stores r as it is, or deletes the record if r is nil.
func (c *contents) set(key []byte, r record) error { return c.replace(key, c.chunks.Get(key), r) }

// replace is set for a caller that has read the old record. Every change goes through here.
func (c *contents) replace(key []byte, old, r record) error {
	switch {
	case r != nil && old == nil:
		c.tally.add(key)
	case r == nil && old != nil:
		c.tally.remove(key)
	}
	for _, w := range c.watchers {
		w.add(key)
	}
	if r == nil {
		return c.chunks.Delete(key)
	}
	return c.chunks.Put(key, r)
}

// put seals r and stores it. A damaged record in its place is kept aside.
func (c *contents) put(key []byte, r record) error {
	old := record(c.chunks.Get(key))
	if old != nil && old.check(key) != nil {
		if err := c.keep(key, old); err != nil {
			return err
		}
	}
	r.seal(key, c.save)
	return c.replace(key, old, r)
}

// setAside moves the record at key, if there is one, out of the way of loads.
func (c *contents) setAside(key []byte) (found bool, err error) {
	old := c.chunks.Get(key)
	if old == nil {
		return false, nil
	}
	if err := c.keep(key, old); err != nil {
		return false, err
	}
	return true, c.replace(key, old, nil)
}

// keep copies a record aside. The save's number tells several for one chunk apart.
func (c *contents) keep(key, value []byte) error {
	return c.aside.Put(binary.BigEndian.AppendUint64(bytes.Clone(key), c.save), bytes.Clone(value))
}

func (t *tally) remove(key []byte) {
	t.count--
	t.sum -= uint64(crc32.Checksum(key, castagnoli))
}
