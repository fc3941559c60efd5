package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/format"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/jet"
	"github.com/chunkstream/chunkstream/streaming/internal/keep"
)

// errReplaced means that a record was saved anew while its parts were being read.
var errReplaced = errors.New("replaced while being read")

// Load returns the bytes that any server last saved for c, and whether there are
// any. It needs no claim. The error for a damaged record wraps [streaming.ErrCorrupt].
//
// It also ends the refusal of a stale chunk (see [DB.Save]), so drop any older
// copy of c. Once a streamer has loaded a chunk, only its own loads do that.
func (db *DB) Load(ctx context.Context, c streaming.Coord) (data []byte, found bool, err error) {
	err = db.call(ctx, func(ctx context.Context) error {
		// A save that timed out must not land after this read, and behind the reader's back.
		if err := db.settle(ctx, db.areas.Of(c)); err != nil {
			return atChunk(c, err)
		}
		byStreamer := keep.Marked(ctx)
		db.ledger.Handle(c, byStreamer)
		var sequence uint64
		data, sequence, err = db.read(ctx, c)
		if ctx.Err() != nil {
			return atChunk(c, cmp.Or(err, ctx.Err())) // whoever cancelled will not use it
		}
		if err == nil || errors.Is(err, streaming.ErrCorrupt) {
			db.ledger.Read(c, sequence, byStreamer)
		}
		found = sequence != 0
		return atChunk(c, err)
	})
	if err != nil {
		return nil, false, err
	}
	return data, found, nil
}

// read returns a chunk's data and the sequence of its message, which is 0 if there is none.
func (db *DB) read(ctx context.Context, c streaming.Coord) (data []byte, sequence uint64, err error) {
	for {
		m, err := db.last(ctx, db.name.Chunk(c))
		if err != nil || m.Sequence == 0 {
			return nil, 0, err
		}
		if data, err = db.unpack(ctx, c, m); !errors.Is(err, errReplaced) {
			return data, m.Sequence, err
		}
	}
}

func (db *DB) unpack(ctx context.Context, c streaming.Coord, m *jet.Message) ([]byte, error) {
	parts := m.Header.Get(format.PartsHeader)
	if parts == "" {
		return format.Unpack(m.Data)
	}
	db.ledger.SetInParts(c, true)
	upload, err := format.ParseUpload(parts)
	if err != nil {
		return nil, err
	}
	var frame []byte
	for i := range upload.Parts {
		part, err := db.last(ctx, db.name.Part(c, upload.ID, i))
		switch {
		case err != nil:
			return nil, err
		case part.Sequence == 0:
			return nil, db.whyMissing(ctx, m, i)
		case len(frame)+len(part.Data) > format.MaxFrameSize:
			return nil, fmt.Errorf("%w: its parts hold more than a record can", streaming.ErrCorrupt)
		}
		frame = append(frame, part.Data...)
	}
	return format.Unpack(frame)
}

func (db *DB) whyMissing(ctx context.Context, chunk *jet.Message, part int) error {
	switch now, err := db.last(ctx, chunk.Subject); {
	case err != nil:
		return err
	case now.Sequence != chunk.Sequence:
		return errReplaced
	}
	return fmt.Errorf("%w: its part %d is missing", streaming.ErrCorrupt, part)
}

func (db *DB) last(ctx context.Context, subject string) (*jet.Message, error) {
	return db.get(ctx, func(ctx context.Context) (*jet.Message, error) { return db.stream.Last(ctx, subject) })
}

func (db *DB) get(ctx context.Context, request func(context.Context) (*jet.Message, error)) (m *jet.Message, err error) {
	err = db.stream.Retry(ctx, func(ctx context.Context) (err error) {
		m, err = request(ctx)
		return err
	})
	return m, err
}
