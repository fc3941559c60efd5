package lod

import (
	"cmp"
	"fmt"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/engine"
	"github.com/chunkstream/chunkstream/streaming/internal/guard"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
)

// Explanation says why a chunk is, or is not, shown.
type Explanation struct {
	Key Key
	// Shown is whether it is in the cut.
	Shown bool
	// Residency says where its content is.
	Residency streaming.Residency
	// Class says how much it is wanted. That is the same for all the children of one parent.
	Class streaming.Class
	// Unsaved says that it has an edit that no store holds yet.
	Unsaved bool
	// Attempts counts the loads that failed in a row.
	Attempts int
	// Err is the last error of loading or saving it. If a coarser chunk stands in
	// because some load fails, that load's error is given for both.
	Err error
	// Why says the rest in a few words. It is for people: do not parse it.
	Why string
}

// String returns the explanation in one line.
func (e Explanation) String() string {
	text := fmt.Sprintf("%v: %v, class %v", e.Key, e.Residency, e.Class)
	if e.Unsaved {
		text += ", unsaved"
	}
	if text += "; " + e.Why; e.Err != nil {
		text += "; last error: " + guard.OneLine(e.Err)
	}
	return text
}

// Explain tells all that is known of one chunk. It allocates, so it is for debugging and not for each frame.
func (p *Pyramid[T]) Explain(k Key) Explanation {
	t, in := p.made().front.tree, p.info(k)
	e := Explanation{
		Key: k, Shown: t.isShown(k), Residency: streaming.Residency(in.Residency), Class: streaming.Class(in.Class),
		Unsaved: in.Unsaved, Attempts: in.Attempts, Err: in.Err,
	}
	page, bit := t.find(k)
	standIn, covered := t.shownAt(k)
	switch {
	case p.engine.Closed():
		e.Why = "the pyramid is closed"
		return e
	case k.Level > t.top():
		e.Why = fmt.Sprintf("the coarsest level is %d", t.top())
		return e
	case !t.inside(k):
		e.Why = "it is outside the grid"
		return e
	case e.Shown && k.Level > 0 && !page.refined.Has(bit):
		e.Why = fmt.Sprintf("it is shown, and no finer chunk is, since no Radius reaches it at level %d", k.Level-1)
	case e.Shown:
		e.Why = "it is shown"
	case covered:
		e.Why = fmt.Sprintf("%v is shown in its place", standIn)
	case page != nil && page.open.Has(bit) && page.tiled.Has(bit):
		e.Why = "finer chunks are shown in its place"
	case e.Residency == streaming.Resident:
		e.Why = "it is beyond the horizon, and kept in case a loader returns"
	default:
		e.Why = "nothing as coarse is shown there"
	}
	if lacking, ok := p.firstLacking(standIn); covered && ok && lacking != k {
		e.Why += fmt.Sprintf(" until %v is there, which %s", lacking, p.loadStory(lacking))
		e.Err = cmp.Or(e.Err, p.info(lacking).Err)
	}
	switch {
	case e.Residency != streaming.Resident:
		e.Why += "; it " + p.loadStory(k)
	case t.chunk(k).Has(resident.Stale):
		e.Why += "; it lacks an edit, and " + p.loadStory(k)
	}
	return e
}

// firstLacking returns a child that keeps a shown chunk from giving way to its
// children, a failed one if there is one. There is none if they are not asked for.
func (p *Pyramid[T]) firstLacking(shown Key) (lacking Key, ok bool) {
	t := p.front.tree
	if page, bit := t.find(shown); page == nil || !page.refined.Has(bit) {
		return lacking, false
	}
	for k := range childrenIn(shown, 0xff) {
		page, bit := t.find(k)
		if !t.inside(k) || t.chunk(k).State() == resident.Resident || page != nil && page.tiled.Has(bit) {
			continue
		}
		if p.engine.Failure(k.address()) != nil {
			return k, true
		}
		if !ok {
			lacking, ok = k, true
		}
	}
	return lacking, ok
}

// loadStory says how far a chunk's load has come, as the rest of a sentence about it.
func (p *Pyramid[T]) loadStory(k Key) string {
	if c := p.front.tree.chunk(k); !c.Known() || c.State() < resident.Loading && c.Class() >= soa.ClassTrailing {
		return "is outside every PreloadRadius at its level"
	}
	return cmp.Or(p.engine.Delay(k.address()), "waits for its turn")
}

// info describes a chunk in a streamer's terms.
func (p *Pyramid[T]) info(k Key) engine.Info {
	if k.Level > p.front.tree.top() {
		return engine.Info{Class: soa.ClassUnwanted, Slot: -1}
	}
	in := p.engine.Info(k.address())
	if in.Residency == soa.Absent { // it would be kept if it were there, but nothing asks for it
		in.Class = soa.ClassUnwanted
	}
	return in
}
