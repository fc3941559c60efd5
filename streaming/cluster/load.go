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
// any. It needs no claim. The error for a record that is damaged, or that NATS cannot
// read or has lost, wraps [streaming.ErrCorrupt].
//
// It also ends the refusal of a stale chunk (see [DB.Save]), so drop any older
// copy of c. Once a streamer has loaded a chunk, only its own loads do that.
func (db *DB) Load(ctx context.Context, c streaming.Coord) (data []byte, found bool, err error) {
	err = db.call(ctx, func(ctx context.Context) error {
		// A save that timed out must not land after this read, and behind the reader's back.
		settled, err := db.trySettle(ctx, db.areas.Of(c))
		if err != nil {
			return atChunk(c, err)
		}
		byStreamer := keep.Marked(ctx)
		db.ledger.Handle(byStreamer, c)
		if !settled {
			db.ledger.ReadInDoubt(c, byStreamer)
		}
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
	if db.catalog.Known(c) == 0 {
		var lacks [1]bool
		if err := db.catalog.Lacks(ctx, []streaming.Coord{c}, lacks[:]); err != nil || lacks[0] {
			return nil, 0, err
		}
	}
	for {
		m, err := db.fetch(ctx, c)
		if err != nil {
			return nil, db.catalog.Known(c), err
		}
		if m.Sequence == 0 {
			return nil, 0, nil
		}
		data, err = db.assemble(ctx, c, m)
		if err == nil {
			data, err = format.Unpack(data)
		}
		if !errors.Is(err, errReplaced) {
			return data, m.Sequence, err
		}
	}
}

// fetch returns a chunk's message, which is no older than the catalog says. There is none only if it was never saved.
func (db *DB) fetch(ctx context.Context, c streaming.Coord) (*jet.Message, error) {
	subject, version := db.name.Chunk(c), db.catalog.Version(ctx, c)
	m, err := db.stream.Read(ctx, subject)
	if err != nil {
		return nil, err
	}
	want, err := version()
	if err != nil || m.Sequence >= max(want, 1) {
		return m, err
	}
	m, err = db.confirm(ctx, subject, want)
	if errors.Is(err, errUnreadable) {
		db.unreadable.Store(c, true)
	}
	return m, err
}

// confirm finds out why a subject seems to have no message, or an older one than the
// sequence want. NATS answers "no message found" also when its storage fails.
func (db *DB) confirm(ctx context.Context, subject string, want uint64) (m *jet.Message, err error) {
	if want != 0 {
		// The leader may have been a moment behind.
		if err := db.checkEnd(ctx); err != nil {
			return nil, err
		}
	} else if loss := db.stream.Lost(); loss != nil {
		return nil, loss
	}
	indexed := 0
	err = db.stream.Retry(ctx, func(ctx context.Context) (err error) {
		m = &jet.Message{}
		if indexed, _, err = db.stream.Count(ctx, subject); err == nil && (indexed > 0 || want != 0) {
			m, err = db.stream.Last(ctx, subject)
		}
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case m.Sequence == 0 && indexed > 0:
		return nil, errUnreadable
	case m.Sequence == 0 && want != 0:
		return nil, fmt.Errorf("%w: this was saved, and is gone", ErrLost)
	case m.Sequence < want:
		return nil, fmt.Errorf("%w: this was saved as message %d, and only the older %d is left", ErrLost, want, m.Sequence)
	}
	return m, nil
}

// assemble returns the frame of a chunk's message, from its parts if it has any.
func (db *DB) assemble(ctx context.Context, c streaming.Coord, m *jet.Message) ([]byte, error) {
	parts := m.Header.Get(format.PartsHeader)
	if parts == "" {
		return m.Data, nil
	}
	db.ledger.SetInParts(c, true)
	upload, err := format.ParseUpload(parts)
	if err != nil {
		return nil, err
	}
	var frame []byte
	for i := range upload.Parts {
		part, err := db.stream.Read(ctx, db.name.Part(c, upload.ID, i))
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
	return frame, nil
}

func (db *DB) whyMissing(ctx context.Context, chunk *jet.Message, part int) error {
	switch now, err := db.stream.Read(ctx, chunk.Subject); {
	case err != nil:
		return err
	case now.Sequence > chunk.Sequence:
		return errReplaced
	}
	return fmt.Errorf("%w: its part %d is missing", streaming.ErrCorrupt, part)
}
