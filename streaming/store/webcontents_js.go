package store

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"io/fs"
	"sync"

	"github.com/chunkstream/chunkstream/streaming/store/internal/idb"
)

// formatVersion is that of the layout in IndexedDB, which is counted apart from the file's.
const formatVersion = 1

const (
	infoStore   = "chunkstream.info"
	chunksStore = "chunkstream.chunks" // by the record's key, in hexadecimal
	headerKey   = "header"
	tallyKey    = "tally"
)

var objectStores = []string{infoStore, chunksStore}

// webContents is what a database in the browser holds. It keeps the keys in memory, and so
// can tell a record that has vanished from one that was never saved.
type webContents struct {
	conn *idb.Database

	saving chan struct{} // holds a token from the start of a save to its end
	tally  tally         // this and save belong to whoever put the token there
	save   uint64

	mu     sync.Mutex
	keys   map[string]bool // true if it is saved, and false while its first save is under way
	closed bool
}

func createWebContents(t *idb.Transaction, h Header) {
	t.Put(infoStore, headerKey, h.encode())
	t.Put(infoStore, tallyKey, tally{}.encode(0))
}

// openWebContents checks that a database is h's, and that none of its records is missing.
func openWebContents(ctx context.Context, conn *idb.Database, h Header) (*webContents, error) {
	if err := matchWebHeader(ctx, conn, h); err != nil {
		return nil, err
	}
	if !conn.Has(chunksStore) {
		return nil, damaged("an object store is missing")
	}
	var storedTally []byte
	var keys []string
	err := conn.Read(ctx, objectStores, func(t *idb.Transaction) {
		t.Get(infoStore, tallyKey, func(value []byte, _ bool) { storedTally = value })
		t.Keys(chunksStore, func(all []string) { keys = all })
	})
	if err != nil {
		return nil, err
	}
	c := &webContents{conn: conn, saving: make(chan struct{}, 1), keys: make(map[string]bool, len(keys))}
	for _, text := range keys {
		key, err := hex.DecodeString(text)
		if err != nil || len(key) < coordSize {
			return nil, damaged("%.40q is no chunk's key", text)
		}
		c.keys[string(key)] = true
		c.tally.add(key)
	}
	want, save, ok := decodeTally(storedTally)
	if !ok {
		return nil, damaged("its tally of records is unreadable")
	}
	c.save = save
	return c, want.match(c.tally)
}

// matchWebHeader goes before all other reading, since a newer format may differ in all else.
func matchWebHeader(ctx context.Context, conn *idb.Database, h Header) error {
	if !conn.Has(infoStore) {
		return fmt.Errorf("%w (it is another program's database); choose another name", ErrNotSaveFile)
	}
	var encoded []byte
	err := conn.Read(ctx, []string{infoStore}, func(t *idb.Transaction) {
		t.Get(infoStore, headerKey, func(value []byte, _ bool) { encoded = value })
	})
	if err != nil {
		return err
	}
	stored, err := decodeHeader(encoded)
	if err != nil {
		return err
	}
	return h.match(stored)
}

// get returns a key's record, and whether there is or should be one.
func (c *webContents) get(ctx context.Context, key []byte) (r record, found bool, err error) {
	c.mu.Lock()
	saved := c.keys[string(key)]
	c.mu.Unlock()
	var value []byte
	var stored bool
	err = c.conn.Read(ctx, []string{chunksStore}, func(t *idb.Transaction) {
		t.Get(chunksStore, hex.EncodeToString(key), func(v []byte, ok bool) { value, stored = v, ok })
	})
	if err != nil {
		return nil, false, err
	}
	return value, stored || saved, nil
}

// putAll writes the records as the next save. If ctx ends too late to take that back,
// it does not wait, and the next save does.
func (c *webContents) putAll(ctx context.Context, records map[string]record) error {
	select {
	case c.saving <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	ended := make(chan error, 1)
	go func() {
		ended <- c.write(ctx, records)
		<-c.saving
	}()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *webContents) write(ctx context.Context, records map[string]record) error {
	if err := c.usable(); err != nil {
		return err
	}
	next := c.announce(records)
	err := <-c.conn.Write(ctx, objectStores, func(t *idb.Transaction) {
		// Without Web Locks two tabs can open one database. The first to save then keeps it.
		t.Get(infoStore, tallyKey, func(stored []byte, _ bool) {
			if !bytes.Equal(stored, c.tally.encode(c.save)) {
				t.Abort(fmt.Errorf("%w: another tab has saved to it; close that tab, and reload this one", ErrInUse))
			}
		})
		for key, r := range records {
			r.seal([]byte(key), c.save+1)
			t.Put(chunksStore, hex.EncodeToString([]byte(key)), r)
		}
		if len(records) > 0 {
			t.Put(infoStore, tallyKey, next.encode(c.save+1))
		}
	})
	c.settle(records, err == nil)
	if err == nil && len(records) > 0 {
		c.tally, c.save = next, c.save+1
	}
	return err
}

// announce notes the new keys before a load can find them, and returns the tally with them.
func (c *webContents) announce(records map[string]record) tally {
	c.mu.Lock()
	defer c.mu.Unlock()
	next := c.tally
	for key := range records {
		if !c.keys[key] {
			c.keys[key] = false
			next.add([]byte(key))
		}
	}
	return next
}

func (c *webContents) settle(records map[string]record, written bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key := range records {
		if written {
			c.keys[key] = true
		} else if !c.keys[key] {
			delete(c.keys, key)
		}
	}
}

// lacks reports whether a key surely has no record.
func (c *webContents) lacks(key []byte) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, known := c.keys[string(key)]
	return !known
}

// saved returns the keys that have a record.
func (c *webContents) saved() (keys []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, saved := range c.keys {
		if saved {
			keys = append(keys, key)
		}
	}
	return keys
}

func (c *webContents) usable() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return fs.ErrClosed
	}
	return nil
}

// close waits for a save that is under way.
func (c *webContents) close() {
	c.saving <- struct{}{}
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	<-c.saving
}
