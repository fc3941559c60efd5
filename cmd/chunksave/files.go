package main

import (
	"errors"

	"github.com/chunkstream/chunkstream/streaming/store"
)

// reading runs fn on a save file that it cannot change.
func reading(path string, fn func(*store.DB) error) error {
	db, err := store.OpenReadOnly(path)
	if err != nil {
		return err
	}
	return errors.Join(fn(db), db.Close())
}

// changing runs fn on a save file that exists already, whatever its world.
func changing(path string, fn func(*store.DB) error) error {
	var h store.Header
	if err := reading(path, func(db *store.DB) error { h = db.Header(); return nil }); err != nil {
		return err
	}
	db, err := store.Open(path, h.Grid(), h.WorldID)
	if err != nil {
		return err
	}
	return errors.Join(fn(db), db.Close())
}

// chunksIn adds up the chunks of some layers.
func chunksIn(layers []store.LayerSummary) (chunks int) {
	for _, l := range layers {
		chunks += l.Chunks
	}
	return chunks
}
