package diag

import (
	"sync"
	"time"

	"github.com/chunkstream/chunkstream/internal/debugmap"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
)

const (
	maxWaiting = 16
	// After an answer the probe rests this many times as long as the answer
	// took, so any number of browsers get at most 5% of the tick's goroutine.
	restFactor = 19
	// maxRest keeps one answer that the scheduler interrupted from silencing the page.
	maxRest = time.Second
	// Frames are collected for this long after a browser's last question.
	watchedFor = 3 * time.Second
)

type streamer interface {
	debugmap.Streamer
	FrameStats(streaming.Frame) streaming.FrameStats
}

// Probe connects one streamer or pyramid to a [Handler].
type Probe struct {
	handler   *Handler
	name      string
	id        string
	tracker   *streaming.Tracker // other goroutines only compare it
	questions chan *question
	closed    chan struct{}
	closeOnce sync.Once
	*tickSide // a pointer, so that Probe stays comparable
}

// tickSide is the part of a probe that belongs to the streamer's goroutine. Times count from start.
type tickSide struct {
	levels       []streamer // of a pyramid, finest first, or else the one streamer
	waiter       waiter
	start        time.Time
	lastPublish  time.Duration
	restUntil    time.Duration
	watchedUntil time.Duration
	history      history
	frames       frameLog
}

// Watch shows s on h's page under a name, in place of any streamer that had that
// name. It may be called from any goroutine, also while h is serving.
func Watch[T any](h *Handler, name string, s *streaming.Streamer[T]) *Probe {
	return watch(h, name, s, s)
}

// WatchPyramid is [Watch] for a pyramid. The page's map and Explain show one level
// at a time, and its stats and waits are those of all levels together.
func WatchPyramid[T any](h *Handler, name string, p *lod.Pyramid[T]) *Probe {
	levels := make([]streamer, p.Levels())
	for n := range levels {
		levels[n] = p.Level(n)
	}
	return watch(h, name, p, levels...)
}

func watch(h *Handler, name string, w waiter, levels ...streamer) *Probe {
	p := &Probe{
		handler:   h,
		name:      validText(name),
		id:        newProbeID(),
		tracker:   levels[0].Tracker(),
		questions: make(chan *question, maxWaiting),
		closed:    make(chan struct{}),
		tickSide:  &tickSide{levels: levels, waiter: w, start: time.Now()},
	}
	h.add(p)
	return p
}

// AddStats shows a game's own stats beside the engine's. Give it a pointer to the
// FrameStats that statsgen generated from the game's schema: each Publish reads
// it. Call it once for each schema, on the streamer's goroutine. On a nil Probe
// it does nothing.
func (p *Probe) AddStats(stats streaming.Stats) {
	if p != nil && stats != nil {
		p.frames.addGame(stats)
	}
}

// Publish records the last tick and answers at most one waiting browser. Call it
// after every Tick, on the streamer's goroutine. A zero frame.Time means the time
// since the last call, and a zero frame.Pos the middle of the viewer's chunk. It
// never blocks, and with no browser it allocates nothing. On a nil Probe it does
// nothing, so the page can be optional.
func (p *Probe) Publish(frame streaming.Frame) {
	if p == nil {
		return
	}
	now := time.Since(p.start)
	if frame.Time == 0 && p.lastPublish != 0 {
		frame.Time = now - p.lastPublish
	}
	p.lastPublish = now
	s := p.levels[0]
	tick := s.LastTick().Stats
	p.history.add(now, frame.Time, tick.PendingCount, tick.LoadedThisTick)

	q := p.nextQuestion(now)
	if q == nil && now >= p.watchedUntil {
		return
	}
	if now >= p.watchedUntil {
		p.frames.forget()
	}
	if view := s.LastTick().Grid; frame.Pos == (streaming.Vec3{}) && !view.Box.Empty() {
		frame.Pos = s.Tracker().Grid().Center(view.Center)
	}
	p.frames.add(s.FrameStats(frame))
	if q != nil {
		q.reply <- p.answer(q, now)
		took := time.Since(p.start) - now
		p.restUntil = now + took + min(restFactor*took, maxRest)
		p.watchedUntil = now + watchedFor
	}
}

// Close takes the streamer off the page. It may be called from any goroutine,
// more than once, and on a nil Probe.
func (p *Probe) Close() {
	if p == nil {
		return
	}
	p.closeOnce.Do(func() {
		p.handler.remove(p)
		close(p.closed)
	})
}

// nextQuestion skips the questions of browsers that gave up.
func (p *Probe) nextQuestion(now time.Duration) *question {
	if now < p.restUntil {
		return nil
	}
	for range len(p.questions) {
		if q := <-p.questions; q.ctx.Err() == nil {
			return q
		}
	}
	return nil
}

// answer only copies; encoding is left to the request's goroutine.
func (p *Probe) answer(q *question, now time.Duration) *answer {
	a := &answer{frames: p.frames.since(q.since), Plots: p.history.plots(now), Levels: len(p.levels)}
	a.Level = min(max(q.level, 0), a.Levels-1)
	s := p.levels[a.Level]
	a.Map.Capture(s, q.view)
	a.Waits = longestWaits(p.waiter, p.history.ticksSince(now-trivialWait))
	if q.explain != nil {
		a.Explanation = debugmap.Explain(s, *q.explain)
		a.Explanation.Level = a.Level
	}
	return a
}
