//go:build unix || windows

package store

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"os"
	"slices"
	"sort"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store/internal/boltpage"
)

// salvageBatch is how many bytes of records a salvage gathers before it writes them.
const salvageBatch = 16 << 20

// A salvager copies the records that the file's tree leads to, and searches all pages
// only for the keys under its broken parts. Nothing but the tree shows that a record was
// committed: a failed save leaves sound records behind, and the next save takes its number.
type salvager struct {
	ctx      context.Context
	source   *os.File
	size     int64
	header   Header
	progress Progress

	// lastSave is the number of the tree's save. If a meta page is lost, a later may have been committed.
	lastSave   uint64
	maybeLater bool
	stated     tally  // as the tree has it, or zero
	free       []bool // by page; nil if unknown
	gaps       []gap  // in order
	sawHeader  bool
	copied     map[string]origin // by key

	to           *draft
	pending      []entry
	pendingBytes int
}

// A gap is the keys between two others, for which the tree does not speak. An end that is nil is open.
type gap struct{ after, before []byte }

type origin struct {
	place place
	save  uint64
}

// place is where a record was found. A record from a later place is more surely the committed one.
type place uint8

const (
	anyPage   place = iota
	pageInUse       // by the list of free pages, which has no checksum
	inTree
)

func (s *salvager) run() error {
	s.gaps, s.maybeLater = []gap{{}}, true
	if m, err := boltpage.LatestMeta(s.source); err == nil {
		s.maybeLater = !boltpage.BothMetasSound(s.source, m)
		if !s.maybeLater && m.Pages < uint64(s.size/m.PageSize) {
			s.size = int64(m.Pages) * m.PageSize // no commit wrote past here
		}
		if !s.maybeLater {
			s.free = boltpage.FreePages(s.source, s.size, m)
		}
		if err := s.follow(m); err != nil {
			return err
		}
	}
	if err := s.search(); err != nil {
		return err
	}
	if !s.sawHeader && len(s.copied) == 0 {
		return errNothingLeft
	}
	if err := s.write(); err != nil {
		return err
	}
	return s.dropSurplus()
}

// follow copies the records of the tree, and notes its gaps.
func (s *salvager) follow(m *boltpage.Meta) error {
	if !s.maybeLater {
		s.lastSave = math.MaxUint64 // unless the tally is found
	}
	var stated contents
	for e, ok := range boltpage.Follow(s.source, s.size, m, infoBucket, func(int) {}) {
		if err := s.checkHeader(e); err != nil {
			return err
		}
		if ok && bytes.Equal(e.Key, tallyKey) && stated.readTally(e.Value) {
			s.lastSave, s.stated = stated.save, stated.tally
		}
	}
	var found tally
	var last []byte
	var gaps []gap
	done, pages := 0, int(s.size/m.PageSize)
	for e, ok := range boltpage.Follow(s.source, s.size, m, chunksBucket, func(span int) {
		done += span
		s.progress.report(done, 2*pages) // the search is the other half
	}) {
		r, inGap := record(e.Value), len(gaps) > 0 && gaps[len(gaps)-1].before == nil
		if !ok || !soundRecord(e.Key, r) || r.save() > s.lastSave || bytes.Compare(e.Key, last) <= 0 {
			if !inGap {
				gaps = append(gaps, gap{after: last})
			}
			continue
		}
		last = bytes.Clone(e.Key)
		if inGap {
			gaps[len(gaps)-1].before = last
		}
		found.add(last)
		if err := cmp.Or(s.ctx.Err(), s.take(last, r, inTree)); err != nil {
			return err
		}
	}
	// If the tally misses records and no gap explains it, they could be anywhere.
	if len(gaps) > 0 || found == s.stated {
		s.gaps = gaps
	}
	return nil
}

func soundRecord(key []byte, r record) bool { return len(key) >= coordSize && r.check(key) == nil }

// checkHeader returns an error if e is the header of another world or a later format.
func (s *salvager) checkHeader(e boltpage.Element) error {
	if !bytes.Equal(e.Key, headerKey) {
		return nil
	}
	stored, err := decodeHeader(e.Value)
	if errors.Is(err, ErrDamaged) {
		return nil
	}
	s.sawHeader = true
	return cmp.Or(err, s.header.match(stored))
}

// search looks through every page for what the tree could not give.
func (s *salvager) search() error {
	needed, from := !s.exact() || !s.sawHeader, anyPage
	for e := range boltpage.Scan(s.source, s.size, func(page, pages int) bool {
		from = anyPage
		if page <= len(s.free) && !s.free[page-1] {
			from = pageInUse
		}
		if !needed {
			page = pages
		}
		s.progress.report(pages+page, 2*pages)
		return needed && s.ctx.Err() == nil
	}) {
		err := s.checkHeader(e)
		if err == nil && soundRecord(e.Key, e.Value) && s.wants(e.Key, origin{from, record(e.Value).save()}) {
			err = s.take(e.Key, e.Value, from)
		}
		if err != nil {
			return err
		}
	}
	return s.ctx.Err()
}

// wants reports whether a record from outside the tree is the best of its chunk so far.
func (s *salvager) wants(key []byte, found origin) bool {
	switch had := s.copied[string(key)]; {
	case found.save > s.lastSave:
		return s.maybeLater && found.save > had.save
	case had.save > s.lastSave, found.place < had.place, found.place == had.place && found.save <= had.save:
		return false
	}
	i := sort.Search(len(s.gaps), func(i int) bool { return bytes.Compare(s.gaps[i].after, key) >= 0 })
	return i > 0 && (s.gaps[i-1].before == nil || bytes.Compare(key, s.gaps[i-1].before) < 0)
}

// dropSurplus leaves out the records from free pages, if the others are all that the file had.
func (s *salvager) dropSurplus() error {
	var found tally
	var surplus []string
	for key, from := range s.copied {
		if from.place == anyPage {
			surplus = append(surplus, key)
		} else {
			found.add([]byte(key))
		}
	}
	if s.maybeLater || s.stated.count == 0 || found != s.stated {
		return nil
	}
	return s.to.change(func(in *contents) error {
		for _, key := range surplus {
			delete(s.copied, key)
			if err := in.set([]byte(key), nil); err != nil {
				return err
			}
		}
		return nil
	})
}

// take queues a record for the copy, in the place of any earlier one of its chunk.
func (s *salvager) take(key []byte, r record, from place) error {
	s.copied[string(key)] = origin{from, r.save()}
	s.pending = append(s.pending, entry{bytes.Clone(key), bytes.Clone(r)})
	s.pendingBytes += len(r)
	if s.pendingBytes < salvageBatch {
		return nil
	}
	return s.write()
}

func (s *salvager) write() error {
	entries := s.pending
	s.pending, s.pendingBytes = nil, 0
	return s.to.change(func(in *contents) error { return in.putAll(entries) })
}

func (s *salvager) exact() bool { return len(s.gaps) == 0 && !s.maybeLater }

func (s *salvager) report() SalvageReport {
	report := SalvageReport{Chunks: len(s.copied), Exact: s.exact(), Unsure: map[string][]streaming.Coord{}}
	maps.DeleteFunc(s.copied, func(_ string, o origin) bool { return o.place == inTree })
	for _, key := range slices.Sorted(maps.Keys(s.copied)) {
		name, c := splitKey([]byte(key))
		report.Unsure[string(name)] = append(report.Unsure[string(name)], c)
	}
	return report
}

// save returns the number of the save that wrote the record.
func (r record) save() uint64 { return binary.BigEndian.Uint64(r[atSave:]) }
