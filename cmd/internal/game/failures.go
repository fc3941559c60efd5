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
	"github.com/chunkstream/chunkstream/streaming/lod"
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
	lod.Failure
	attempts int
}

// Place names the chunk.
func (f Failure) Place() string {
	if f.Key.Level == 0 {
		return f.Key.Pos.String()
	}
	return fmt.Sprintf("%v of level %d", f.Key.Pos, f.Key.Level)
}

// firstLine is an error without the stack that follows a source's panic.
type firstLine struct{ error }

func (e firstLine) Error() string {
	line, _, _ := strings.Cut(e.error.Error(), "\n")
	return line
}

func (e firstLine) Unwrap() error { return e.error }

func (g *Game) noteFailures(tick Tick) {
	for _, f := range tick.failed {
		f.Err = firstLine{f.Err}
		g.failing[f.Key] = Failure{f, g.failing[f.Key].attempts + 1}
	}
	maps.DeleteFunc(g.failing, func(k lod.Key, _ Failure) bool {
		l := g.stream.level(int(k.Level))
		_, resident := l.Get(k.Pos)
		return resident || l.Tracker().State(k.Pos) == streaming.ChunkInactive
	})
}

// Failures returns the chunks in view that are missing because they fail to load, in order of level and position.
func (g *Game) Failures() (failures []Failure) {
	for k, f := range g.failing {
		if g.stream.level(int(k.Level)).LastTick().Grid.Box.Contains(k.Pos) {
			failures = append(failures, f)
		}
	}
	slices.SortFunc(failures, func(f, g Failure) int {
		a, b := f.Key.Pos, g.Key.Pos
		return cmp.Or(cmp.Compare(f.Key.Level, g.Key.Level), cmp.Compare(a.X, b.X), cmp.Compare(a.Y, b.Y), cmp.Compare(a.Z, b.Z))
	})
	return failures
}

// Alerts says what is going wrong, a line for each trouble. That of saving comes first.
func (g *Game) Alerts(s streaming.TickStats) (alerts []string) {
	if s.SaveErr != nil {
		alerts = append(alerts, fmt.Sprintf("Saving fails and is being retried; %s unsaved: %v", Chunks(s.Unsaved), s.SaveErr))
	}
	if failures := g.Failures(); len(failures) > 0 {
		alerts = append(alerts, fmt.Sprintf("%s cannot be loaded; %v: %v", Chunks(len(failures)), failures[0].Place(), failures[0].Err))
	}
	return alerts
}

// Chunks gives a number of chunks in words.
func Chunks(n int) string {
	if n == 1 {
		return "1 chunk"
	}
	return fmt.Sprintf("%d chunks", n)
}

// Settle streams with no input until any flight or fall is over and the view is
// whole. It calls each after every tick. If chunks keep failing it names them.
func (g *Game) Settle(ctx context.Context, each func(Tick)) error {
	for ctx.Err() == nil {
		tick := g.Step(settleStep, Input{})
		each(tick)
		switch stats := tick.Stats; {
		case g.Flying():
		case stats.State == streaming.Idle:
			if g.resting() {
				return nil
			}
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
		return fmt.Errorf("chunk %v keeps failing to load: %w", failures[0].Place(), failures[0].Err)
	}
	var names []string
	for _, f := range failures[:min(len(failures), maxNamed)] {
		names = append(names, f.Place())
	}
	if more := len(failures) - maxNamed; more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return fmt.Errorf("%d chunks keep failing to load: %s; the first: %w", len(failures), strings.Join(names, ", "), failures[0].Err)
}
