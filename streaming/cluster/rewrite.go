package cluster

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/format"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/jet"
)

const (
	// blockBytes is more than NATS puts in one of a stream's files.
	blockBytes   = 9 << 20
	movesInBatch = 256
)

// rewrite rids the stream of the messages that NATS cannot read. NATS must read a message to
// replace or remove it, but drops whole files unread. So every sound message is stored again,
// in new files, and then the old ones are dropped. Stopping halfway loses nothing.
func (db *DB) rewrite(ctx context.Context) error {
	subjects, err := db.stream.Subjects(ctx, db.name.All())
	if err != nil {
		return err
	}
	subjects = db.inStoredOrder(subjects)
	fresh, err := db.startNewFile(ctx)
	if err != nil {
		return err
	}
	jams, err := db.stream.Jammed(ctx, "")
	if err != nil {
		return err
	}
	var batch []*nats.Msg
	var unreadable []string
	size := 0
	for i, subject := range subjects {
		m, err := db.stream.Read(ctx, subject)
		switch {
		case err != nil:
			return err
		case m.Sequence == 0:
			unreadable = append(unreadable, subject)
		case m.Sequence < fresh:
			if jams {
				err = db.moveIfJammed(ctx, m)
			}
			if err != nil {
				return err
			}
			if m.Sequence < fresh {
				batch, size = append(batch, again(m)), size+len(m.Data)
			}
		}
		if len(batch) == movesInBatch || size >= maxBatchBytes/2 || len(batch) > 0 && i == len(subjects)-1 {
			if err := db.move(ctx, batch); err != nil {
				return err
			}
			batch, size = nil, 0
		}
	}
	err = db.stream.Retry(ctx, func(ctx context.Context) error { return db.stream.Purge(ctx, "", fresh) })
	if err != nil {
		return fmt.Errorf("%w: %w", errStuck, err)
	}
	for _, subject := range unreadable {
		if _, err := db.confirm(ctx, subject, 0); err != nil {
			return fmt.Errorf("%w: %s: %w", errStuck, subject, err)
		}
	}
	return nil
}

var errStuck = fmt.Errorf("%w: NATS cannot drop what is damaged; rescue the rest with chunksave copy-out -partial, and copy it in under a new name", streaming.ErrCorrupt)

// inStoredOrder sorts subjects so that NATS reads each of its files once, and drops repeats.
func (db *DB) inStoredOrder(subjects []string) []string {
	versions := make(map[string]uint64, len(subjects))
	for _, subject := range subjects {
		versions[subject] = 0
		if kind, c := db.name.Parse(subject); kind == format.Chunk {
			versions[subject] = db.catalog.Known(c)
		}
	}
	return slices.SortedFunc(maps.Keys(versions), func(a, b string) int { return cmp.Compare(versions[a], versions[b]) })
}

// startNewFile fills the stream's last file, and returns a sequence in a later one.
func (db *DB) startNewFile(ctx context.Context) (sequence uint64, err error) {
	filler := make([]byte, format.PartSize(db.stream.MaxMessage()))
	for written := 0; written < blockBytes && err == nil; written += len(filler) {
		err = db.stream.Retry(ctx, func(ctx context.Context) (err error) {
			sequence, err = db.stream.Publish(ctx, &nats.Msg{Subject: db.name.Scratch(), Data: filler})
			return err
		})
	}
	return sequence, err
}

// again returns a copy of a message that replaces it, and nothing else.
func again(m *jet.Message) *nats.Msg {
	header := nats.Header{}
	maps.Copy(header, m.Header)
	maps.DeleteFunc(header, func(key string, _ []string) bool { return strings.HasPrefix(key, "Nats-") })
	return jet.Fence(&nats.Msg{Subject: m.Subject, Header: header, Data: m.Data}, m.Sequence)
}

// moveIfJammed stores a message again by itself if it would cut a batch short, and updates its sequence.
func (db *DB) moveIfJammed(ctx context.Context, m *jet.Message) error {
	if jammed, err := db.stream.Jammed(ctx, m.Subject); err != nil || !jammed {
		return err
	}
	return db.stream.Retry(ctx, func(ctx context.Context) error {
		now, err := db.stream.Last(ctx, m.Subject)
		if err != nil {
			return err
		}
		if now.Sequence > m.Sequence {
			m.Sequence = now.Sequence
			return nil
		}
		// No answer will come.
		return cmp.Or(db.conn.PublishMsg(again(m)), jet.ErrAgain)
	})
}

func (db *DB) move(ctx context.Context, batch []*nats.Msg) error {
	err := db.stream.Retry(ctx, func(ctx context.Context) error {
		_, err := db.stream.Commit(ctx, batch)
		return err
	})
	if jet.Fenced(err) {
		return fmt.Errorf("the world changed meanwhile; stop its servers, and try again: %w", err)
	}
	return err
}
