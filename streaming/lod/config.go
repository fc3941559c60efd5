package lod

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"log/slog"
	"reflect"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/engine"
)

// Config sets up a [Pyramid]. Only Source is needed; elsewhere zero means the
// default. Fields that [streaming.Config] also has mean the same here.
type Config[T any] struct {
	// Grid is that of level 0. A coarser chunk exists if it holds a chunk within the bounds.
	Grid streaming.Grid
	// Levels is the number of levels, from 1, the default, to [MaxLevels].
	Levels int
	// Source produces chunks as they are before any edit.
	Source Source[T]
	// Sink, if set, is told what is resident and what is shown.
	Sink Sink[T]
	// Budget is how many chunks a tick makes resident, for all levels and loaders
	// together. The default is 4.
	Budget int
	// Cost, if set, says how much of the budget a chunk spends, in place of 1.
	// Even at no cost, a tick handles at most 16 × Budget chunks.
	Cost func(T) float64
	// TimeBudget, if set, is the time after which a tick starts no further load,
	// fold, eviction or save. The calls of the Sink come after that.
	TimeBudget time.Duration
	// Workers is the number of goroutines that call the source, for all levels
	// together. With 0, Tick itself loads and waits, and every run is the same.
	Workers int
	// Weights order the chunks of one level. LOD is not used, and a Visibility of 0
	// gives the view no lead. The default is [streaming.DefaultWeights].
	Weights streaming.PriorityWeights
	// RetryTicks is the wait after a failed load or save. It doubles with each
	// further failure, up to MaxRetryTicks. The defaults are 8 and 512.
	RetryTicks, MaxRetryTicks int

	// Fold carries an edit up one level: it overwrites the part of parent that child
	// covers, which k.Octant() names, with a coarser form of child. k is the child's key.
	// It is called from several goroutines at once, each with a parent of its own. It
	// must not change or keep child, nor call the pyramid. With more than one level,
	// Edit and Store need it.
	Fold func(parent *T, child T, k Key)
	// Store, if set, keeps the edited chunks of level 0, just as a streamer's does. With
	// more than one level it must be a [Lister]. Without a store, edits stay in memory until Close.
	Store streaming.Store
	// Codec is needed with a Store.
	Codec streaming.Codec[T]
	// Cache, if set, keeps coarse chunks that hold many edited ones, which otherwise are
	// folded afresh at each load. It needs a Store, and must be apart from it, such as
	// db.Layer("lod"). It only saves time: it can be lost, stale or failing. Workers then
	// call Codec.Encode too, one at a time. Take a new one when Source or Fold changes.
	Cache streaming.Store
	// AutosaveTicks is how often edited chunks are saved. The default is 300.
	AutosaveTicks int
	// MaxUnsaved is the number of unsaved chunks at which new loads wait for a Store
	// that is failing or behind. The default is 4,096.
	MaxUnsaved int

	// Deactivate, if set, runs just before a chunk of level 0 stops being activated, also in
	// Close. It may alter the content, and returns whether it did.
	Deactivate func(c streaming.Coord, data *T) (edited bool)
	// CanEdit, if set, is asked before each edit, and can refuse it with an error.
	CanEdit func(streaming.Coord) error
	// Logger, if set, hears of failed loads, failing saves and stalls, a few lines a second at most.
	Logger *slog.Logger
}

// Lister is a store that can say which chunks it holds. That is how a pyramid
// learns which coarse chunks have edits below them. The stores of package store are listers.
type Lister interface {
	// List yields each chunk that has a record, in any order, or an error and no more.
	List(ctx context.Context) iter.Seq2[streaming.Coord, error]
}

// checked returns the configuration with the defaults filled in that are not the engine's.
func (c Config[T]) checked() (Config[T], error) {
	if c.Levels < 0 || c.Levels > MaxLevels {
		return c, fmt.Errorf("%w: lod.Config.Levels is %d; it must be from 0 to %d", streaming.ErrInvalid, c.Levels, MaxLevels)
	}
	c.Levels, c.Weights = max(c.Levels, 1), cmp.Or(c.Weights, streaming.DefaultWeights())
	if c.Cache != nil && c.Codec != nil {
		c.Codec = &sharedCodec[T]{Codec: c.Codec}
	}
	if c.Levels > 1 && c.Fold == nil {
		c.CanEdit = func(streaming.Coord) error {
			return fmt.Errorf("%w: lod.Config.Fold is nil, so the edit could not reach the coarser levels", streaming.ErrInvalid)
		}
	}
	return c, cmp.Or(c.checkParts(), c.Weights.Validate())
}

func (c *Config[T]) checkParts() error {
	_, lists := c.Store.(Lister)
	var problem string
	switch {
	case c.Source == nil:
		problem = "Source is nil"
	case c.Cache != nil && c.Store == nil:
		problem = "Cache needs a Store"
	case c.Store == nil:
		return nil
	case reflect.ValueOf(c.Store).Comparable() && c.Store == c.Cache:
		problem = `Cache must be apart from the Store; use a layer, such as db.Layer("lod")`
	case c.Levels > 1 && c.Fold == nil:
		problem = "Store needs a Fold function, to show its edits at the coarser levels"
	case c.Levels > 1 && !lists:
		problem = fmt.Sprintf("Store, a %T, needs the List method of lod.Lister, to find its edits from afar", c.Store)
	default:
		return nil
	}
	return fmt.Errorf("%w: lod.Config.%s", streaming.ErrInvalid, problem)
}

// engine returns the configuration in the engine's terms.
func (c *Config[T]) engine(b *builder[T], sink *sinkCalls[T]) engine.Config[T] {
	e := engine.Config[T]{
		Name: "lod.Config", Levels: c.Levels, Source: b.generate, Codec: c.Codec,
		Store:  engine.StoreOf[streaming.Coord, streaming.Record](c.Store),
		Budget: c.Budget, Workers: c.Workers, TimeBudget: c.TimeBudget, Cost: c.Cost, Logger: c.Logger,
		RetryTicks: c.RetryTicks, MaxRetryTicks: c.MaxRetryTicks, AutosaveTicks: c.AutosaveTicks, MaxUnsaved: c.MaxUnsaved,
	}
	if c.Sink != nil {
		e.Sink, e.QuickSink = sink, true
	}
	engine.SetHooks(&e, c.CanEdit, c.Deactivate)
	return e
}
