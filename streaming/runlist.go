package streaming

import (
	"slices"

	"github.com/chunkstream/chunkstream/internal/bitpage"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// runList holds Loads or Preloads, one run for each page, and who caused them.
type runList struct {
	runs   []ownedRun
	claims []claim

	// The LoadedFor lists of the shared runs, made at the first reading: the
	// list of the n-th such event is ids[ends[n]:ends[n+1]].
	ids  []LoaderID
	ends []int
}

// ownedRun is a run that one loader caused, as nearly all are, or else a shared
// one with a zero owner and a chain of claims.
type ownedRun struct {
	space.Run
	claim int32 // the latest claim, counted from 1
	owner [1]LoaderID
}

// claim says that a loader covers some chunks of a shared run.
type claim struct {
	mask     space.Mask
	loader   LoaderID
	previous int32
}

// record adds events for the fresh chunks of a page, and notes that the loader
// covers those in covered. guess is the page's note of where its run may be.
func (l *runList) record(page space.Key, guess *int32, fresh, covered *space.Mask, id LoaderID) {
	if int(*guess) >= len(l.runs) || l.runs[*guess].Page != page {
		if !fresh.Empty() {
			*guess = int32(len(l.runs))
			l.runs = append(l.runs, ownedRun{Run: space.Run{Mask: *fresh, Page: page}, owner: [1]LoaderID{id}})
		}
		return
	}
	r := &l.runs[*guess]
	if r.owner[0] == id {
		r.Mask.Or(fresh)
		return
	}
	var claimed space.Mask
	claimed.And(covered, &r.Mask)
	claimed.Or(fresh)
	if claimed.Empty() {
		return
	}
	if r.owner[0] != 0 {
		l.addClaim(r, &r.Mask, r.owner[0])
		r.owner[0] = 0
	}
	r.Mask.Or(fresh)
	l.addClaim(r, &claimed, id)
}

func (l *runList) addClaim(r *ownedRun, m *space.Mask, id LoaderID) {
	l.claims = append(l.claims, claim{*m, id, r.claim})
	r.claim = int32(len(l.claims))
}

// list turns the claims into a list of loaders for each event, by a counting sort.
func (l *runList) list() {
	total := 0
	for i := range l.claims {
		total += l.claims[i].mask.Count()
	}
	l.ids, l.ends = slices.Grow(l.ids, total), append(l.ends, 0)
	for i := range l.runs {
		r := &l.runs[i]
		if r.owner[0] != 0 {
			continue
		}
		var next [bitpage.Size]int
		for c := r.claim; c != 0; c = l.claims[c-1].previous {
			for bit := range l.claims[c-1].mask.All() {
				next[bit]++
			}
		}
		end := len(l.ids)
		for bit := range r.Mask.All() {
			end += next[bit]
			next[bit] = end
			l.ends = append(l.ends, end)
		}
		l.ids = l.ids[:end]
		for c := r.claim; c != 0; c = l.claims[c-1].previous {
			for bit := range l.claims[c-1].mask.All() {
				next[bit]--
				l.ids[next[bit]] = l.claims[c-1].loader
			}
		}
	}
}

// loadedFor returns the list of the n-th event among the shared runs.
func (l *runList) loadedFor(n int) []LoaderID {
	if len(l.ends) == 0 {
		l.list()
	}
	return l.ids[l.ends[n]:l.ends[n+1]:l.ends[n+1]]
}

func (l *runList) bulky() bool { return max(cap(l.runs), cap(l.claims), cap(l.ids)/8) > bulkyLen }

func (l *runList) reset() {
	if cap(l.ids) > 1<<20 { // a whole crowd arrived at once
		*l = runList{}
	}
	l.runs, l.claims, l.ids, l.ends = l.runs[:0], l.claims[:0], l.ids[:0], l.ends[:0]
}
