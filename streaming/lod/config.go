package lod

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"reflect"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/fetch"
)

const (
	maxBudget  = 1 << 24
	maxWorkers = 1 << 12
	maxTicks   = 1 << 30
	// chunksPerBudget bounds a tick's work when chunks are free or fail.
	chunksPerBudget = 16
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
	// fold, eviction or save.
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
}

// Lister is a store that can say which chunks it holds. That is how a pyramid
// learns which coarse chunks have edits below them. The stores of package store are listers.
type Lister interface {
	// List yields each chunk that has a record, in any order, or an error and no more.
	List(ctx context.Context) iter.Seq2[streaming.Coord, error]
}

// checked returns the configuration with its defaults filled in.
func (c Config[T]) checked() (Config[T], error) {
	var problem error
	setDefault := func(name string, field *int, fallback, most int) {
		if problem == nil && (*field < 0 || *field > most) {
			problem = fmt.Errorf("%w: lod.Config.%s is %d; it must be from 0 to %d", streaming.ErrInvalid, name, *field, most)
		}
		*field = cmp.Or(*field, fallback)
	}
	setDefault("Levels", &c.Levels, 1, MaxLevels)
	setDefault("Budget", &c.Budget, 4, maxBudget)
	setDefault("Workers", &c.Workers, 0, maxWorkers)
	setDefault("RetryTicks", &c.RetryTicks, 8, maxTicks)
	setDefault("MaxRetryTicks", &c.MaxRetryTicks, 512, maxTicks)
	setDefault("AutosaveTicks", &c.AutosaveTicks, 300, maxTicks)
	setDefault("MaxUnsaved", &c.MaxUnsaved, 4096, math.MaxInt32)
	c.Weights = cmp.Or(c.Weights, streaming.DefaultWeights())
	problem = cmp.Or(problem, c.checkParts(), c.Weights.Validate())
	if c.Cache != nil {
		c.Codec = &sharedCodec[T]{Codec: c.Codec}
	}
	return c, problem
}

func (c *Config[T]) checkParts() error {
	_, lists := c.Store.(Lister)
	var problem string
	switch {
	case c.Source == nil:
		problem = "Source is nil"
	case c.TimeBudget < 0:
		problem = "TimeBudget is negative"
	case c.Cache != nil && c.Store == nil:
		problem = "Cache needs a Store"
	case c.Store == nil:
		return nil
	case reflect.ValueOf(c.Store).Comparable() && c.Store == c.Cache:
		problem = `Cache must be apart from the Store; use a layer, such as db.Layer("lod")`
	case c.Codec == nil:
		problem = "Store needs a Codec"
	case c.Levels > 1 && c.Fold == nil:
		problem = "Store needs a Fold function, to show its edits at the coarser levels"
	case c.Levels > 1 && !lists:
		problem = fmt.Sprintf("Store, a %T, needs the List method of lod.Lister, to find its edits from afar", c.Store)
	default:
		return nil
	}
	return fmt.Errorf("%w: lod.Config.%s", streaming.ErrInvalid, problem)
}

func (c *Config[T]) backOff() fetch.BackOff {
	return fetch.BackOff{First: c.RetryTicks, Most: max(c.MaxRetryTicks, c.RetryTicks)}
}

// mostPerTick is the most loads, or folds, that a tick handles.
func (c *Config[T]) mostPerTick() int { return chunksPerBudget * c.Budget }

// mostInFlight is enough loads to keep the workers busy and to fill the next tick's budget.
func (c *Config[T]) mostInFlight() int {
	if c.Cost != nil {
		return max(2*c.Workers, c.mostPerTick())
	}
	return 2 * max(c.Workers, c.Budget)
}
