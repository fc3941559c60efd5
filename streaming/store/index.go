//go:build unix || windows

package store

import (
	"context"
	"sync"
	"sync/atomic"

	bolt "go.etcd.io/bbolt"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/chunkset"
)

// index knows which chunks of a file have a record. It is built a step at a time by
// the calls that ask it, so Open does not wait for it, and a tool pays nothing for it.
//
// Once whole, it holds every chunk that has a record, at every moment: a chunk enters
// before its save commits, and leaves after its deletion has. A failed save can leave
// a chunk too many, which costs only a load.
type index struct {
	whole atomic.Bool

	mu     sync.RWMutex // held with file.writing to change layers once the index is whole
	layers map[string]*chunkset.Set

	// These are guarded by file.writing.
	walk    walk
	tally   tally  // of the chunks in layers
	changed keySet // since the last commit began
	unsure  bool   // a commit has failed, and may or may not show in the file
}

// lacks answers for a layer of f.
func (x *index) lacks(ctx context.Context, f *file, layerName string, chunks []streaming.Coord, lacks []bool) error {
	if !x.whole.Load() {
		if err := x.grow(ctx, f); err != nil {
			return err
		}
	}
	if !x.whole.Load() || !f.sound() {
		return f.view(func(tx *bolt.Tx) error {
			records := tx.Bucket(chunksBucket)
			for i, c := range chunks {
				lacks[i] = records.Get(recordKey(layerName, c)) == nil
			}
			return nil
		})
	}
	x.mu.RLock()
	defer x.mu.RUnlock()
	set := x.layers[layerName]
	if set == nil {
		set = new(chunkset.Set)
	}
	set.Lacks(chunks, lacks)
	return nil
}

// grow reads the next few keys into the index. During a save it does nothing, since
// loads must not wait for the disk.
func (x *index) grow(ctx context.Context, f *file) error {
	if !f.writing.TryLock() {
		return nil
	}
	defer f.writing.Unlock()
	if x.whole.Load() {
		return nil
	}
	if x.layers == nil {
		f.watchers = append(f.watchers, &x.changed)
	}
	if x.layers == nil || x.unsure {
		x.layers, x.walk, x.tally, x.unsure = map[string]*chunkset.Set{}, walk{file: f}, tally{}, false
	}
	if err := x.walk.step(ctx, func(key []byte, _ record) { x.add(key) }); err != nil || !x.walk.ended {
		return err
	}
	return f.read(func(in *contents) error {
		// A damaged key can make a walk pass over records that a load would find.
		if x.tally != in.tally {
			return f.fail(errRecordsLost)
		}
		x.whole.Store(true)
		return nil
	})
}

// follow notes the changes of a transaction that is about to commit.
func (x *index) follow(tx *bolt.Tx, in *contents) {
	var added, removed [][]byte
	for _, changed := range x.changed.take() {
		if key := []byte(changed); in.chunks.Get(key) != nil {
			added = append(added, key)
		} else {
			removed = append(removed, key)
		}
	}
	x.apply(added, x.add)
	wasUnsure := x.unsure
	x.unsure = true
	tx.OnCommit(func() {
		x.apply(removed, x.remove)
		x.unsure = wasUnsure
	})
}

func (x *index) apply(keys [][]byte, change func(key []byte)) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, key := range keys {
		change(key)
	}
}

func (x *index) add(key []byte) {
	name, c := splitKey(key)
	set := x.layers[string(name)]
	if set == nil {
		set = new(chunkset.Set)
		x.layers[string(name)] = set
	}
	if set.Add(c) {
		x.tally.add(key)
	}
}

func (x *index) remove(key []byte) {
	name, c := splitKey(key)
	if set := x.layers[string(name)]; set != nil && set.Remove(c) {
		x.tally.remove(key)
	}
}
