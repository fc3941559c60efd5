package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/synadia-io/orbit.go/jetstreamext"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/format"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/jet"
)

// MaxRecordSize is the most bytes that a [DB] saves for one chunk, before compression.
const MaxRecordSize = format.MaxRecordSize

// maxBatchBytes bounds the frames inside an atomic batch, which NATS holds in
// memory and replicates in one burst. Frames beyond it go ahead as parts.
const maxBatchBytes = 8 << 20

// Save writes all of the records or none, and returns nil once NATS has stored
// them. Of two for one chunk, the later wins.
//
// It refuses the batch with [ErrNotOwner] unless this server owns the area of
// every record. It does so too, and the error then also wraps
// [streaming.ErrStale], if another server has saved one of the chunks since this
// one read it. It refuses with [streaming.ErrLimit] a record over
// [MaxRecordSize], and a batch whose records and areas together are more than
// NATS allows, which is 1,000 by default.
//
// After any other error the batch may have been written, whole.
func (db *DB) Save(ctx context.Context, batch []streaming.Record) error {
	return db.call(ctx, func(ctx context.Context) error {
		if len(batch) == 0 {
			return db.checkEnd(ctx) // the streamer asks whether the store works
		}
		limit := db.stream.MaxMessage()
		err := db.saveOnce(ctx, batch)
		// Asking the leader also shows a max_msg_size that was lowered since Open.
		if jet.TooLarge(err) && db.checkEnd(ctx) == nil && db.stream.MaxMessage() < limit {
			return db.saveOnce(ctx, batch)
		}
		return err
	})
}

func (db *DB) saveOnce(ctx context.Context, batch []streaming.Record) error {
	s := &save{DB: db}
	if err := s.pack(batch); err != nil {
		return err
	}
	return db.inTurn(ctx, func() error { return s.write(ctx) })
}

// save is one call of Save.
type save struct {
	*DB
	entries []entry
	touched []streaming.Coord // areas
	unsure  bool              // an attempt to commit has an unknown outcome
}

type entry struct {
	pos     streaming.Coord
	message *nats.Msg
	// For a record in parts: the upload, and the sequences of its first and last part so far.
	upload      string
	first, last uint64
}

func (s *save) pack(batch []streaming.Record) error {
	chunks, areas := make(map[streaming.Coord]bool, len(batch)), map[streaming.Coord]bool{}
	for _, r := range slices.Backward(batch) {
		frame, err := format.Pack(r.Data)
		if err != nil {
			return atChunk(r.Pos, err)
		}
		if chunks[r.Pos] {
			continue
		}
		chunks[r.Pos] = true
		m := &nats.Msg{Subject: s.name.Chunk(r.Pos), Header: nats.Header{format.ServerHeader: {s.id}}, Data: frame}
		s.entries = append(s.entries, entry{pos: r.Pos, message: m})
		if area := s.areas.Of(r.Pos); !areas[area] {
			areas[area], s.touched = true, append(s.touched, area)
		}
	}
	slices.Reverse(s.entries)
	return nil
}

func (s *save) write(ctx context.Context) error {
	if err := s.permitted(); err != nil {
		return err
	}
	if err := s.replaceable(ctx); err != nil {
		return err
	}
	for _, e := range s.entries {
		s.ledger.Saving(e.pos)
	}
	s.hasSaved.Store(true)
	var first uint64
	err := s.uploadLarge(ctx)
	if err == nil {
		err = s.stream.Retry(ctx, func(ctx context.Context) (err error) {
			first, err = s.commit(ctx)
			return err
		})
	}
	switch {
	case err == nil:
		s.dropOldParts(ctx, first)
	case !s.unsure:
		s.dropOwnParts(ctx)
	case errors.Is(err, ErrNotOwner):
		// It must not wrap ErrNotOwner, which promises that nothing was written.
		return fmt.Errorf("NATS did not say whether it stored the batch, and then: %s", err.Error())
	}
	return err
}

// replaceable refuses a batch that NATS would store only up to a chunk that it cannot read.
func (s *save) replaceable(ctx context.Context) error {
	for _, e := range s.entries {
		if _, seen := s.unreadable.Load(e.pos); !seen {
			continue
		}
		_, err := s.confirm(ctx, e.message.Subject, 0)
		if errors.Is(err, errUnreadable) {
			err = errJammed
		}
		if err != nil {
			return atChunk(e.pos, err)
		}
		s.unreadable.Delete(e.pos)
	}
	return nil
}

// jam returns the error for a chunk that has cut an earlier attempt short, if there is one.
func (s *save) jam(ctx context.Context) error {
	if some, err := s.stream.Jammed(ctx, ""); err != nil || !some {
		return err
	}
	for _, e := range s.entries {
		switch jammed, err := s.stream.Jammed(ctx, e.message.Subject); {
		case err != nil:
			return err
		case jammed:
			return atChunk(e.pos, errJammed)
		}
	}
	return nil
}

// permitted is what this server knows against the save. The fence has the last word.
func (s *save) permitted() error {
	if loss := s.stream.Lost(); loss != nil {
		return loss
	}
	for _, e := range s.entries {
		standing, stale := s.ledger.Check(e.pos)
		if stale {
			return atChunk(e.pos, fmt.Errorf("%w of the latest version: %w; discard the edit", ErrNotOwner, errStale))
		}
		if err := mustHold(standing); err != nil {
			return atChunk(e.pos, err)
		}
	}
	return nil
}

// commit makes one attempt. The batch starts with a message for each area, which
// must follow this server's last one there. That is the fence: a claim by another
// server comes between the two, and NATS then refuses the whole batch. Since each
// save moves the fence, a save that was delayed cannot land after a later one.
func (s *save) commit(ctx context.Context) (first uint64, err error) {
	if err := s.permitted(); err != nil {
		return 0, err
	}
	if s.unsure {
		if err := s.jam(ctx); err != nil {
			return 0, err
		}
	}
	batch := make([]*nats.Msg, 0, len(s.touched)+len(s.entries))
	for _, area := range s.touched {
		_, fence := s.ledger.Standing(area)
		batch = append(batch, s.ownerMessage(area, s.id, fence))
	}
	for _, e := range s.entries {
		batch = append(batch, e.message)
	}
	switch first, err = s.stream.Commit(ctx, batch); {
	case err == nil:
		for i, area := range s.touched {
			s.ledger.Fenced(area, first+uint64(i))
		}
		return first, nil
	case jet.Fenced(err):
		return 0, s.rereadOwners(ctx)
	case jet.Code(err) == jetstreamext.JSErrCodeBatchPublishExceedsLimit:
		return 0, fmt.Errorf("%w: %d records in %d areas: %w", streaming.ErrLimit, len(s.entries), len(s.touched), err)
	case s.stream.Refused(err):
		return 0, err
	}
	s.unsure = true
	for _, area := range s.touched {
		s.ledger.Doubt(area)
	}
	return 0, err
}

// rereadOwners learns what moved a fence: a rival, or a save of this server that had timed out.
func (s *save) rereadOwners(ctx context.Context) error {
	for _, area := range s.touched {
		if _, _, err := s.owner(ctx, area); err != nil {
			return err
		}
	}
	return jet.ErrAgain
}
