//go:build unix

package faults

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/chunkstream/chunkstream/streaming/cluster/internal/natstest"
)

// server is the test's end of one game server. One goroutine uses it at a time.
type server struct {
	*process
	link   *natstest.Link
	random *rand.Rand
	name   string
	edits  int
}

func (s *server) send(o order) { _ = json.NewEncoder(s.in).Encode(o) } // receive tells if it has died

func (s *server) receive() (a answer, err error) {
	line, err := s.out.ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(line, &a)
	}
	if err == nil && a.Err != "" {
		err = errors.New(a.Err)
	}
	return a, err
}

func (s *server) do(o order) (answer, error) {
	s.send(o)
	return s.receive()
}

// pairWith returns a pair that has the given chunk.
func (s *server) pairWith(chunk int) pair {
	return pair{chunk, (chunk + 1 + s.random.IntN(chunks-1)) % chunks}
}

func (s *server) anyPair() pair { return s.pairWith(s.random.IntN(chunks)) }

// backOff lets go of all areas, so that two servers never wait for each other.
func (s *server) backOff() {
	_, _ = s.do(order{Do: "release"})
	time.Sleep(time.Duration(10+s.random.IntN(80)) * time.Millisecond)
}

// An openEdit has been made, and not yet flushed.
type openEdit struct {
	edit
	began int64
}

// begin claims a pair and edits it.
func (s *server) begin(h *history, at pair) (e openEdit, err error) {
	s.edits++
	e.name, e.at = fmt.Sprint(s.name, s.edits), at
	if _, err = s.do(order{Do: "claim", At: at}); err == nil {
		var a answer
		e.began = h.now()
		a, err = s.do(order{Do: "edit", At: at, Name: e.name})
		e.saw = a.Saw
	}
	if err != nil {
		s.backOff()
	}
	return e, err
}

// finish takes the answer to a flush. After a failure the server does its worst:
// it claims the areas again and saves again, until it is told that its copy is stale.
func (s *server) finish(h *history, e openEdit) (flushed bool, err error) {
	a, err := s.receive()
	for start := time.Now(); err != nil && !a.Stale; {
		if time.Since(start) > natstest.Deadline {
			return false, fmt.Errorf("%s cannot flush: %w", s.name, err)
		}
		if _, err = s.do(order{Do: "claim", At: e.at}); err != nil {
			s.backOff()
			continue
		}
		a, err = s.do(order{Do: "flush"})
	}
	e.flushed = err == nil
	h.add(e.began, e.edit)
	if !e.flushed {
		if _, err := s.do(order{Do: "discard", At: e.at}); err != nil {
			return false, fmt.Errorf("%s cannot discard: %w", s.name, err)
		}
	}
	_, err = s.do(order{Do: "release"})
	return e.flushed, err
}

// commit tries pairs until one edit is flushed, or stop returns true.
func (s *server) commit(h *history, choose func() pair, stop func() bool) error {
	refusals := map[string]int{} // they tell a slow machine from a server that is stuck
	for start := time.Now(); !stop(); {
		e, err := s.begin(h, choose())
		refusals[fmt.Sprint(err)]++
		if err == nil {
			s.send(order{Do: "flush"})
			if flushed, err := s.finish(h, e); flushed || err != nil {
				return err
			}
		}
		if time.Since(start) > natstest.Deadline {
			return fmt.Errorf("%s cannot edit; its tries began so: %v", s.name, refusals)
		}
	}
	return nil
}

func never() bool { return false }
