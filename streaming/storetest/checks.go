package storetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/chunkstream/chunkstream/streaming"
)

// A check returns how the store broke one promise, or nil.
type check struct {
	name string
	run  func(*subject) error
	// needs, if set, names the option without which the check cannot run, or returns "".
	needs func(settings) string
}

var checks = []check{
	{name: "a missing record is not an error", run: missingRecord},
	{name: "an empty batch is harmless", run: emptyBatch},
	{name: "any bytes come back", run: anyBytes},
	{name: "every chunk has a record of its own", run: anyChunk},
	{name: "a save replaces the whole record", run: replacing},
	{name: "the later of two records in a batch wins", run: laterWins},
	{name: "a large batch can be saved twice", run: largeBatch},
	{name: "the batch is not changed or kept", run: batchIsTheCallers},
	{name: "the caller owns what Load returns", run: loadedIsTheCallers},
	{name: "a cancelled call does nothing", run: cancelled},
	{name: "goroutines read their own writes", run: concurrent},
	{name: "a reader sees no half of a batch", run: noHalfBatch},
	{name: "List, if there is one, gives each saved chunk once", run: listing},
	{name: "Indexes, if there is one, tells the store from a wrapper", run: indexed(ownIndex)},
	{name: "Lacks, if there is one, answers for each chunk and hides no record", run: indexed(lacksOnlyUnsaved)},
	{name: "Lacks, if there is one, hides no record during saves", run: indexed(lacksDuringSaves)},
	{name: "a refused record fails its whole batch", run: refusal, needs: func(s settings) string {
		if s.maxRecord == 0 {
			return "WithMaxRecordSize"
		}
		return ""
	}},
	{name: "records outlast reopening", run: reopening, needs: func(s settings) string {
		if s.reopener == nil {
			return "WithReopen"
		}
		return ""
	}},
}

func missingRecord(s *subject) error {
	c := s.chunks(2)
	return errors.Join(s.lacks(c[0]), s.save(streaming.Record{Pos: c[0], Data: []byte{1}}), s.lacks(c[1]))
}

// emptyBatch saves nothing, as a streamer does to ask whether the store works.
func emptyBatch(s *subject) error {
	old := s.records(s.chunks(1), 0, 10)
	if err := s.save(old...); err != nil {
		return err
	}
	if err := errors.Join(s.store.Save(s.ctx, nil), s.store.Save(s.ctx, []streaming.Record{})); err != nil {
		return fmt.Errorf("Save of no records: %w", err)
	}
	return s.holds(old...)
}

func anyBytes(s *subject) error {
	c := s.chunks(6)
	return s.roundTrip(
		streaming.Record{Pos: c[0]},
		streaming.Record{Pos: c[1], Data: []byte{}},
		streaming.Record{Pos: c[2], Data: []byte{0}},
		streaming.Record{Pos: c[3], Data: []byte("\xff\x00'\"\\\r\n")[:s.fit(7)]},
		streaming.Record{Pos: c[4], Data: s.noise(1, 1<<20+1)},
		streaming.Record{Pos: c[5], Data: make([]byte, s.fit(largeRecord))},
	)
}

// anyChunk uses chunks that a careless key would confuse: by dropping an axis, a
// sign or high bits, or by joining digits.
func anyChunk(s *subject) error {
	chunks := s.chunks(27)
	add := func(x, y, z int32) {
		if c := (streaming.Coord{X: x, Y: y, Z: z}); s.bounds.Contains(c) && !slices.Contains(chunks, c) {
			chunks = append(chunks, c)
		}
	}
	lo, hi := s.bounds.Min, s.bounds.Max
	add(lo.X, lo.Y, lo.Z)
	add(hi.X, hi.Y, hi.Z)
	add(lo.X, hi.Y, lo.Z)
	add(1, 11, 1)
	add(11, 1, 1)
	add(1, 1, 11)
	for _, v := range []int32{1 << 8, 1 << 16, 1 << 30} {
		add(v, 0, 0)
		add(0, v, 0)
		add(0, 0, v)
	}
	return s.roundTrip(s.records(chunks, 0, 8)...)
}

func replacing(s *subject) error {
	for seed, size := range []int{5000, 3, 0, 70_000, 10} {
		if err := s.roundTrip(s.records(s.chunks(1), seed, size)...); err != nil {
			return err
		}
	}
	return nil
}

func laterWins(s *subject) error {
	c := s.chunks(min(2, s.maxBatch/2))
	batch := make([]streaming.Record, min(100, s.maxBatch))
	for i := range batch {
		batch[i] = streaming.Record{Pos: c[i%len(c)], Data: []byte{byte(i)}}
	}
	if err := s.save(batch...); err != nil {
		return err
	}
	return s.holds(batch[len(batch)-len(c):]...)
}

// largeBatch saves twice, as a streamer does when it never heard the first answer.
func largeBatch(s *subject) error {
	batch := s.records(s.chunks(s.maxBatch), 0, 100)
	if err := s.save(batch...); err != nil {
		return err
	}
	return s.roundTrip(batch...)
}

func batchIsTheCallers(s *subject) error {
	chunks := s.chunks(minRoom)
	chunks[0], chunks[5] = chunks[5], chunks[0] // out of any order that the store may sort by
	batch, want := s.records(chunks, 0, 50), s.records(chunks, 0, 50)
	if err := s.save(batch...); err != nil {
		return err
	}
	for i, r := range batch {
		if r.Pos != want[i].Pos || !bytes.Equal(r.Data, want[i].Data) {
			return fmt.Errorf("Save changed or moved record %d of its batch", i)
		}
		clear(r.Data)
	}
	clear(batch)
	if err := s.holds(want...); err != nil {
		return fmt.Errorf("after the caller reused the batch: %w", err)
	}
	return nil
}

func loadedIsTheCallers(s *subject) error {
	chunks := s.chunks(2)
	want := s.records(chunks, 0, 50)
	if err := s.save(s.records(chunks, 0, 50)...); err != nil {
		return err
	}
	loaded, _, err := s.store.Load(s.ctx, chunks[0])
	if err := errors.Join(err, s.holds(want[1])); err != nil {
		return err
	}
	if !bytes.Equal(loaded, want[0].Data) {
		return errors.New("the bytes of one Load are wrong after the next")
	}
	clear(loaded)
	if err := s.holds(want[0]); err != nil {
		return fmt.Errorf("after the caller changed what Load returned: %w", err)
	}
	return nil
}

func cancelled(s *subject) error {
	ctx, cancel := context.WithCancel(s.ctx)
	cancel()
	c := s.chunks(1)[0]
	if err := s.store.Save(ctx, []streaming.Record{{Pos: c}}); !errors.Is(err, context.Canceled) {
		return fmt.Errorf("Save with a cancelled context must wrap context.Canceled; it gave %s", fmt.Sprint(err))
	}
	if _, _, err := s.store.Load(ctx, c); !errors.Is(err, context.Canceled) {
		return fmt.Errorf("Load with a cancelled context must wrap context.Canceled; it gave %s", fmt.Sprint(err))
	}
	return s.lacks(c)
}

func concurrent(s *subject) error {
	chunks := s.chunks(4)
	errs := make([]error, len(chunks))
	var wg sync.WaitGroup
	for g, c := range chunks {
		wg.Go(func() {
			for i := 0; i < 25 && errs[g] == nil; i++ {
				errs[g] = s.roundTrip(streaming.Record{Pos: c, Data: s.noise(100*g+i, 1000*i)})
			}
		})
	}
	wg.Wait()
	return errors.Join(errs...)
}

// noHalfBatch saves one rising number to several chunks at a time. Whichever
// chunk a reader looks at next, the number must never fall.
func noHalfBatch(s *subject) error {
	chunks := s.chunks(min(minRoom, s.maxBatch))
	saveVersion := func(version byte) error {
		batch := make([]streaming.Record, len(chunks))
		for i, c := range chunks {
			batch[i] = streaming.Record{Pos: c, Data: []byte{version}}
		}
		return s.save(batch...)
	}
	saveErr := saveVersion(0)
	var done atomic.Bool
	var wg sync.WaitGroup
	wg.Go(func() {
		defer done.Store(true)
		for version := byte(1); version <= 40 && saveErr == nil; version++ {
			saveErr = saveVersion(version)
		}
	})
	readErr := func() error {
		for i, newest := 0, byte(0); !done.Load(); i++ {
			runtime.Gosched() // WebAssembly has one thread, and does not preempt
			c := chunks[i%len(chunks)]
			data, _, err := s.store.Load(s.ctx, c)
			if err != nil {
				return fmt.Errorf("Load of chunk %v during a save: %w", c, err)
			}
			if len(data) != 1 || data[0] < newest {
				return fmt.Errorf("Load of chunk %v gave %v, after another chunk was seen from batch %d", c, data, newest)
			}
			newest = data[0]
		}
		return nil
	}()
	wg.Wait()
	return errors.Join(saveErr, readErr)
}

// listing checks the method that package lod looks for on a store.
func listing(s *subject) error {
	lister, ok := s.store.(interface {
		List(context.Context) iter.Seq2[streaming.Coord, error]
	})
	if !ok {
		return nil
	}
	chunks := s.chunks(defaultBatch)
	batch := s.records(chunks[1:], 0, 0)
	if err := errors.Join(s.save(batch...), s.save(batch[0])); err != nil {
		return err
	}
	unlisted := map[streaming.Coord]bool{}
	for _, r := range batch {
		unlisted[r.Pos] = true
	}
	for c, err := range lister.List(s.ctx) {
		if err != nil {
			return fmt.Errorf("List: %w", err)
		}
		if !unlisted[c] {
			return fmt.Errorf("List gave chunk %v, which has no record or was listed before", c)
		}
		delete(unlisted, c)
	}
	if len(unlisted) > 0 {
		return fmt.Errorf("List left out %d of %d chunks", len(unlisted), len(batch))
	}
	return nil
}

func refusal(s *subject) error {
	c := s.chunks(3)
	old := s.records(c[:1], 0, 10)
	if err := s.save(old...); err != nil {
		return err
	}
	tooLarge := make([]byte, s.maxRecord+1)
	for _, batch := range [][]streaming.Record{
		{{Pos: c[0]}, {Pos: c[1], Data: tooLarge}},
		{{Pos: c[1], Data: tooLarge}, {Pos: c[2]}},
	} {
		err := s.store.Save(s.ctx, batch)
		if !errors.Is(err, streaming.ErrRefused) && !errors.Is(err, streaming.ErrLimit) && !errors.Is(err, streaming.ErrInvalid) {
			return fmt.Errorf("Save of a record of %d bytes must wrap streaming.ErrRefused, ErrLimit or ErrInvalid; it gave %s", len(tooLarge), fmt.Sprint(err))
		}
	}
	if err := errors.Join(s.holds(old...), s.lacks(c[1]), s.lacks(c[2])); err != nil {
		return fmt.Errorf("part of a refused batch was saved: %w", err)
	}
	return s.roundTrip(streaming.Record{Pos: c[1], Data: tooLarge[1:]})
}

func reopening(s *subject) error {
	for seed := range 2 {
		batch := s.records(s.chunks(minRoom), seed, 3000)
		if err := s.save(batch...); err != nil {
			return err
		}
		s.reopen()
		if err := s.holds(batch...); err != nil {
			return fmt.Errorf("after reopening: %w", err)
		}
	}
	return nil
}
