package game

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
)

const (
	// hopeless is the number of failed loads in a row after which Settle gives a chunk up.
	hopeless = 3
	// maxNamed keeps a list of chunks readable.
	maxNamed = 24
	// settleStep is the time that a frame takes when nobody is watching.
	settleStep = time.Second / 30
)

// Failure is a wanted chunk whose last load failed.
type Failure struct {
	Pos      streaming.Coord
	Err      error
	attempts int
}

func (g *Game) noteFailures(tick streaming.TickResult) {
	for _, c := range tick.Changes {
		switch c.Kind {
		case streaming.ChunkLoadFailed:
			g.failing[c.Pos] = Failure{c.Pos, c.Err, g.failing[c.Pos].attempts + 1}
		case streaming.ChunkActivated:
			delete(g.failing, c.Pos)
		}
	}
	if tick.Stats.Events > 0 {
		maps.DeleteFunc(g.failing, func(c streaming.Coord, _ Failure) bool {
			return g.tracker.State(c) == streaming.ChunkInactive
		})
	}
}

// Failures returns the chunks in view that are missing because they fail to load, in order of position.
func (g *Game) Failures() (failures []Failure) {
	shown := g.Streamer.LastTick().Grid.Box
	for c, f := range g.failing {
		if _, resident := g.Streamer.Get(c); !resident && shown.Contains(c) {
			failures = append(failures, f)
		}
	}
	slices.SortFunc(failures, func(a, b Failure) int {
		return cmp.Or(cmp.Compare(a.Pos.X, b.Pos.X), cmp.Compare(a.Pos.Y, b.Pos.Y), cmp.Compare(a.Pos.Z, b.Pos.Z))
	})
	return failures
}

// Settle streams with no input until any flight is over and the view is whole. It
// calls each after every tick. If chunks keep failing it names them.
func (g *Game) Settle(ctx context.Context, each func(streaming.TickResult)) error {
	for ctx.Err() == nil {
		tick := g.Step(settleStep, Input{})
		each(tick)
		switch stats := tick.Stats; {
		case g.Flying():
		case stats.State == streaming.Idle:
			return nil
		case stats.PendingCount <= stats.Failed:
			failures := g.Failures()
			if len(failures) == stats.PendingCount && !slices.ContainsFunc(failures, func(f Failure) bool { return f.attempts < hopeless }) {
				return describe(failures)
			}
		}
		if tick.Stats.LoadedThisTick == 0 {
			time.Sleep(time.Millisecond) // the workers need the processor
		}
	}
	return ctx.Err()
}

func describe(failures []Failure) error {
	if len(failures) == 1 {
		return fmt.Errorf("chunk %v keeps failing to load: %w", failures[0].Pos, failures[0].Err)
	}
	var names []string
	for _, f := range failures[:min(len(failures), maxNamed)] {
		names = append(names, f.Pos.String())
	}
	if more := len(failures) - maxNamed; more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return fmt.Errorf("%d chunks keep failing to load: %s; the first: %w", len(failures), strings.Join(names, ", "), failures[0].Err)
}
