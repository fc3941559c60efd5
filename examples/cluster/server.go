package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster"
)

const (
	viewRadius  = 2           // in plots, so a player near a border sees into the next area
	playerLeft  = time.Second // a player who sends nothing for this long has gone to another server
	saveTimeout = 10 * time.Second
)

// A server belongs to one goroutine, as its tracker and streamer do.
type server struct {
	name    string
	db      *cluster.DB
	tracker *streaming.Tracker
	plots   *streaming.Streamer[plot]
	areas   *areas
	players map[int]*player

	picked, news int // since the last report
}

type player struct {
	loader streaming.LoaderID
	seen   time.Time
}

// serve plays until ctx is done. If it returns nil, every edit is saved.
func serve(ctx context.Context, conn *nats.Conn, name string) (err error) {
	s := &server{name: name, players: map[int]*player{}}
	if s.db, err = openWorld(context.Background(), conn); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.db.Close()) }()
	generator, err := cluster.Remote(conn, worldName, worldID, codec{})
	if err != nil {
		return err
	}
	if s.tracker, err = streaming.NewTracker(grid); err != nil {
		return err
	}
	s.plots, err = streaming.NewStreamer(s.tracker, streaming.Config[plot]{
		Source: generator, Workers: 16, Budget: 64, MaxRetryTicks: 20,
		Store: s.db, Codec: codec{}, CanEdit: s.db.Owns,
		AutosaveTicks: 20, // a crash loses about a second of edits
	})
	if err != nil {
		return err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.Background(), saveTimeout)
		defer cancel()
		err = errors.Join(err, s.plots.Shutdown(ctx))
	}()

	steps := make(chan *nats.Msg, 2*maxBots)
	s.areas = newAreas(conn, s.db, s.plots, steps)
	if _, err := conn.ChanQueueSubscribe(unserved, "servers", steps); err != nil {
		return err
	}
	ticks, reports := time.Tick(tickTime), time.Tick(2*time.Second)
	for err == nil {
		select {
		case <-ctx.Done():
			return nil
		case m := <-steps:
			err = s.step(m)
		case <-ticks:
			err = s.tick()
		case <-reports:
			log.Printf("%d areas, %d players, %d flowers picked, %d plots in view changed by neighbours", s.areas.served(), len(s.players), s.picked, s.news)
			s.picked, s.news = 0, 0
		}
	}
	return err
}

func (s *server) tick() error {
	for c := range s.db.Changed() {
		if _, inMemory := s.plots.Get(c); inMemory {
			s.news++
		}
		s.plots.Invalidate(c)
	}
	for bot, p := range s.players {
		if time.Since(p.seen) > playerLeft {
			delete(s.players, bot)
			if err := s.tracker.Remove(p.loader); err != nil {
				return err
			}
		}
	}
	s.tracker.Update()
	if s.plots.Tick().Stats.SaveErr != nil {
		s.discardLostEdits()
	}
	return s.areas.tend()
}

// discardLostEdits gives up edits that can never be saved. Those that only wait for NATS are kept.
func (s *server) discardLostEdits() {
	var lost []streaming.Coord
	for c := range s.plots.Unsaved() {
		if !s.areas.has(c) || errors.Is(s.db.Owns(c), streaming.ErrStale) {
			lost = append(lost, c)
		}
	}
	for _, c := range lost {
		if s.plots.Discard(c) {
			log.Printf("plot %v went to another server, and its last edits here are lost", c)
		}
	}
}

// step moves a player, and picks a flower there. A bot that gets no answer tries again.
func (s *server) step(m *nats.Msg) (err error) {
	var in step
	if json.Unmarshal(m.Data, &in) != nil || !inMeadow(in.Pos) || in.Bot < 0 || in.Bot >= maxBots {
		return nil
	}
	c := grid.ChunkAt(in.Pos)
	if m.Subject == unserved {
		s.areas.claim(c)
		return nil
	}
	if !s.areas.use(c) {
		return nil
	}
	p := s.players[in.Bot]
	if p == nil {
		p = &player{}
		if p.loader, err = s.tracker.Add(streaming.Loader{Pos: in.Pos, Radius: viewRadius}); err != nil {
			return err
		}
		s.players[in.Bot] = p
	}
	p.seen = time.Now()
	if err := s.tracker.Move(p.loader, in.Pos); err != nil {
		return err
	}
	// Edit fails while the plot is loading, out of date, or no longer this server's.
	out := stepped{Server: s.name}
	if here, _ := s.plots.Get(c); here.Picked < here.Flowers && s.plots.Edit(c, func(p *plot) { p.Picked++ }) == nil {
		out.Picked = true
		s.picked++
	}
	reply, err := json.Marshal(out)
	_ = m.Respond(reply)
	return err
}
