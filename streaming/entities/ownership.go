package entities

import (
	"errors"
	"maps"
	"slices"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/guard"
)

// This file is what the keeper does about chunks that other servers may change.

// mayEdit is Config.CanEdit, in which a panic counts as a refusal, as it does in the streamer.
func (k *keeper) mayEdit(c streaming.Coord) (err error) {
	if k.config.CanEdit == nil {
		return nil
	}
	defer guard.Catch(&err)
	return k.config.CanEdit(c)
}

// refusal returns why no row may move into a chunk. One that is only stale can be loaded again.
func (k *keeper) refusal(c streaming.Coord) error {
	if err := k.mayEdit(c); !onlyStale(err) {
		return err
	}
	return nil
}

func onlyStale(err error) bool {
	return errors.Is(err, streaming.ErrStale) && !errors.Is(err, streaming.ErrRefused)
}

// retireRefused retires the records that may no longer be edited. It comes before
// the scan, so that they keep the values of the last tick in which they could be.
func (k *keeper) retireRefused() {
	if k.config.CanEdit == nil {
		return
	}
	var refused []streaming.Coord
	for c := range k.open {
		if k.mayEdit(c) != nil {
			refused = append(refused, c)
		}
	}
	for _, c := range inOrder(slices.Values(refused)) {
		k.retire(k.open[c])
	}
}

// retire puts all of a record's rows to sleep, wherever they stand, until it may be edited again.
func (k *keeper) retire(rec *record) {
	for len(rec.live) > 0 {
		k.sleep(rec.live[len(rec.live)-1])
	}
	k.delayed[rec.pos] = nil
}

// outdate retires a chunk's record for good, since the streamer is about to replace it.
func (k *keeper) outdate(c streaming.Coord) {
	if rec, _ := k.streamer.Get(c); rec != nil {
		rec.stale = true
	}
	if rec := k.open[c]; rec != nil {
		k.roster.now++ // viewers may have read the present tick already
		k.retire(rec)
	}
}

func (k *keeper) invalidate(c streaming.Coord) {
	k.outdate(c)
	k.streamer.Invalidate(c)
}

// unsaved returns the chunks whose records the store lacks.
func (k *keeper) unsaved() (chunks []streaming.Coord) {
	for c := range k.streamer.Unsaved() {
		chunks = append(chunks, c)
	}
	return chunks
}

func (k *keeper) discard(c streaming.Coord) bool {
	tied := maps.Collect(k.streamer.Unsaved())
	if !k.streamer.Discard(c) {
		return false
	}
	for _, still := range k.unsaved() {
		delete(tied, still)
	}
	for _, gone := range inOrder(maps.Keys(tied)) {
		k.outdate(gone)
	}
	return true
}
