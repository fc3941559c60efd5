// Package storetest checks a [streaming.Store] against the contract that a
// streamer relies on. Call [Run] from a test of your own store:
//
//	func TestStore(t *testing.T) {
//		storetest.Run(t, func(t *testing.T) streaming.Store { return newEmptyStore(t) })
//	}
//
// Run it with the race detector too. It cannot cut the power, so whether a save
// outlasts a crash is yours to test.
package storetest

import (
	"math"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
)

// Run runs each check as a subtest of t, one after another. Each calls open for
// a new, empty store; open should close it with t.Cleanup.
func Run(t *testing.T, open func(t *testing.T) streaming.Store, options ...Option) {
	t.Helper()
	s := newSettings(options)
	if s.maxBatch < 2 || s.maxRecord < 0 || s.room() < minRoom {
		t.Fatalf("storetest needs batches of 2 records or more, a record size that is not negative, and bounds of %d chunks or more", minRoom)
	}
	for _, check := range checks {
		t.Run(check.name, func(t *testing.T) {
			if check.needs != nil {
				if option := check.needs(s); option != "" {
					t.Skipf("this check needs storetest.%s", option)
				}
			}
			subject := &subject{settings: s, ctx: t.Context(), store: open(t)}
			subject.reopen = func() { subject.store = s.reopener(t, subject.store) }
			if err := check.run(subject); err != nil {
				t.Error(err)
			}
		})
	}
}

// Option tells [Run] more about the store.
type Option func(*settings)

// WithMaxRecordSize gives the most bytes that the store takes for one chunk. Run
// then checks that a larger record fails its whole batch, with an error that wraps
// [streaming.ErrRefused], [streaming.ErrLimit] or [streaming.ErrInvalid].
// Without it, records reach 9 MiB.
func WithMaxRecordSize(bytes int) Option { return func(s *settings) { s.maxRecord = bytes } }

// WithMaxBatch gives the most records that the store takes in one Save. Without
// it, batches reach 1,500.
func WithMaxBatch(records int) Option {
	return func(s *settings) { s.maxBatch = min(records, defaultBatch) }
}

// WithBounds keeps Run to the chunks of a box, which must hold at least 8.
// Without it, coordinates span the whole int32 range.
func WithBounds(box streaming.Box) Option { return func(s *settings) { s.bounds = box } }

// WithReopen gives a function that closes a store and opens it again. Run then
// checks that the records are still there.
func WithReopen(reopen func(t *testing.T, s streaming.Store) streaming.Store) Option {
	return func(s *settings) { s.reopener = reopen }
}

const (
	defaultBatch = 1500
	largeRecord  = 9 << 20
	minRoom      = 8
)

type settings struct {
	maxRecord int // 0 if unknown
	maxBatch  int
	bounds    streaming.Box
	reopener  func(*testing.T, streaming.Store) streaming.Store
}

func newSettings(options []Option) settings {
	s := settings{maxBatch: defaultBatch, bounds: streaming.Box{
		Min: streaming.Coord{X: math.MinInt32, Y: math.MinInt32, Z: math.MinInt32},
		Max: streaming.Coord{X: math.MaxInt32, Y: math.MaxInt32, Z: math.MaxInt32},
	}}
	for _, option := range options {
		option(&s)
	}
	return s
}

// room returns how many different chunks the checks may use.
func (s settings) room() int { return len(s.chunks(defaultBatch)) }

// chunks returns up to n different chunks, around the point of the bounds that
// is nearest the origin.
func (s settings) chunks(n int) []streaming.Coord {
	span := func(lo, hi int32, reach int64) (int32, int32) {
		middle := int64(min(max(0, lo), hi))
		return int32(max(middle-reach, int64(lo))), int32(min(middle+reach, int64(hi)))
	}
	var found []streaming.Coord
	for reach := int64(1); len(found) < n && reach <= 2*int64(n); reach *= 2 {
		var box streaming.Box
		box.Min.X, box.Max.X = span(s.bounds.Min.X, s.bounds.Max.X, reach)
		box.Min.Y, box.Max.Y = span(s.bounds.Min.Y, s.bounds.Max.Y, reach)
		box.Min.Z, box.Max.Z = span(s.bounds.Min.Z, s.bounds.Max.Z, reach)
		found = found[:0]
		for c := range box.All() {
			if found = append(found, c); len(found) == n {
				break
			}
		}
	}
	return found
}

// fit shortens a record's size to what the store takes.
func (s settings) fit(size int) int {
	if s.maxRecord > 0 {
		return min(size, s.maxRecord)
	}
	return size
}
