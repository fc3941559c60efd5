package storetest

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/chunkstream/chunkstream/streaming"
)

// index returns the store's index if a streamer would use it, and otherwise nil.
func (s *subject) index() streaming.IndexedStore {
	if index, ok := s.store.(streaming.IndexedStore); ok && index.Indexes(s.store) {
		return index
	}
	return nil
}

// indexed makes a check pass for a store that has no index.
func indexed(check func(*subject) error) func(*subject) error {
	return func(s *subject) error {
		if s.index() == nil {
			return nil
		}
		return check(s)
	}
}

// ask calls Lacks. Each answer starts as true, so that one left unset hides a record.
func (s *subject) ask(chunks []streaming.Coord) ([]bool, error) {
	question, lacks := slices.Clone(chunks), slices.Repeat([]bool{true}, len(chunks))
	if err := s.index().Lacks(s.ctx, question, lacks); err != nil {
		return nil, fmt.Errorf("Lacks of %d chunks: %w", len(chunks), err)
	}
	if !slices.Equal(question, chunks) {
		return nil, errors.New("Lacks changed its list of chunks")
	}
	return lacks, nil
}

func hidden(c streaming.Coord) error {
	return fmt.Errorf("Lacks gave true for chunk %v, which has a record", c)
}

// hidesNone returns nil unless the store says that it lacks one of the records.
func (s *subject) hidesNone(records []streaming.Record) error {
	if s.index() == nil {
		return nil
	}
	chunks := make([]streaming.Coord, len(records))
	for i, r := range records {
		chunks[i] = r.Pos
	}
	lacks, err := s.ask(chunks)
	if i := slices.Index(lacks, true); i >= 0 {
		return hidden(chunks[i])
	}
	return err
}

func ownIndex(s *subject) error {
	type wrapper struct{ streaming.IndexedStore }
	if index := s.index(); index.Indexes(wrapper{index}) || index.Indexes(&wrapper{index}) {
		return errors.New("Indexes is true of a wrapper, whose Load may find other records")
	}
	return nil
}

// lacksOnlyUnsaved asks about saved and unsaved chunks together, each of them twice.
func lacksOnlyUnsaved(s *subject) error {
	chunks := s.chunks(defaultBatch)
	if _, err := s.ask(nil); err != nil {
		return err
	}
	saved := map[streaming.Coord]bool{}
	var batch []streaming.Record
	for i := 0; i < len(chunks); i += 3 {
		saved[chunks[i]] = true
		batch = append(batch, streaming.Record{Pos: chunks[i], Data: s.noise(i, i%2)})
	}
	if err := s.save(batch...); err != nil {
		return err
	}
	chunks = slices.Repeat(chunks, 2)
	lacks, err := s.ask(chunks)
	for i, lacking := range lacks {
		if lacking && saved[chunks[i]] {
			return hidden(chunks[i])
		}
	}
	return err
}

// lacksDuringSaves saves chunks one after another. Once Save has returned, or a Load
// has found the record, the chunk must not be lacking.
func lacksDuringSaves(s *subject) error {
	batch := s.records(s.chunks(40), 0, 10)
	if _, err := s.ask([]streaming.Coord{batch[0].Pos}); err != nil {
		return err
	}
	var saveErr, readErr error
	var done atomic.Bool
	var wg sync.WaitGroup
	wg.Go(func() {
		defer done.Store(true)
		for i := 0; i < len(batch) && saveErr == nil; i++ {
			saveErr = s.roundTrip(batch[i])
		}
	})
	for next := 0; next < len(batch) && readErr == nil && !done.Load(); {
		runtime.Gosched() // WebAssembly has one thread, and does not preempt
		var found bool
		if _, found, readErr = s.store.Load(s.ctx, batch[next].Pos); found {
			next++
			readErr = s.hidesNone(batch[:next])
		}
	}
	wg.Wait()
	return errors.Join(saveErr, readErr)
}
