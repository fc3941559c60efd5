package anvil

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Omission is a number of stored columns that are left out for one reason.
type Omission struct {
	// Reason is "unfinished" with the columns' statuses, or "damaged" or "unsupported"
	// with one of the errors.
	Reason  string
	Columns int
}

// String gives a line such as "240 columns unfinished (status carvers)".
func (o Omission) String() string {
	if o.Columns == 1 {
		return "1 column " + o.Reason
	}
	return fmt.Sprintf("%d columns %s", o.Columns, o.Reason)
}

// LeftOut says how many of the columns read so far are left out, and why, with
// the largest number first. It reads nothing itself. After [World.Census] it
// covers the whole world.
func (w *World) LeftOut() []Omission { return w.leftOut.list() }

// fate is what became of a column when it was last read.
type fate uint8

const (
	shown fate = iota // or not read yet
	unfinished
	damaged
	unsupported
	fateCount
)

// fateOf returns the fate of a column that failed to read.
func fateOf(err error) fate {
	if errors.Is(err, errUnsupported) {
		return unsupported
	}
	return damaged
}

// ledger counts each column that is left out once, however often it is read.
type ledger struct {
	mu       sync.Mutex
	fates    map[xz]*[regionColumns]fate // by region
	counts   [fateCount]int
	statuses map[string]bool
	errs     [fateCount]error // the latest
}

// note records the outcome of reading a column.
func (l *ledger) note(pos xz, c *column, err error) {
	const maxStatuses = 16 // they come from the files
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.fates == nil {
		l.fates, l.statuses = map[xz]*[regionColumns]fate{}, map[string]bool{}
	}
	now := shown
	if err != nil {
		now = fateOf(err)
		l.errs[now] = err
	} else if c != nil && !c.finished {
		now = unfinished
		if len(l.statuses) < maxStatuses {
			l.statuses[c.status] = true
		}
	}
	fates := l.fates[pos.region()]
	if fates == nil {
		if now == shown {
			return
		}
		fates = new([regionColumns]fate)
		l.fates[pos.region()] = fates
	}
	l.counts[fates[pos.slot()]]--
	l.counts[now]++
	fates[pos.slot()] = now
}

func (l *ledger) list() (list []Omission) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if n := l.counts[unfinished]; n > 0 {
		list = append(list, Omission{"unfinished (status " + strings.Join(slices.Sorted(maps.Keys(l.statuses)), ", ") + ")", n})
	}
	if n := l.counts[damaged]; n > 0 {
		list = append(list, Omission{fmt.Sprintf("damaged (%v)", l.errs[damaged]), n})
	}
	if n := l.counts[unsupported]; n > 0 {
		list = append(list, Omission{fmt.Sprintf("unsupported (%v)", l.errs[unsupported]), n})
	}
	slices.SortStableFunc(list, func(a, b Omission) int { return b.Columns - a.Columns })
	return list
}
