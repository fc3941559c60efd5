// Package server owns the game's world, and decides what happens in it.
package server

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/chunkstream/chunkstream/examples/multiplayer/internal/game"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/entities"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/mirror"
	"github.com/chunkstream/chunkstream/streaming/store"
	"github.com/chunkstream/chunkstream/world"
	"github.com/chunkstream/chunkstream/world/voxel"
)

const ticksPerSecond = 20

// Server is the game's world and its players. Only ServeTCP and ServeWebSockets may run beside its ticks.
type Server struct {
	land      *lod.Pyramid[*voxel.Chunk]
	creatures *entities.World[game.Creatures]
	mirror    *mirror.Server[*voxel.Chunk]
	pasture   streaming.LoaderID // keeps the herd awake
	players   []*player
	arrivals  chan arrival
	closers   []func() error // in the order of opening
}

// Open opens or makes a save file. Each level doubles the view: six reach 4,096 voxels.
func Open(save string, levels int) (*Server, error) {
	s := &Server{arrivals: make(chan arrival)}
	if err := s.open(save, levels); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Server) open(save string, levels int) error {
	db, err := store.Open(save, streaming.Grid{}, game.Land.ID())
	if err != nil {
		return err
	}
	s.closers = append(s.closers, db.Close)
	horizon, err := world.NewHorizon(game.Land, world.HorizonConfig{})
	if err != nil {
		return err
	}
	s.closers = append(s.closers, horizon.Close)
	s.land, err = lod.New(lod.Config[*voxel.Chunk]{
		Levels: levels, Source: horizon, Fold: horizon.Fold, Budget: 128, Cost: voxel.Cost, Workers: 4,
		Store: db, Cache: db.Layer("lod"), Codec: voxel.Codec{}, AutosaveTicks: ticksPerSecond, Logger: slog.Default(),
	})
	if err != nil {
		return err
	}
	s.closers = append(s.closers, s.land.Close)
	s.creatures, err = entities.New[game.Creatures](s.land.Level(0).Tracker(), entities.Config{
		Store: db.Layer("creatures"), Workers: 1, AutosaveTicks: 5 * ticksPerSecond, Logger: slog.Default(),
		Transient: func(row int) bool { return s.creatures.Rows().Player()[row] },
	})
	if err != nil {
		return err
	}
	s.closers = append(s.closers, s.creatures.Close)
	if s.mirror, err = mirror.ServeLevels(s.land, mirror.Config[*voxel.Chunk]{Codec: voxel.Codec{}, WorldID: game.Land.ID()}); err != nil {
		return err
	}
	s.closers = append(s.closers, s.mirror.Close)
	s.pasture, err = s.land.Add(streaming.Loader{Pos: pastureCenter, Radius: 1})
	return err
}

// Close drops the players. If it returns nil, the edits and the herd are on the disk.
func (s *Server) Close() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

// Run ticks until ctx is done.
func (s *Server) Run(ctx context.Context) {
	for last, ticks := time.Now(), time.Tick(time.Second/ticksPerSecond); ctx.Err() == nil; <-ticks {
		dt := time.Since(last)
		last = last.Add(dt)
		s.tick(dt.Seconds())
	}
}

func (s *Server) tick(seconds float64) {
	select {
	case a := <-s.arrivals:
		s.admit(a)
	default:
	}
	for _, p := range s.players {
		s.listen(p, seconds)
	}
	s.players = slices.DeleteFunc(s.players, s.dropIfGone)
	s.graze(min(seconds, 0.25))
	s.land.Tick()
	s.creatures.Tick()
	for _, p := range s.players {
		p.sendCreatures()
	}
	s.mirror.Tick()
}
