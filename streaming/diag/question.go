package diag

import (
	"context"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/chunkstream/chunkstream/internal/debugmap"
	"github.com/chunkstream/chunkstream/streaming"
)

// patience is how long a question waits before the page is told that no tick came.
const patience = 2 * time.Second

// question is what one poll asks of the tick.
type question struct {
	ctx     context.Context
	since   uint64
	level   int
	view    debugmap.Query
	explain *streaming.Coord
	reply   chan *answer // has room for the answer, so the tick never waits
}

// answer is the Answer of web/pages/diag/report.ts.
type answer struct {
	frames
	Plots       plots                      `json:"plots"`
	Map         debugmap.MapSnapshot       `json:"map"`
	Explanation *debugmap.ChunkExplanation `json:"explanation,omitempty"`
	Waits       []wait                     `json:"waits"`
	// The map and the explanation are of level Level. A plain streamer has one level.
	Level  int `json:"level"`
	Levels int `json:"levels"`
}

// ask returns the tick's answer, or nil if none came in time.
func (p *Probe) ask(ctx context.Context, q *question) *answer {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	q.ctx, q.reply = ctx, make(chan *answer, 1)
	for send := p.questions; ; send = nil {
		select {
		case send <- q:
		case a := <-q.reply:
			return a
		case <-ctx.Done():
			return nil
		case <-p.closed:
			return nil
		}
	}
}

func parseQuestion(form url.Values) (*question, error) {
	q := new(question)
	const chunk = "a chunk such as 2,0,-1"
	fields := []struct {
		key, want string
		parse     func(string) error
	}{
		{"since", "a frame number", func(s string) (err error) {
			q.since, err = strconv.ParseUint(s, 10, 64)
			return err
		}},
		{"follow", "a loader's ID", func(s string) error { return q.view.Follow.UnmarshalText([]byte(s)) }},
		{"step", "a whole number", func(s string) (err error) { q.view.Step, err = strconv.Atoi(s); return err }},
		{"level", "a whole number", func(s string) (err error) { q.level, err = strconv.Atoi(s); return err }},
		{"at", chunk, func(s string) (err error) { q.view.At, err = parseCoord(s); return err }},
		{"explain", chunk, func(s string) (err error) { q.explain, err = parseCoord(s); return err }},
		{"layer", "a whole number", func(s string) (err error) { q.view.Layer, err = parseInt32(s); return err }},
		{"reach", "a whole number", func(s string) (err error) { q.view.Reach, err = strconv.Atoi(s); return err }},
	}
	for _, f := range fields {
		if text := form.Get(f.key); text != "" && f.parse(text) != nil {
			return nil, fmt.Errorf("%s: %.40q is not %s", f.key, text, f.want)
		}
	}
	return q, nil
}

func parseCoord(text string) (*streaming.Coord, error) {
	var c [3]int32
	parts := strings.SplitN(text, ",", len(c))
	if len(parts) != len(c) {
		return nil, strconv.ErrSyntax
	}
	for i, part := range parts {
		var err error
		if c[i], err = parseInt32(part); err != nil {
			return nil, err
		}
	}
	return &streaming.Coord{X: c[0], Y: c[1], Z: c[2]}, nil
}

func parseInt32(text string) (int32, error) {
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 32)
	return int32(n), err
}
