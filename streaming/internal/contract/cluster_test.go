package contract

import (
	"errors"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster"
	"github.com/chunkstream/chunkstream/streaming/cluster/embedded"
)

// server is an engine on a cluster's world. It runs in no bubble, since the node is real.
type server struct {
	*rig
	db *cluster.DB
}

// twoServers starts a node, and on it a pyramid and a streamer that both see home.
func twoServers(t *testing.T) (levels, flat server) {
	node := must(embedded.Open(embedded.Config{Dir: t.TempDir()}))
	t.Cleanup(func() { _ = node.Close() }) // its folder goes with the test
	open := func(k kind, radius int) server {
		s := server{newRig(t, k), must(cluster.Open(t.Context(), node.Conn(), "meadow", columns, "plots"))}
		t.Cleanup(func() { s.ok(s.db.Close()) })
		s.start(config{Store: s.db, CanEdit: s.db.Owns})
		s.until("the view", s.ready(s.join(home, radius)))
		return s
	}
	return open(kind{3, 4}, 2), open(kind{0, 4}, 10)
}

// until runs the server's loop until a condition holds.
func (s server) until(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(time.Millisecond) {
		s.want(time.Now().Before(deadline), "never: %s; %+v", what, s.last.Stats)
		for c := range s.db.Changed() {
			s.invalidate(base(c))
		}
		s.tickOnly()
	}
}

// save claims a chunk, edits it, saves it and gives it up.
func (s server) save(c coord) {
	s.Helper()
	s.ok(s.db.Claim(s.Context(), c))
	s.until("an edit", func() bool { return s.Edit(c, bump) == nil })
	s.ok(s.Flush(s.Context()))
	s.ok(s.db.Release(s.Context(), c))
}

// everywhere reports whether every resident level shows a chunk's n.
func (s server) everywhere(c coord, n int) func() bool {
	return func() bool {
		for level := range uint8(s.levels) {
			if p, resident := s.sink.plots[base(c).Ancestor(level)]; resident && p.mark(c) != n {
				return false
			}
		}
		return true
	}
}

func TestAPyramidOnAClusterShowsAnotherServersSaveAtEveryLevel(t *testing.T) {
	levels, other := twoServers(t)
	for n := 1; n <= 2; n++ {
		for _, c := range []coord{home, horizon} {
			other.save(c)
			levels.until("every level", levels.everywhere(c, n))
		}
		levels.wantEverywhere(home, n)
		levels.wantOnHorizon(n)
	}
}

func TestAPyramidOnAClusterRefusesToEditAStaleChunk(t *testing.T) {
	levels, other := twoServers(t)
	levels.wantErr(levels.Edit(home, bump), cluster.ErrNotOwner)
	other.save(home)
	levels.ok(levels.db.Claim(t.Context(), home))
	levels.wantErr(levels.Edit(home, bump), streaming.ErrStale)
	levels.until("an edit", func() bool {
		err := levels.Edit(home, bump)
		levels.want(err == nil || errors.Is(err, streaming.ErrStale), "the edit gives %v", err)
		return err == nil
	})
	levels.ok(levels.Flush(t.Context()))
	levels.until("every level", levels.everywhere(home, 2))
	other.until("the pyramid's edit", other.shows(home, 2))
}
