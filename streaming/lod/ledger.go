package lod

import (
	"iter"
	"sync"

	"github.com/chunkstream/chunkstream/streaming"
)

// ledger knows which base chunks are edited, in this run or an earlier one, and has
// the content of those that no store holds yet. It is all that the workers share
// with the pyramid's goroutine: they read it to fold edits into coarse chunks.
type ledger[T any] struct {
	top uint8

	mu      sync.RWMutex
	coarse  map[Key]editsBelow // for each ancestor of an edited chunk
	unsaved map[streaming.Coord]T

	locks int // how often the pyramid's goroutine holds mu, since an edit may make another
}

// editsBelow describes the edited chunks that a coarse chunk holds.
type editsBelow struct {
	octants uint8   // a bit for each child that is edited or holds an edited chunk
	edited  int     // how many there are
	version uint64  // rises with each edit
	digest  *digest // if the cache has worked it out since
	// distrusted says that the chunk's source has changed in this run.
	distrusted bool
}

func newLedger[T any](top uint8) *ledger[T] {
	return &ledger[T]{top: top, coarse: map[Key]editsBelow{}, unsaved: map[streaming.Coord]T{}}
}

// octantBit returns the bit that stands for k among its siblings.
func octantBit(k Key) uint8 {
	o := k.Octant()
	return 1 << (o.X | o.Y<<1 | o.Z<<2)
}

// childrenIn yields the children of k whose bits are set.
func childrenIn(k Key, octants uint8) iter.Seq[Key] {
	return func(yield func(Key) bool) {
		for bit := range int32(8) {
			pos := streaming.Coord{X: 2*k.Pos.X + bit&1, Y: 2*k.Pos.Y + bit>>1&1, Z: 2*k.Pos.Z + bit>>2}
			if octants>>bit&1 != 0 && !yield(Key{k.Level - 1, pos}) {
				return
			}
		}
	}
}

// The next methods are for the pyramid's goroutine.

func (l *ledger[T]) lock() {
	l.locks++
	if l.locks == 1 {
		l.mu.Lock()
	}
}

func (l *ledger[T]) unlock() {
	l.locks--
	if l.locks == 0 {
		l.mu.Unlock()
	}
}

// edited notes a base chunk's new content. It needs the lock, which also keeps workers from reading that as it changes.
func (l *ledger[T]) edited(c streaming.Coord, data T) {
	if l.top > 0 {
		l.unsaved[c] = data
		l.mark(c)
	}
}

// distrust keeps the cache from being used for a coarse chunk, for the rest of the run.
func (l *ledger[T]) distrust(k Key) {
	l.lock()
	defer l.unlock()
	below := l.coarse[k]
	below.distrusted = true
	l.coarse[k] = below
}

// saved notes that the store has all that there is of a chunk.
func (l *ledger[T]) saved(c streaming.Coord) {
	l.lock()
	defer l.unlock()
	delete(l.unsaved, c)
}

// mark needs the lock.
func (l *ledger[T]) mark(c streaming.Coord) {
	k, added := Key{Pos: c}, 0
	if l.coarse[k.Parent()].octants&octantBit(k) == 0 {
		added = 1
	}
	for ; k.Level < l.top; k = k.Parent() {
		was := l.coarse[k.Parent()]
		l.coarse[k.Parent()] = editsBelow{octants: was.octants | octantBit(k), edited: was.edited + added, version: was.version + 1, distrusted: was.distrusted}
	}
}

// The next methods are for workers.

// found notes a chunk that the store holds.
func (l *ledger[T]) found(c streaming.Coord) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.mark(c)
}

func (l *ledger[T]) below(k Key) editsBelow {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.coarse[k]
}

// remember keeps the digest of a version, and reports whether that is still the latest.
func (l *ledger[T]) remember(k Key, version uint64, sum *digest) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	below := l.coarse[k]
	if below.version == version {
		below.digest = sum
		l.coarse[k] = below
	}
	return below.version == version
}

// withUnsaved calls read with a chunk's content if it is unsaved, and reports
// whether it was. If not, the store has its latest version.
func (l *ledger[T]) withUnsaved(c streaming.Coord, read func(T)) bool {
	l.mu.RLock()
	defer l.mu.RUnlock()
	data, ok := l.unsaved[c]
	if ok {
		read(data)
	}
	return ok
}
