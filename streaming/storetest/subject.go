package storetest

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/chunkstream/chunkstream/streaming"
)

// subject is the store of one check.
type subject struct {
	settings
	ctx    context.Context
	store  streaming.Store
	reopen func()
}

// noise returns bytes that do not compress, the same for the same seed.
func (s *subject) noise(seed, size int) []byte {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], uint64(seed))
	data := make([]byte, s.fit(size))
	_, _ = rand.NewChaCha8(key).Read(data)
	return data
}

// records gives each chunk bytes of its own, which differ from seed to seed.
func (s *subject) records(chunks []streaming.Coord, seed, size int) []streaming.Record {
	batch := make([]streaming.Record, len(chunks))
	for i, c := range chunks {
		batch[i] = streaming.Record{Pos: c, Data: s.noise(seed*len(chunks)+i, size)}
	}
	return batch
}

// save writes records in batches that the store takes.
func (s *subject) save(records ...streaming.Record) error {
	for batch := range slices.Chunk(records, s.maxBatch) {
		if err := s.store.Save(s.ctx, batch); err != nil {
			return fmt.Errorf("Save of %d records, the first for chunk %v: %w", len(batch), batch[0].Pos, err)
		}
	}
	return nil
}

// holds returns nil if Load gives each of the records, and Lacks hides none.
func (s *subject) holds(records ...streaming.Record) error {
	if err := s.hidesNone(records); err != nil {
		return err
	}
	for _, want := range records {
		got, found, err := s.store.Load(s.ctx, want.Pos)
		if err != nil {
			return fmt.Errorf("Load of chunk %v: %w", want.Pos, err)
		}
		if !found || !bytes.Equal(got, want.Data) {
			return fmt.Errorf("Load of chunk %v gave %.16x (%d bytes, found %v); want %.16x (%d bytes, found true)",
				want.Pos, got, len(got), found, want.Data, len(want.Data))
		}
	}
	return nil
}

func (s *subject) roundTrip(records ...streaming.Record) error {
	if err := s.save(records...); err != nil {
		return err
	}
	return s.holds(records...)
}

// lacks returns nil if Load finds no record for c.
func (s *subject) lacks(c streaming.Coord) error {
	_, found, err := s.store.Load(s.ctx, c)
	if err != nil {
		return fmt.Errorf("Load of chunk %v, which has no record, must give no error: %w", c, err)
	}
	if found {
		return fmt.Errorf("Load found a record for chunk %v, which should have none", c)
	}
	return nil
}
