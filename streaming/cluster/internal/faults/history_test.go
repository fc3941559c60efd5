//go:build unix

package faults

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
)

// The world is four areas of two chunks. A chunk holds the name of its last edit.
const chunks = 8

type state [chunks]string

// pair is the two chunks of one EditAll.
type pair [2]int

// An edit saw two chunks and wrote its name in both.
type edit struct {
	name    string
	at      pair
	saw     [2]string
	flushed bool // otherwise nobody knows whether it was saved
}

type read struct {
	at  int
	saw string
}

// step is the whole specification. An edit takes effect only on the content that
// it saw, and then in both chunks. One that was flushed must take effect. One
// that was not has no end in time, so it can always be placed after all else.
func step(before, event, _ any) (ok bool, after any) {
	s := before.(state)
	if r, isRead := event.(read); isRead {
		return s[r.at] == r.saw, s
	}
	e := event.(edit)
	if s[e.at[0]] != e.saw[0] || s[e.at[1]] != e.saw[1] {
		return !e.flushed, s
	}
	s[e.at[0]], s[e.at[1]] = e.name, e.name
	return true, s
}

// history is the events of one round. All are timed by the test's own clock.
type history struct {
	start  time.Time
	mu     sync.Mutex
	events []porcupine.Operation
	// A leader that is cut off answers reads until it notices. So while the nodes are
	// split, reads go to late, and need only have been true at some time in the round.
	split atomic.Bool
	late  []read
}

func (h *history) addLate(r read) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.late = append(h.late, r)
}

func (h *history) now() int64 { return int64(time.Since(h.start)) }

// add records an event that began at the given time and has just ended.
func (h *history) add(began int64, event any) {
	ended := h.now()
	if e, isEdit := event.(edit); isEdit && !e.flushed {
		ended = math.MaxInt64
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.events = append(h.events, porcupine.Operation{Input: event, Call: began, Return: ended})
}

func (h *history) linearizable(initial state) bool {
	for _, r := range h.late {
		wrote := func(op porcupine.Operation) bool {
			e, isEdit := op.Input.(edit)
			return isEdit && e.name == r.saw && slices.Contains(e.at[:], r.at)
		}
		if r.saw != initial[r.at] && !slices.ContainsFunc(h.events, wrote) {
			return false
		}
	}
	return porcupine.CheckOperations(porcupine.Model{Init: func() any { return initial }, Step: step}, h.events)
}

func (h *history) String() string {
	var text strings.Builder
	for _, op := range slices.SortedFunc(slices.Values(h.events), func(a, b porcupine.Operation) int { return int(a.Call - b.Call) }) {
		fmt.Fprintf(&text, "%12v %12v %+v\n", time.Duration(op.Call), time.Duration(op.Return), op.Input)
	}
	return text.String()
}

func TestTheModelTellsGoodHistoriesFromBad(t *testing.T) {
	flushed, unsure := edit{name: "a", at: pair{0, 1}, flushed: true}, edit{name: "a", at: pair{0, 1}}
	rival := edit{name: "b", at: pair{0, 2}, flushed: true}
	for name, c := range map[string]struct {
		events []any
		good   bool
	}{
		"a flushed edit is kept":        {[]any{flushed, read{0, "a"}, read{1, "a"}}, true},
		"an unflushed edit is lost":     {[]any{unsure, rival, read{0, "b"}, read{1, ""}}, true},
		"an unflushed edit lands late":  {[]any{unsure, read{0, ""}, read{1, "a"}}, true},
		"a flushed edit is lost":        {[]any{flushed, read{0, ""}}, false},
		"an edit is torn":               {[]any{unsure, read{0, "a"}, read{1, ""}}, false},
		"a former owner overwrites":     {[]any{unsure, rival, read{0, "a"}}, false},
		"a new owner edits a stale one": {[]any{flushed, rival}, false},
	} {
		h := &history{start: time.Now()}
		for _, event := range c.events {
			time.Sleep(time.Microsecond) // no two events may share a moment
			h.add(h.now(), event)
		}
		if h.linearizable(state{}) != c.good {
			t.Errorf("%s: the model says %v", name, !c.good)
		}
	}
}
