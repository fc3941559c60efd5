package cluster

import (
	"context"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/chunkstream/chunkstream/streaming/cluster/internal/format"
)

// Removing parts only saves room, so a save waits no longer than this for it.
const purgeTimeout = 10 * time.Second

// uploadLarge sends ahead, in parts, each frame that does not fit in a message
// or in the batch. Parts need no fence: nothing reads them until the batch commits.
func (s *save) uploadLarge(ctx context.Context) error {
	partSize, room := format.PartSize(s.stream.MaxMessage()), maxBatchBytes
	for i := range s.entries {
		e := &s.entries[i]
		if size := len(e.message.Data); size <= min(partSize, room) {
			room -= size
		} else if err := s.upload(ctx, e, partSize); err != nil {
			return atChunk(e.pos, err)
		}
	}
	return nil
}

func (s *save) upload(ctx context.Context, e *entry, partSize int) error {
	s.ledger.SetInParts(e.pos, true)
	upload := format.Upload{ID: newID()}
	e.upload = upload.ID
	for data := range slices.Chunk(e.message.Data, partSize) {
		part := &nats.Msg{Subject: s.name.Part(e.pos, upload.ID, upload.Parts), Data: data}
		err := s.stream.Retry(ctx, func(ctx context.Context) error {
			sequence, err := s.stream.Publish(ctx, part)
			e.last = max(e.last, sequence)
			return err
		})
		if err != nil {
			return err
		}
		upload.Parts++
		if upload.Parts == 1 {
			e.first = e.last
		}
	}
	e.message.Data = nil
	e.message.Header.Set(format.PartsHeader, upload.String())
	return nil
}

// dropOldParts removes the parts that the committed batch has put out of use.
// Only messages older than the batch's own go, so a purge that arrives late
// cannot harm a later save.
func (s *save) dropOldParts(ctx context.Context, committed uint64) {
	ctx, cancel := context.WithTimeout(ctx, purgeTimeout)
	defer cancel()
	for _, e := range s.entries {
		before := committed
		if e.upload != "" {
			before = e.first
		}
		if s.ledger.SetInParts(e.pos, e.upload != "") && s.stream.Purge(ctx, s.name.Parts(e.pos), before) != nil {
			s.ledger.SetInParts(e.pos, true) // the chunk's next save tries again
		}
	}
}

// dropOwnParts removes the uploads of a batch that is known not to have committed.
// What it misses goes at the chunk's next save.
func (s *save) dropOwnParts(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, purgeTimeout)
	defer cancel()
	for _, e := range s.entries {
		if e.last != 0 && s.stream.Purge(ctx, s.name.Upload(e.pos, e.upload), e.last+1) != nil {
			return
		}
	}
}
