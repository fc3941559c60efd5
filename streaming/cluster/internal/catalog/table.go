package catalog

import (
	"iter"
	"slices"

	"github.com/chunkstream/chunkstream/streaming"
)

// SomeVersion stands for a chunk that is in the stream's index, but whose message
// was never read. No chunk has this version, since a stream starts with its world.
const SomeVersion = 1

// A Table holds a version for each of some chunks: the sequence of its last message.
// It takes eight bytes for a chunk. The zero Table is empty and ready.
type Table struct {
	pages  map[streaming.Coord]*page
	chunks int
	digest uint64 // the sum of the pages'
	newest uint64
}

// A page holds the chunks of a cube of 8×8×8.
type page struct {
	entries []entry // in order
	digest  uint64  // the sum of a hash of each entry
	newest  uint64
}

// An entry is a chunk's place in its page, above its version.
type entry uint64

const (
	pageChunks  = 512
	versionBits = 55
)

func newEntry(place int, version uint64) entry { return entry(uint64(place)<<versionBits | version) }

func (e entry) place() int      { return int(e >> versionBits) }
func (e entry) version() uint64 { return uint64(e) & (1<<versionBits - 1) }

func locate(c streaming.Coord) (key streaming.Coord, place int) {
	return streaming.Coord{X: c.X >> 3, Y: c.Y >> 3, Z: c.Z >> 3}, int(c.X&7 | c.Y&7<<3 | c.Z&7<<6)
}

func (e entry) chunk(key streaming.Coord) streaming.Coord {
	i := int32(e.place())
	return streaming.Coord{X: key.X<<3 | i&7, Y: key.Y<<3 | i>>3&7, Z: key.Z<<3 | i>>6}
}

// hash is part of the stored format, through the head's digest.
func (e entry) hash(key streaming.Coord) uint64 {
	return mix(mix(mix(uint64(uint32(key.X))<<32|uint64(uint32(key.Y)))+uint64(uint32(key.Z))) + uint64(e))
}

// mix is one step of SplitMix64.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// find returns where the entry for a place is or belongs, and its version, which is 0 if there is none.
func (p *page) find(place int) (i int, version uint64) {
	if p == nil {
		return 0, 0
	}
	i, _ = slices.BinarySearch(p.entries, newEntry(place, 0))
	if i < len(p.entries) && p.entries[i].place() == place {
		version = p.entries[i].version()
	}
	return i, version
}

// Version returns 0 for a chunk that the table lacks.
func (t *Table) Version(c streaming.Coord) uint64 {
	key, place := locate(c)
	_, version := t.pages[key].find(place)
	return version
}

// lacks sets lacks[i] to whether the table lacks chunks[i].
func (t *Table) lacks(chunks []streaming.Coord, lacks []bool) {
	var last streaming.Coord
	p := t.pages[last]
	for i, c := range chunks {
		key, place := locate(c)
		if key != last {
			last, p = key, t.pages[key]
		}
		_, version := p.find(place)
		lacks[i] = version == 0
	}
}

// Raise gives c the version, unless it has a later one.
func (t *Table) Raise(c streaming.Coord, version uint64) {
	key, place := locate(c)
	p := t.pages[key]
	i, old := p.find(place)
	if version <= old {
		return
	}
	if p == nil {
		p = &page{}
		t.put(key, p)
	}
	e := newEntry(place, version)
	change := e.hash(key)
	if old == 0 {
		p.entries = slices.Insert(p.entries, i, e)
		t.chunks++
	} else {
		change -= p.entries[i].hash(key)
		p.entries[i] = e
	}
	p.digest += change
	t.digest += change
	p.newest = max(p.newest, version)
	t.newest = max(t.newest, version)
}

// put adds a page that the table lacks.
func (t *Table) put(key streaming.Coord, p *page) {
	if t.pages == nil {
		t.pages = map[streaming.Coord]*page{}
	}
	t.pages[key] = p
	t.chunks += len(p.entries)
	t.digest += p.digest
	t.newest = max(t.newest, p.newest)
}

// Len returns the number of chunks.
func (t *Table) Len() int { return t.chunks }

// Beyond yields the chunks whose version is later than in other, with that version.
func (t *Table) Beyond(other *Table) iter.Seq2[streaming.Coord, uint64] {
	return func(yield func(streaming.Coord, uint64) bool) {
		for key, p := range t.pages {
			theirs := other.pages[key]
			if theirs != nil && theirs.digest == p.digest {
				continue
			}
			for _, e := range p.entries {
				if _, version := theirs.find(e.place()); version < e.version() && !yield(e.chunk(key), e.version()) {
					return
				}
			}
		}
	}
}

// All yields every chunk with its version, in no order.
func (t *Table) All() iter.Seq2[streaming.Coord, uint64] { return t.Beyond(&Table{}) }

// absorb raises the table to other, which must not be used afterwards.
func (t *Table) absorb(other *Table) {
	for key, p := range other.pages {
		if t.pages[key] == nil {
			t.put(key, p)
			continue
		}
		for _, e := range p.entries {
			t.Raise(e.chunk(key), e.version())
		}
	}
}
