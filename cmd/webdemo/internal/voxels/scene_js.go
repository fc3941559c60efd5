package main

import (
	"context"
	"fmt"
	"syscall/js"

	"github.com/chunkstream/chunkstream/cmd/internal/game"
	"github.com/chunkstream/chunkstream/cmd/webdemo/internal/farm"
	"github.com/chunkstream/chunkstream/render"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store"
)

// scene is one open world, with its picture and its edits.
type scene struct {
	name, worldID string
	game          *game.Game
	renderer      *render.Renderer
	farm          *farm.Farm // nil for a file
	inspector     inspector

	// db is nil if it could not be opened. Edits are then kept in memory, and storeErr says so.
	db       *store.IndexedDB
	storeErr error
	drawErr  error // that of the last picture

	fresh  bool // no picture has been asked for yet
	filled bool // the first view has been loaded
	warned bool // leaving has been refused once, for edits that would be lost
}

func newScene(canvas js.Value, name string, config game.Config) (_ *scene, err error) {
	w := config.World
	s := &scene{name: name, worldID: w.ID(), fresh: true}
	s.renderer, err = render.NewOnCanvas(canvas, render.Config{
		Material: w.Material, Bounds: config.ChooseView(), Options: render.Options{DarkCaves: true},
	})
	if err != nil {
		return nil, err
	}
	config.Sink, config.LevelSink, config.Store = s.renderer, s.renderer.Levels(), s.openStore()
	if s.game, err = game.New(config); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *scene) openStore() streaming.Store {
	db, err := store.OpenIndexedDB(context.Background(), "chunkstream demo "+s.worldID, streaming.Grid{}, s.worldID)
	if err != nil {
		s.storeErr = fmt.Errorf("Edits last only until you leave this world: %w", err) //nolint:staticcheck // a line for the player
		return new(store.Memory)
	}
	s.db = db
	return db
}

func (s *scene) draw() error {
	if g := s.game; g.Pyramid != nil {
		return s.renderer.DrawLevels(g.Camera, g.Pyramid.LastTick())
	}
	return s.renderer.Draw(s.game.Camera, s.game.Streamer.LastTick().Grid)
}

// progress follows the loading of the first view. After that the overlay tells how streaming goes.
func (s *scene) progress(stats streaming.TickStats) (task string, fraction float64) {
	if fraction, building := s.game.Building(); building {
		return game.BuildingHorizon, fraction
	}
	s.filled = s.filled || stats.PendingCount <= stats.Failed
	if s.filled {
		return "", 1
	}
	return "Loading " + s.name, 1 - float64(stats.PendingCount)/float64(max(stats.TotalVisible, stats.PendingCount))
}

// prepareToLeave saves every edit. If it cannot, it fails once, and then lets the player give them up.
func (s *scene) prepareToLeave() error {
	err := s.game.Flush()
	if err == nil || s.warned {
		return nil
	}
	s.warned = true
	return fmt.Errorf("not opened, since the edits to %s cannot be saved (%w); open it again to give them up", s.name, err)
}

// close reports no error: prepareToLeave has.
func (s *scene) close() {
	if s.game != nil {
		_ = s.game.Close()
	}
	if s.db != nil {
		_ = s.db.Close()
	}
	if s.farm != nil {
		s.farm.Close()
	}
	s.renderer.Close()
}
