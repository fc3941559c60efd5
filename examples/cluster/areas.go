package main

import (
	"context"
	"errors"
	"log"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster"
)

// An area that nobody has stepped on for this long is given back.
const areaEmpty = 2 * time.Second

// areas claims a server's areas as its players need them, and gives them back.
// Claim and Release wait for NATS, so they run on goroutines of their own.
type areas struct {
	conn  *nats.Conn
	db    *cluster.DB
	plots *streaming.Streamer[plot]
	steps chan *nats.Msg
	all   map[streaming.Box]*area
}

// An area is in one of four states, and has the field of that one set.
type area struct {
	claiming  chan error
	serving   *nats.Subscription
	flushing  *streaming.Request
	releasing chan error

	used time.Time
}

func newAreas(conn *nats.Conn, db *cluster.DB, plots *streaming.Streamer[plot], steps chan *nats.Msg) *areas {
	return &areas{conn, db, plots, steps, map[streaming.Box]*area{}}
}

func (as *areas) has(c streaming.Coord) bool { return as.all[as.db.Area(c)] != nil }

func (as *areas) claim(c streaming.Coord) {
	if !as.has(c) {
		as.all[as.db.Area(c)] = &area{claiming: start(as.db.Claim, c)}
	}
}

// use reports whether the server is serving c, and keeps its area from being given back.
func (as *areas) use(c streaming.Coord) bool {
	a := as.all[as.db.Area(c)]
	if a == nil || a.serving == nil {
		return false
	}
	a.used = time.Now()
	return true
}

func (as *areas) served() (n int) {
	for _, a := range as.all {
		if a.serving != nil {
			n++
		}
	}
	return n
}

// tend moves each area on to its next state, if it is ready to.
func (as *areas) tend() (err error) {
	for box, a := range as.all {
		switch {
		case len(a.claiming) > 0:
			switch failure := <-a.claiming; {
			case failure == nil:
				*a = area{used: time.Now()}
				a.serving, err = as.conn.ChanSubscribe(areaSubject(box), as.steps)
			case errors.Is(failure, cluster.ErrOwned):
				delete(as.all, box)
			default:
				log.Print(failure)
				a.claiming = start(as.db.Claim, box.Min)
			}
		case a.serving != nil && errors.Is(as.db.Owns(box.Min), cluster.ErrNotOwner):
			// The lease has run out. Claiming again tells whether somebody has taken the area.
			err = a.serving.Unsubscribe()
			*a = area{claiming: start(as.db.Claim, box.Min)}
		case a.serving != nil && time.Since(a.used) > areaEmpty:
			err = a.serving.Unsubscribe()
			*a = area{flushing: as.plots.StartFlush()}
		case a.flushing != nil && a.flushing.Done():
			if a.flushing.Err() == nil {
				*a = area{releasing: start(as.db.Release, box.Min)}
			} else {
				*a = area{claiming: start(as.db.Claim, box.Min)} // keep it, and try again later
			}
		case len(a.releasing) > 0:
			delete(as.all, box) // whatever the error, it is no longer this server's
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func start(call func(context.Context, streaming.Coord) error, c streaming.Coord) chan error {
	result := make(chan error, 1)
	go func() { result <- call(context.Background(), c) }()
	return result
}
