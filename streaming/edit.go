package streaming

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chunkstream/chunkstream/internal/soa"
)

const (
	// encodesPerTick keeps a burst of saves from making one frame long. A
	// backlog above its square raises it, so that encoding keeps up with any rate of edits.
	encodesPerTick = 32
	// flushPatience is how long Flush offers other records to a store that refuses each.
	flushPatience = 2 * time.Second
)

// edits follows each edit until a store has it:
//
//	Edit → dirty → toEncode → saver → store
//
// A chunk is unsaved all the way, and an unsaved chunk never loses its row. So
// a chunk is read from the store only when the store has its latest version.
type edits struct {
	fresh     []Coord // edited since the last tick
	isFresh   map[Coord]bool
	unsaved   int
	toEncode  fifo[soa.ChunksHandle] // may name a chunk twice
	saver     *saver                 // nil without a store
	saved     []Coord
	withSaver int // chunks that it had yet to save when last asked

	encodeErrs map[Coord]error // such chunks stay dirty
	encodeErr  error           // the latest of them
	saveErr    error
	failures   int // rounds of saving that failed in a row
	retryAt    uint32
	sweeping   int // how much of toEncode stood there after the last sweep
	sweptAt    uint32
}

func (e *edits) err() error {
	if e.saveErr == nil && len(e.encodeErrs) > 0 {
		return e.encodeErr
	}
	return e.saveErr
}

func (e *edits) errFor(c Coord) error {
	if err := e.encodeErrs[c]; err != nil {
		return err
	}
	return e.saveErr
}

// Edit lets change alter a resident chunk, and marks the chunk unsaved. The next
// tick hands it to the sink again, at no cost to the budget. change must not
// keep the pointer. A program that reads chunks on other goroutines should
// store a new value through it instead of altering the old one.
func (s *Streamer[T]) Edit(c Coord, change func(*T)) error {
	row, ok := s.residentRow(c)
	switch {
	case s.closed:
		return fmt.Errorf("edit chunk %v: %w", c, ErrClosed)
	case !ok:
		return fmt.Errorf("edit chunk %v: %w", c, ErrNotResident)
	case change == nil:
		return fmt.Errorf("edit chunk %v: %w: the function is nil", c, ErrInvalid)
	}
	e := &s.edits
	if !e.isFresh[c] {
		if e.isFresh == nil {
			e.isFresh = map[Coord]bool{}
		}
		e.isFresh[c], e.fresh = true, append(e.fresh, c)
	}
	// Marked afterwards, even after a panic, so that a Flush inside change cannot clear the mark.
	defer s.markDirty(row)
	change(&s.chunks.Payload()[row])
	return nil
}

func (s *Streamer[T]) markDirty(row int) {
	s.chunks.Dirty()[row] = true
	if unsaved := &s.chunks.Unsaved()[row]; !*unsaved {
		*unsaved = true
		s.edits.unsaved++
	}
}

// Flush saves every edit made so far, and waits until the store has them or ctx
// ends. If it returns nil they survive a crash. After an error they are still
// held, and later ticks try again. Without a store it does nothing.
func (s *Streamer[T]) Flush(ctx context.Context) error {
	e := &s.edits
	if e.saver == nil {
		return nil
	}
	// A round that is under way may fail for a cause mended since, so only a new one counts.
	if err := e.saver.wait(ctx); err != nil {
		return fmt.Errorf("flush: %w", err)
	}
	s.collectSaves()
	s.sweep()
	s.encode(e.toEncode.len())
	e.saver.start(flushPatience)
	if err := e.saver.wait(ctx); err != nil {
		return fmt.Errorf("flush: %w", err)
	}
	s.collectSaves()
	if e.unsaved == 0 {
		return nil
	}
	var encodeErr error
	if len(e.encodeErrs) > 0 {
		encodeErr = e.encodeErr
	}
	return fmt.Errorf("edited chunks left unsaved (%d): %w", e.unsaved, errors.Join(e.saveErr, encodeErr))
}

func (s *Streamer[T]) publishEdits() {
	e := &s.edits
	n := len(e.fresh) // the sink may edit too, for the next tick
	for _, c := range e.fresh[:n] {
		delete(e.isFresh, c)
		if row, ok := s.residentRow(c); ok {
			if s.config.Sink != nil {
				s.config.Sink.Put(int(s.chunks.Slot()[row]), c, s.chunks.Payload()[row])
			}
			s.changes.Append(Change{Kind: ChunkEdited, Pos: c})
		}
	}
	e.fresh = append(e.fresh[:0], e.fresh[n:]...)
}

// saveQueueFull reports whether loads must wait. Edited chunks that are resident
// take no extra memory, so they count only while saving fails.
func (s *Streamer[T]) saveQueueFull() bool {
	e, limit := &s.edits, s.config.MaxUnsaved
	return e.saver != nil && e.unsaved >= limit && (e.err() != nil || max(e.withSaver, s.census.all(Held)) >= limit)
}

func (s *Streamer[T]) saveSoon(row int) {
	if s.edits.unsaved > 0 && s.edits.saver != nil && s.chunks.Dirty()[row] {
		s.edits.toEncode.push(s.chunks.Handle(row))
	}
}

// save does a tick's share of saving.
func (s *Streamer[T]) save() {
	e := &s.edits
	if e.saver == nil || e.unsaved == 0 {
		e.sweptAt = s.now
		return
	}
	s.collectSaves()
	since, troubled := int(min(s.now-e.sweptAt, maxTicks)), s.saveQueueFull() || len(e.encodeErrs) > 0
	if e.sweeping == 0 && (since >= s.config.AutosaveTicks || troubled && since >= s.config.RetryTicks) {
		s.sweep()
	}
	s.encode(max(encodesPerTick, e.toEncode.len()/encodesPerTick))
	if e.failures == 0 || reached(s.now, e.retryAt) {
		e.saver.start(0)
	}
}

// sweep lines up every dirty chunk for encoding.
func (s *Streamer[T]) sweep() {
	s.edits.sweptAt = s.now
	if s.edits.unsaved == 0 {
		return
	}
	for row, dirty := range s.chunks.Dirty() {
		if dirty {
			s.edits.toEncode.push(s.chunks.Handle(row))
		}
	}
	s.edits.sweeping = s.edits.toEncode.len()
}

func (s *Streamer[T]) encode(limit int) {
	e := &s.edits
	for limit > 0 && e.toEncode.len() > 0 {
		e.sweeping = max(e.sweeping-1, 0)
		row, ok := s.chunks.Row(e.toEncode.pop())
		if !ok || !s.chunks.Dirty()[row] {
			continue
		}
		limit--
		c := s.pos(row)
		data, err := s.encodeRow(row)
		if err != nil {
			e.encodeErr = fmt.Errorf("encode chunk %v: %w", c, err)
			e.encodeErrs[c] = e.encodeErr
			continue
		}
		delete(e.encodeErrs, c)
		s.chunks.Dirty()[row] = false
		e.saver.put(Record{c, bytes.Clone(data)}) // the codec may have returned the chunk's own memory
	}
}

func (s *Streamer[T]) encodeRow(row int) (data []byte, err error) {
	defer catchPanic(&err)
	return s.config.Codec.Encode(s.chunks.Payload()[row])
}

// collectSaves takes in what the saver has done.
func (s *Streamer[T]) collectSaves() {
	e := &s.edits
	var ended bool
	var err error
	e.saved, ended, err = e.saver.collect(e.saved[:0])
	e.withSaver = e.saver.len()
	for _, c := range e.saved {
		p, bit := s.demand.locate(c)
		if p == nil || !p.known.Has(bit) {
			continue // listed twice, and already let go
		}
		row := int(p.rows[bit])
		if s.chunks.Dirty()[row] || !s.chunks.Unsaved()[row] {
			continue
		}
		s.chunks.Unsaved()[row] = false
		e.unsaved--
		if s.state(row) == Held {
			s.unblockAll() // it may be among them, and must not be reopened twice
			s.removeRow(row, p, bit)
		}
	}
	switch {
	case ended && err != nil && e.unsaved > 0:
		e.saveErr = fmt.Errorf("save: %w", err)
		e.failures++
		e.retryAt = s.now + s.config.backOff(e.failures)
	case ended || e.unsaved == 0:
		e.saveErr, e.failures = nil, 0
	}
}
