package streaming_test

import (
	"context"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"

	. "github.com/chunkstream/chunkstream/streaming"
)

// journal is the store and the source of the serving model. It keeps the Edits of each chunk
// and a log of its batches. Its calls take random times, in a bubble, and fail as it is told.
type journal struct {
	mu      sync.Mutex
	random  *rand.Rand
	records map[Coord]int
	log     []map[Coord]int // the batches since the model last looked; deleted chunks have -1
	faults
}

// faults is what goes wrong.
type faults struct {
	slow     int // one call in so many takes time, or none if it is 0
	outage   bool
	lostAcks bool             // a Save writes, and then fails
	refused  func(Coord) bool // by Save
	failing  func(Coord) bool // in the source
	notReady bool             // is what the failing ones say
	badIndex bool
}

func (j *journal) set(f faults) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.faults = f
}

// dawdle takes from no time to a few ticks, and returns the faults in force when it was called.
func (j *journal) dawdle() faults {
	j.mu.Lock()
	f, wait := j.faults, time.Duration(0)
	if f.slow > 0 && j.random.IntN(f.slow) == 0 {
		wait = time.Duration(j.random.IntN(40)) * time.Millisecond
	}
	j.mu.Unlock()
	time.Sleep(wait)
	return f
}

func (j *journal) find(c Coord) (edits int, found bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	edits, found = j.records[c]
	return edits, found
}

func (j *journal) write(batch map[Coord]int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	maps.Copy(j.records, batch)
	maps.DeleteFunc(j.records, func(_ Coord, edits int) bool { return edits == -1 })
	j.log = append(j.log, batch)
}

func (j *journal) takeLog() []map[Coord]int {
	j.mu.Lock()
	defer j.mu.Unlock()
	log := j.log
	j.log = nil
	return log
}

func (j *journal) generate(_ context.Context, c Coord) (content, error) {
	switch f := j.dawdle(); {
	case f.failing == nil || !f.failing(c):
		return content{Pos: c}, nil
	case f.notReady:
		return content{}, ErrNotReady
	}
	return content{}, errSource
}

// Load answers as of the moment when it was called, however long it takes.
func (j *journal) Load(_ context.Context, c Coord) ([]byte, bool, error) {
	edits, found := j.find(c)
	j.dawdle()
	if !found {
		return nil, false, nil
	}
	return must(new(testCodec).Encode(content{Pos: c, Edits: edits})), true, nil
}

func (j *journal) Save(_ context.Context, records []Record) error {
	f, batch := j.dawdle(), map[Coord]int{}
	switch {
	case f.outage:
		return os.ErrDeadlineExceeded
	case f.refused != nil && slices.ContainsFunc(records, func(r Record) bool { return f.refused(r.Pos) }):
		return ErrRefused
	}
	for _, r := range records {
		batch[r.Pos] = must(new(testCodec).Decode(r.Data)).Edits
	}
	j.write(batch)
	j.dawdle()
	if f.lostAcks {
		return os.ErrDeadlineExceeded
	}
	return nil
}

// indexedJournal also says what it lacks.
type indexedJournal struct{ *journal }

func (j indexedJournal) Indexes(s Store) bool { return s == Store(j) }

func (j indexedJournal) Lacks(_ context.Context, chunks []Coord, lacks []bool) error {
	for i, c := range chunks {
		_, found := j.find(c)
		lacks[i] = !found
	}
	if !j.dawdle().badIndex {
		return nil
	}
	for i := range lacks {
		lacks[i] = true
	}
	return os.ErrDeadlineExceeded
}
