package resident

import (
	"cmp"
	"iter"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// Chunks is the class and state of every chunk that a streamer knows, whatever
// its content. A [Table] adds the content.
type Chunks struct {
	// Reclassed, if set, hears of each chunk that is not Untouched and has changed its class.
	Reclassed func(c Chunk, from soa.Class)
	// Waiting hears of each wanted chunk that has come to wait for its turn again. Those
	// who want it may have passed it over meanwhile.
	Waiting func(Chunk)
	// Forgotten hears of each chunk that was to wait again, and that nothing wants.
	Forgotten func(Chunk)

	shape    *space.Shape
	level    uint8
	pages    space.Pages[Page]
	last     *Page // the page found last, since work comes page by page
	columns  soa.ChunksStore
	changed  container.FIFO[*Page]
	ages     ages
	versions uint64 // given out so far
	misstep  error

	// counts[s][class] is the chunks in a state. Untouched ones are counted only in
	// the classes before cached, since all of space is cached and untouched.
	counts  [states][Classes]int
	flagged [soa.ChunksFlags]int
}

// Shape returns how the grid is cut into pages.
func (t *Chunks) Shape() *space.Shape { return t.shape }

// Find returns a page, or nil.
func (t *Chunks) Find(key space.Key) *Page {
	if t.last == nil || t.last.key != key {
		t.last = t.pages.Find(key)
	}
	return t.last
}

// At returns a chunk, which may not be Known.
func (t *Chunks) At(c space.Coord) Chunk { return Chunk{t.Find(t.shape.Key(c)), t.shape.Bit(c)} }

// Obtain returns a chunk, and gives it a page if it has none.
func (t *Chunks) Obtain(c space.Coord) Chunk {
	p := t.obtain(t.shape.Key(c))
	t.list(p) // so that it is tidied away if nothing comes of it
	return Chunk{p, t.shape.Bit(c)}
}

func (t *Chunks) obtain(key space.Key) *Page {
	p := t.pages.Obtain(key)
	p.key, p.chunks = key, t
	return p
}

// Warm readies some pages for Classify; see [soa.PageIndex.Warm].
func (t *Chunks) Warm(keys []space.Key) { t.pages.Warm(keys) }

// Pages yields every page. None may be added or tidied away meanwhile.
func (t *Chunks) Pages() iter.Seq2[space.Key, *Page] { return t.pages.All() }

// PageCount returns the number of pages.
func (t *Chunks) PageCount() int { return t.pages.Len() }

// Count returns the chunks of one state and class.
func (t *Chunks) Count(s State, class soa.Class) int { return t.counts[s][class] }

// UpTo returns the chunks in a state whose class is the given one or a more urgent one.
func (t *Chunks) UpTo(s State, class soa.Class) (n int) {
	for _, count := range t.counts[s][:class+1] {
		n += count
	}
	return n
}

// Total returns the chunks in a state other than Untouched.
func (t *Chunks) Total(s State) int { return t.UpTo(s, soa.ClassCached) }

// Visible returns the chunks within some Radius, and how many of them are resident.
func (t *Chunks) Visible() (all, resident int) {
	for s := range states {
		all += t.UpTo(s, soa.ClassVisible)
	}
	return all, t.UpTo(Resident, soa.ClassVisible)
}

// AnyRare reports whether some chunk has a flag, or a state other than Untouched and Resident.
func (t *Chunks) AnyRare() bool { return t.columns.RarePages() > 0 }

// Flagged returns the chunks that have a flag.
func (t *Chunks) Flagged(f Flag) int { return t.flagged[f] }

// ResidentIn returns how many chunks of a zone are resident.
func (t *Chunks) ResidentIn(z *space.Zone) (n int) {
	var w space.Walk
	for w.StartZones(t.shape, z, &space.NoZone); w.Next(); {
		if p := t.Find(w.Key); p != nil {
			w.Mask.And(&w.Mask, p.Resident())
			n += w.Mask.Count()
		}
	}
	return n
}

// AllResident reports whether every chunk of a zone is resident. It stops at the first hole.
func (t *Chunks) AllResident(z *space.Zone) bool {
	var w space.Walk
	for w.StartZones(t.shape, z, &space.NoZone); w.Next(); {
		p := t.Find(w.Key)
		if p == nil {
			return false
		}
		w.Mask.AndNot(&w.Mask, p.Resident())
		if !w.Mask.Empty() {
			return false
		}
	}
	return true
}

// Classify gives each chunk of a page the first class that wants it. Of the rest,
// the kept ones become trailing and the others cached. In wanted a nil mask is empty. A nil
// active means that the same chunks are active as before, and a nil kept that those are kept.
func (t *Chunks) Classify(key space.Key, wanted *[soa.ClassTrailing]*space.Mask, active, kept *space.Mask) {
	p := t.obtain(key)
	t.list(p)
	if active != nil {
		*p.Active() = *active
	}
	left := space.FullMask
	for class, m := range wanted {
		if m != nil {
			t.claim(p, &left, m, soa.Class(class))
		}
	}
	t.claim(p, &left, cmp.Or(kept, p.Active()), soa.ClassTrailing)
	t.claim(p, &left, &left, soa.ClassCached)
}

// claim gives a class to the chunks of m that are still left, and takes them from left.
func (t *Chunks) claim(p *Page, left, m *space.Mask, to soa.Class) {
	var moved space.Mask
	alike := *m
	p.KeepClass(&alike, to)
	moved.Cut(left, m, &alike)
	left.AndNot(left, m)
	for !moved.Empty() {
		state, from := p.takeAlike(&moved, &alike)
		n := alike.Count()
		t.counts[state][from] -= n
		t.counts[state][to] += n
		t.columns.FillClass(&p.ChunksPage, &alike, to)
		if state == Resident {
			t.ages.move(p, &alike, from, to)
		}
		if state != Untouched && t.Reclassed != nil {
			for bit := range alike.All() {
				t.Reclassed(Chunk{p, bit}, from)
			}
		}
	}
}

func (t *Chunks) setFlags(p *Page, m *space.Mask, f Flag, on bool) {
	t.flagged[f] -= p.Flag(f).Count()
	t.columns.FillFlag(&p.ChunksPage, m, f, on)
	t.flagged[f] += p.Flag(f).Count()
	t.listIfEmpty(p)
}

// Trim gives back storage after a burst.
func (t *Chunks) Trim() { t.changed.Trim() }
