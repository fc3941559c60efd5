package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/format"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/jet"
)

// pagesInBatch is well within NATS's default limit of 1,000 messages.
const pagesInBatch = 500

// Stored is a catalog's own stream, and its head as it was last read or written.
type Stored struct {
	conn *nats.Conn
	name format.Name
	head head
	// sequence is the head's, or 0 if there is none that can be read.
	sequence uint64
	// denied is set if the connection's user may not use the catalog.
	denied error
	stream *jet.Stream
}

// Find reads the head of a world's catalog. It is no error if there is none.
func Find(ctx context.Context, conn *nats.Conn, name format.Name) (*Stored, error) {
	s := &Stored{conn: conn, name: name}
	if err := s.forget(); err != nil {
		return nil, err
	}
	err := s.readHead(ctx)
	if errors.Is(err, nats.ErrPermissionViolation) {
		s.denied, err = err, nil
	}
	return s, err
}

// forget drops what is known of the stream's sequences. A catalog that has gone back is simply written anew.
func (s *Stored) forget() (err error) {
	s.stream, err = jet.New(s.conn, StreamName(s.name), jet.Options{Concerns: Mentioned})
	return err
}

// World returns the catalog's copy of the world's description, if there is a catalog.
func (s *Stored) World() (format.World, bool) { return s.head.World, s.sequence != 0 }

func (s *Stored) readHead(ctx context.Context) error {
	return s.stream.Retry(ctx, func(ctx context.Context) error {
		m, err := s.stream.Last(ctx, headSubject(s.name))
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			m, err = &jet.Message{}, nil
		}
		if err != nil {
			return err
		}
		h, err := decodeHead(m.Data)
		if errors.Is(err, errUnreadable) {
			m.Sequence, err = 0, nil
		}
		if err == nil {
			s.head, s.sequence = h, m.Sequence
		}
		return err
	})
}

// version reads what the catalog has for one chunk, given its head.
func (s *Stored) version(ctx context.Context, c streaming.Coord) (latest uint64, err error) {
	key, _ := locate(c)
	m, err := s.stream.Read(ctx, pageSubject(s.name, key))
	if err != nil {
		return 0, err
	}
	for _, data := range [...][]byte{m.Data, s.head.Recent} {
		// What is unreadable shows when the whole catalog is read.
		_ = decodePages(data, func(at streaming.Coord, version uint64) {
			if at == c {
				latest = max(latest, version)
			}
		})
	}
	return latest, nil
}

// Load reads the whole catalog, and its head again. Every version in the table was once
// in the world's stream. If it is whole, the table is the stream as of the head's Covered.
func (s *Stored) Load(ctx context.Context) (t *Table, whole bool, err error) {
	t = &Table{}
	scan := s.stream.Scan(0, true)
	defer scan.Close()
	for s.sequence != 0 {
		last := s.sequence
		for {
			m, err := scan.Next(ctx, last)
			if err != nil {
				return nil, false, err
			}
			if m == nil {
				break
			}
			if m.Subject != headSubject(s.name) {
				_ = decodePages(m.Data, t.Raise) // the digest tells
			}
		}
		_ = decodePages(s.head.Recent, t.Raise)
		if t.digest == s.head.Digest && !s.head.Unfinished {
			return t, true, nil
		}
		// Another server may have replaced a page before the scan got there, or be about to.
		if s.head.Unfinished {
			if err := jet.Pause(ctx, writerTime); err != nil {
				return nil, false, err
			}
		}
		if err := s.readHead(ctx); err != nil {
			return nil, false, err
		}
		if s.sequence <= last {
			break
		}
	}
	return t, false, nil
}

// clear leaves an empty stream, which it makes if there is none.
func (s *Stored) clear(ctx context.Context, replicas int) error {
	if err := s.forget(); err != nil {
		return err
	}
	return s.stream.Retry(ctx, func(ctx context.Context) error {
		info, err := s.stream.Attach(ctx, &jetstream.StreamConfig{
			Name:               StreamName(s.name),
			Description:        "Which chunks a chunkstream world must have",
			Subjects:           []string{allSubjects(s.name)},
			Storage:            jetstream.FileStorage,
			Replicas:           replicas,
			MaxMsgsPerSubject:  1,
			Discard:            jetstream.DiscardNew,
			AllowAtomicPublish: true,
		})
		if err != nil {
			return err
		}
		seen := s.sequence
		if err := s.readHead(ctx); err != nil {
			return err
		}
		if s.sequence != seen {
			return errOvertaken
		}
		s.head, s.sequence = head{}, 0
		if info.State.Msgs == 0 {
			return nil
		}
		// What another server writes from now on stays, and then fails this one's fence.
		return s.stream.Purge(ctx, "", info.State.LastSeq+1)
	})
}

var errOvertaken = errors.New("another server has written the catalog meanwhile")

// write stores pages and then the head, unless another server has written since the head was read.
func (s *Stored) write(ctx context.Context, pages []*nats.Msg, last head) error {
	for {
		n, h := len(pages), last
		if n > pagesInBatch {
			n, h = pagesInBatch, s.head
			h.Format, h.World, h.Accepted, h.Unfinished = last.Format, last.World, last.Accepted, true
		}
		m := nats.NewMsg(headSubject(s.name))
		var err error
		if m.Data, err = json.Marshal(h); err != nil {
			return err
		}
		batch := append(slices.Clip(pages[:n]), jet.Fence(m, s.sequence))
		var first uint64
		err = s.stream.Retry(ctx, func(ctx context.Context) (err error) {
			if n == 0 {
				first, err = s.stream.Publish(ctx, m)
			} else {
				first, err = s.stream.Commit(ctx, batch)
			}
			return err
		})
		switch {
		case jet.Fenced(err):
			return errOvertaken
		case errors.Is(err, format.ErrLost):
			return errors.Join(errOvertaken, s.forget())
		case err != nil:
			return err
		}
		s.head, s.sequence, pages = h, first+uint64(n), pages[n:]
		if len(pages) == 0 {
			return nil
		}
	}
}

// Unseen returns the catalog as if there were none, and none could be made.
func (s *Stored) Unseen() *Stored {
	return &Stored{conn: s.conn, name: s.name, stream: s.stream, denied: errors.ErrUnsupported}
}

// Denied returns nil unless the connection's user may not use the catalog.
func (s *Stored) Denied() error { return s.denied }

// Covered returns the sequence that the world's stream must have reached.
func (s *Stored) Covered() uint64 { return s.head.Covered }
