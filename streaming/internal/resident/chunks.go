package resident

import (
	"iter"
	"math/bits"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// Chunks is the class and state of every chunk that a streamer knows, whatever
// its content. A [Table] adds the content.
type Chunks struct {
	// Reclassed, if set, hears of each chunk that is not Untouched and has changed its class.
	Reclassed func(c Chunk, from soa.Class)

	shape   *space.Shape
	pages   space.Pages[Page]
	last    *Page // the page found last, since work comes page by page
	rares   container.Spares[rare]
	changed container.FIFO[*Page]
	ages    ages

	// counts[s][class] is the chunks in a state. Untouched ones are counted only in
	// the classes before cached, since all of space is cached and untouched.
	counts  [states][Classes]int
	flagged [flags]int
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
	p.key, p.origin = key, t.shape.Origin(key)
	return p
}

// Pos returns a chunk's coordinate.
func (t *Chunks) Pos(c Chunk) space.Coord { return t.shape.At(c.page.origin, c.bit) }

// Warm readies some pages for Classify; see [space.Pages.Warm].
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
func (t *Chunks) AnyRare() bool { return t.rares.InUse() > 0 }

// Flagged returns the chunks that have a flag.
func (t *Chunks) Flagged(f Flag) int { return t.flagged[f] }

// ResidentIn returns how many chunks of a box are resident.
func (t *Chunks) ResidentIn(box space.Box) (n int) {
	var w space.Walk
	for w.Start(t.shape, box, space.NoBox); w.Next(); {
		if p := t.Find(w.Key); p != nil {
			w.Mask.And(&w.Mask, &p.resident)
			n += w.Mask.Count()
		}
	}
	return n
}

// AllResident reports whether every chunk of a box is resident. It stops at the first hole.
func (t *Chunks) AllResident(box space.Box) bool {
	var w space.Walk
	for w.Start(t.shape, box, space.NoBox); w.Next(); {
		p := t.Find(w.Key)
		if p == nil {
			return false
		}
		if w.Mask.AndNot(&w.Mask, &p.resident); !w.Mask.Empty() {
			return false
		}
	}
	return true
}

// Classify gives each chunk of a page the first class that wants it. Of the rest,
// the active ones become trailing and the others cached. In wanted a nil mask is
// empty; a nil active means that the same chunks are active as before.
func (t *Chunks) Classify(key space.Key, wanted *[soa.ClassTrailing]*space.Mask, active *space.Mask) {
	p := t.obtain(key)
	t.list(p)
	if active != nil {
		p.active = *active
	}
	old := p.class
	// Start with the active chunks trailing, and then let each class overwrite the less
	// urgent ones. Classes are stored inverted, so trailing (binary 110) sets plane 0 alone.
	p.class = [3]space.Mask{p.active}
	for class := len(wanted) - 1; class >= 0; class-- {
		if m := wanted[class]; m != nil {
			for i := range p.class {
				if class>>i&1 == 0 {
					p.class[i].Or(m)
				} else {
					p.class[i].AndNot(&p.class[i], m)
				}
			}
		}
	}

	var changed space.Mask
	for word := range changed {
		left := (old[0][word] ^ p.class[0][word]) | (old[1][word] ^ p.class[1][word]) | (old[2][word] ^ p.class[2][word])
		changed[word] = left
		// The chunks of a word nearly always make the same change, so count them together.
		for left != 0 {
			bit := word<<6 | bits.TrailingZeros64(left)
			from, to := classAt(&old, bit), classAt(&p.class, bit)
			same := left & classWord(&old, word, from) & classWord(&p.class, word, to)
			t.recount(p, word, same, from, to)
			left &^= same
		}
	}
	var moved space.Mask
	if moved.And(&changed, &p.resident); !moved.Empty() {
		t.ages.reclassify(p, &moved)
	}
	if t.Reclassed != nil {
		untouched := changed
		p.KeepState(&untouched, Untouched)
		changed.AndNot(&changed, &untouched)
		for bit := range changed.All() {
			t.Reclassed(Chunk{p, bit}, classAt(&old, bit))
		}
	}
}

// recount moves some chunks of a word from the counts of one class to another's.
func (t *Chunks) recount(p *Page, word int, chunks uint64, from, to soa.Class) {
	move := func(s State, mask uint64) {
		n := bits.OnesCount64(chunks & mask)
		t.counts[s][from] -= n
		t.counts[s][to] += n
		chunks &^= mask
	}
	move(Resident, p.resident[word])
	if p.rare != nil {
		for i := range p.rare.state {
			move(State(i+1), p.rare.state[i][word])
		}
	}
	move(Untouched, chunks)
}

// SetState changes the state of a chunk that is not resident, to one that is not Resident.
// Only a [Table] makes and unmakes resident chunks.
func (t *Chunks) SetState(c Chunk, to State) {
	from, class := c.State(), c.Class()
	if from == to {
		return
	}
	t.counts[from][class]--
	t.counts[to][class]++
	if to != Untouched {
		t.rareOf(c.page).state[to-1].Set(c.bit)
		c.page.rare.count++
	}
	if from != Untouched {
		c.page.rare.state[from-1].Clear(c.bit)
		t.dropRareBit(c.page)
	}
}

// SetFlag sets or clears a flag other than Held, which belongs to the [Table].
func (t *Chunks) SetFlag(c Chunk, f Flag, on bool) {
	switch {
	case c.Has(f) == on:
	case on:
		t.rareOf(c.page).flag[f].Set(c.bit)
		c.page.rare.count++
		t.flagged[f]++
	default:
		c.page.rare.flag[f].Clear(c.bit)
		t.dropRareBit(c.page)
		t.flagged[f]--
	}
}

// SetActivated records what the game was told of a resident chunk.
func (t *Chunks) SetActivated(c Chunk, on bool) {
	if on {
		c.page.activated.Set(c.bit)
	} else {
		c.page.activated.Clear(c.bit)
	}
}

func (t *Chunks) rareOf(p *Page) *rare {
	if p.rare == nil {
		p.rare = t.rares.Get()
	}
	return p.rare
}

func (t *Chunks) dropRareBit(p *Page) {
	if p.rare.count--; p.rare.count == 0 {
		t.rares.Put(p.rare)
		if p.rare = nil; p.unused() {
			t.list(p)
		}
	}
}

// Trim gives back storage after a burst.
func (t *Chunks) Trim() { t.changed.Trim() }
