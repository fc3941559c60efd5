// Package send is the server's side of a mirror, from a player's deliveries to the
// pieces on its connection. All of it but the queueing runs off the tick's goroutine.
package send

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/mirror/internal/link"
	"github.com/chunkstream/chunkstream/streaming/mirror/internal/wire"
)

const (
	// piecesPerSecond and leastPiece size the pieces under a rate.
	piecesPerSecond = 20
	leastPiece      = 32
	// mostForMessages is how many times a piece's size the game's messages may take from
	// the rate before it. So a game that talks too much slows the chunks, and never stops them.
	mostForMessages = 7
)

// Sender keeps one client's chunks up to date.
type Sender struct {
	link *link.Link

	// These belong to the tick's goroutine.
	allowance allowance
	batch     changes

	mu      sync.Mutex
	changes changes // handed over, and not yet planned
	changed link.Signal
	replies chan reply

	messageBytes atomic.Int64 // not yet counted against the rate
	finished     atomic.Int64
	aim          atomic.Int64
	heldBack     atomic.Bool

	// These belong to the sender's goroutine.
	planner  *planner
	window   window
	throttle link.Throttle
	writer   wire.Writer
	unsent   []byte // records, of which the first may be sent in part
}

// reply is a Taken or an Answer frame.
type reply struct {
	kind wire.Kind
	body []byte
	came time.Time
}

// Start returns a sender that runs until the link ends. The rate is in bytes a second, or 0.
func Start(running *sync.WaitGroup, l *link.Link, packer *Packer, rate int) *Sender {
	s := &Sender{
		link: l, changed: link.NewSignal(), replies: make(chan reply, 16),
		planner: newPlanner(packer), window: window{size: firstWindow}, throttle: link.Throttle{Rate: rate},
	}
	running.Go(func() {
		if err := s.run(); err != nil {
			l.End(err)
		}
		s.planner, s.unsent = nil, nil // the game may keep its Player for long
	})
	return s
}

// BeginTick renews the allowance.
func (s *Sender) BeginTick(now time.Time) {
	s.allowance.update(s.finished.Load(), time.Duration(s.aim.Load()), now)
}

// HasRoom reports whether the line will soon be ready for another chunk.
func (s *Sender) HasRoom() bool { return s.allowance.left() }

// Waiting reports whether the line or the rate holds chunks back.
func (s *Sender) Waiting() bool { return !s.HasRoom() || s.heldBack.Load() }

// Put says that the client is to have a version of a chunk.
func (s *Sender) Put(k lod.Key, v *Version) {
	weight := int(v.weight.Load())
	s.allowance.taken += int64(weight)
	s.batch.add(change{k, v, weight})
}

// Remove says that a chunk has left the client's view.
func (s *Sender) Remove(k lod.Key) { s.batch.add(change{key: k}) }

// EndTick hands the tick's changes over, together, so that they make few groups and pieces.
func (s *Sender) EndTick() {
	if len(s.batch) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changes = append(s.changes, s.batch...)
	s.batch = nil
	s.changed.Raise()
}

// CountMessage counts a message of the game's against the rate. Any goroutine may call it.
func (s *Sender) CountMessage(bytes int) { s.messageBytes.Add(int64(bytes)) }

// Reply takes a Taken or an Answer frame from the link's reader.
func (s *Sender) Reply(kind wire.Kind, body []byte) {
	select {
	case s.replies <- reply{kind, body, time.Now()}:
	case <-s.link.Context().Done():
	}
}

func (s *Sender) run() error {
	var paid <-chan time.Time
	for {
		select {
		case <-s.link.Context().Done():
			return nil
		case r := <-s.replies:
			if err := s.handle(r); err != nil {
				return err
			}
		case <-s.changed:
		case <-paid:
		}
		if err := s.sendPieces(); err != nil {
			return err
		}
		s.finished.Store(s.planner.finished)
		s.heldBack.Store(len(s.unsent) > 0)
		paid = nil
		if len(s.unsent) > 0 && s.window.open() {
			paid = time.After(s.throttle.Wait())
		}
	}
}

func (s *Sender) handle(r reply) error {
	if r.kind == wire.Answer {
		return s.planner.answer(r.body)
	}
	err := s.window.taken(r.came)
	s.aim.Store(int64(s.window.aim()))
	return err
}

// sendPieces sends as much as the window and the rate allow.
func (s *Sender) sendPieces() error {
	s.mu.Lock()
	handed := s.changes
	s.changes = nil
	s.mu.Unlock()
	handed.drain(s.planner.add)
	for {
		size := s.window.pieceSize()
		if s.throttle.Rate > 0 {
			size = min(size, max(s.throttle.Rate/piecesPerSecond, leastPiece))
		}
		if err := s.writeRecords(size); err != nil {
			return err
		}
		if len(s.unsent) == 0 {
			s.unsent = nil
			return nil
		}
		if !s.window.open() || s.throttle.Wait() > 0 {
			return nil
		}
		size = min(size, len(s.unsent))
		s.window.sent(size, time.Now())
		s.throttle.Spend(size + int(min(s.messageBytes.Swap(0), int64(mostForMessages*size))))
		if err := s.link.Send(wire.Piece, s.unsent[:size]); err != nil {
			return err
		}
		s.unsent = s.unsent[size:]
	}
}

// writeRecords writes no more than fills a piece, since a record that is written cannot be overtaken.
func (s *Sender) writeRecords(size int) error {
	for len(s.unsent) < size {
		r, err := s.planner.next()
		if r.Kind == 0 || err != nil {
			return err
		}
		s.unsent = s.writer.Append(s.unsent, r)
	}
	return nil
}
