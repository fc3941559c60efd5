package lod

import (
	"fmt"
	"slices"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/guard"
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
	n := p.made().tree.find(k)
	e := Explanation{Key: k, Shown: n != nil && n.shown}
	e.Residency, e.Class, e.Unsaved = p.stateOf(k, n)
	if f := p.loads.failures.Find(k); f != nil {
		e.Attempts, e.Err = f.Attempts, f.Err
	} else if e.Unsaved {
		e.Err = p.edits.ErrFor(k.Pos)
	}
	standIn := shownAtOrAbove(p.tree.nearest(k))
	switch {
	case p.closed:
		e.Why = "the pyramid is closed"
		return e
	case k.Level > p.tree.top():
		e.Why = fmt.Sprintf("the coarsest level is %d", p.tree.top())
		return e
	case !p.tree.inside(k):
		e.Why = "it is outside the grid"
		return e
	case e.Shown:
		e.Why = "it is shown"
	case standIn != nil:
		e.Why = fmt.Sprintf("%v is shown in its place", standIn.key())
	case n != nil && n.reached && n.childrenCover():
		e.Why = "finer chunks are shown in its place"
	case e.Residency == streaming.Resident:
		e.Why = "it is beyond the horizon, and kept in case a loader returns"
	default:
		e.Why = "nothing as coarse is shown there"
	}
	if lacking := firstLacking(standIn); lacking != nil && lacking != n {
		e.Why += fmt.Sprintf(" until %v is there, which %s", lacking.key(), p.loadStory(lacking))
		if f := p.loads.failures.Find(lacking.key()); f != nil && e.Err == nil {
			e.Err = f.Err
		}
	}
	switch {
	case n == nil || !n.resident:
		e.Why += "; it " + p.loadStory(n)
	case n.loading || n.waiting:
		e.Why += "; it lacks an edit, and " + p.loadStory(n)
	}
	return e
}

// firstLacking returns a child that keeps a shown chunk from giving way to its
// children, a failed one if there is one. It returns nil if they are not asked for.
func firstLacking(shown *node) (lacking *node) {
	if shown == nil || shown.children == nil || !shown.children.has(needVisible) {
		return nil
	}
	for i := range shown.children.members {
		if n := &shown.children.members[i]; !n.covered && (lacking == nil || n.failed && !lacking.failed) {
			lacking = n
		}
	}
	return lacking
}

// loadStory says how far a chunk's load has come, as the rest of a sentence about it. n may be nil.
func (p *Pyramid[T]) loadStory(n *node) string {
	switch {
	case n == nil || !n.resident && !n.loading && !n.family.wanted():
		return "is outside every PreloadRadius at its level"
	case p.paused:
		return "waits, since streaming is paused"
	case n.loading:
		return "is loading"
	case n.failed:
		f := p.loads.failures.Find(n.key())
		return fmt.Sprintf("failed at attempt %d, with the next in %d ticks", f.Attempts, max(f.Due-p.now, 1))
	case p.loads.notReady.Find(n.key()) != nil:
		return "is not ready at the source"
	case p.saveQueueFull():
		return fmt.Sprintf("waits for %d unsaved chunks to be saved", p.edits.Len())
	}
	return "waits for its turn"
}

// stateOf describes a chunk in a streamer's terms. n is its node, or nil.
func (p *Pyramid[T]) stateOf(k Key, n *node) (r streaming.Residency, class streaming.Class, unsaved bool) {
	unsaved, class = k.Level == 0 && p.edits.Has(k.Pos), streaming.ClassUnwanted
	if n != nil {
		classes := [needs]streaming.Class{streaming.ClassNear, streaming.ClassVisible, streaming.ClassPreload, streaming.ClassTrailing}
		if first := slices.IndexFunc(n.family.asked[:], func(loaders int32) bool { return loaders > 0 }); first >= 0 {
			class = classes[first]
		}
	}
	switch {
	case n != nil && n.resident:
		return streaming.Resident, min(class, streaming.ClassCached), unsaved
	case unsaved:
		r = streaming.Held
	case n != nil && n.loading:
		r = streaming.InFlight
	case n != nil && n.failed:
		r = streaming.Failed
	case class < streaming.ClassTrailing:
		r = streaming.Queued
	default: // kept if it were there, but nothing asks for it
		class = streaming.ClassUnwanted
	}
	return r, class, unsaved
}
