package cluster

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/catalog"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/format"
)

// AcceptLoss gives up what is damaged or lost in the world called name, so that it can be
// used again. It returns those chunks, in no order. Each is then as if never saved, or has
// the earlier save that NATS has brought back in its place. It cannot be undone.
// If NATS cannot read a message, the whole stream is written anew, which takes as long as a copy.
//
// Stop the world's servers first. Any that still has it open fails with [ErrLost] from then on.
func AcceptLoss(ctx context.Context, conn *nats.Conn, name string) ([]streaming.Coord, error) {
	n, err := format.CheckName(name)
	if err != nil {
		return nil, err
	}
	lost, err := acceptLoss(ctx, conn, n)
	return lost, inWorld(n, err)
}

func acceptLoss(ctx context.Context, conn *nats.Conn, name format.Name) ([]streaming.Coord, error) {
	at, err := attach(ctx, conn, name, request{remake: true})
	if err != nil {
		return nil, err
	}
	old := at.catalog
	if err := old.Denied(); err != nil {
		return nil, err
	}
	expected, _, err := old.Load(ctx)
	if err != nil {
		return nil, err
	}
	// The mark ends a batch that was cut short.
	if err := at.stream.Retry(ctx, at.stream.Mark); err != nil {
		return nil, err
	}
	lost := map[streaming.Coord]bool{}
	err = at.asItIs(ctx, conn, name, func(db *DB) error {
		if err := db.findLost(ctx, expected, lost); err != nil {
			return err
		}
		return db.drop(ctx, lost, at.world)
	})
	if err == nil {
		err = at.asItIs(ctx, conn, name, func(db *DB) error { return db.catalog.Accept(ctx, old) })
	}
	if err != nil {
		return nil, err
	}
	return slices.Collect(maps.Keys(lost)), nil
}

// asItIs runs do with a DB that expects nothing of the stream but what it holds.
func (at attachment) asItIs(ctx context.Context, conn *nats.Conn, name format.Name, do func(*DB) error) error {
	at.catalog = at.catalog.Unseen()
	err := at.stream.Retry(ctx, func(ctx context.Context) (err error) {
		at.info.State.LastSeq, err = at.stream.End(ctx)
		return err
	})
	if err != nil {
		return err
	}
	db, err := start(ctx, conn, name, at, settings{lease: defaultLease, log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	return errors.Join(do(db), db.Close())
}

// findLost adds the chunks that are older than expected or gone to lost, as false, and those that are damaged, as true.
func (db *DB) findLost(ctx context.Context, expected *catalog.Table, lost map[streaming.Coord]bool) error {
	for record, err := range db.Records(ctx) {
		if damage, ok := errors.AsType[*chunkError](err); ok && errors.Is(damage, streaming.ErrCorrupt) {
			lost[record.Pos] = true
		} else if err != nil && !errors.Is(err, errJammed) {
			return err
		}
	}
	for c, version := range expected.All() {
		if lost[c] || db.catalog.Known(c) >= version {
			continue
		}
		m, err := db.stream.Read(ctx, db.name.Chunk(c))
		if err != nil {
			return atChunk(c, err)
		}
		if m.Sequence < version {
			lost[c] = false
		}
	}
	return nil
}

// drop removes the damaged records and whatever else is unreadable, and restores the world's description.
// It ends all leases too, since the message that ended one may be among the lost.
func (db *DB) drop(ctx context.Context, lost map[streaming.Coord]bool, world format.World) error {
	var subjects []string
	for _, filter := range db.name.Others() {
		more, err := db.stream.Subjects(ctx, filter)
		if err != nil {
			return err
		}
		subjects = append(subjects, more...)
	}
	spent := []string{db.name.Leases()}
	for c, damaged := range lost {
		if damaged {
			subjects = append(subjects, db.name.Chunk(c))
			spent = append(spent, db.name.Chunk(c), db.name.Parts(c))
		}
	}
	jammed, err := db.stream.Jammed(ctx, "")
	if jammed {
		err = db.rewrite(ctx)
	}
	if err != nil {
		return err
	}
	for _, subject := range subjects {
		_, err := db.confirm(ctx, subject, 0)
		if errors.Is(err, errUnreadable) {
			err = db.rewrite(ctx)
		}
		if err != nil {
			return err
		}
	}
	return db.stream.Retry(ctx, func(ctx context.Context) error {
		for ; len(spent) > 0; spent = spent[1:] {
			if err := db.stream.Purge(ctx, spent[0], 0); err != nil {
				return err
			}
		}
		m, err := db.stream.Last(ctx, db.name.World())
		if err != nil || m.Sequence != 0 {
			return err
		}
		return writeWorld(ctx, db.stream, db.name, world)
	})
}
