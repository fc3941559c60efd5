package debugmap

import (
	"slices"
	"strings"

	"github.com/chunkstream/chunkstream/streaming"
)

const (
	maxListedLoaders = 8
	maxTextBytes     = 2000
)

// Explanation is a [streaming.Explanation] of bounded size, ready for JSON.
// It is the ChunkExplanation of web/explain-panel.ts.
type Explanation struct {
	Pos       [3]int32             `json:"pos"`
	Why       string               `json:"why"`
	Error     string               `json:"error"`
	State     streaming.ChunkState `json:"state"`
	Residency streaming.Residency  `json:"residency"`
	Class     streaming.Class      `json:"class"`
	Unsaved   bool                 `json:"unsaved"`
	RefCount  int                  `json:"refCount"`
	// Loaders lists the first few of the RefCount loaders.
	Loaders       []streaming.LoaderID      `json:"loaders"`
	Score         float32                   `json:"score"`
	Terms         streaming.PriorityWeights `json:"terms"`
	QueuePosition int                       `json:"queuePosition"`
	Slot          int                       `json:"slot"`
	Attempts      int                       `json:"attempts"`
}

// Explain asks the streamer about one chunk. The result shares nothing with it.
func Explain(s Streamer, c streaming.Coord) *Explanation {
	e := s.Explain(c)
	out := &Explanation{
		Pos: [3]int32{e.Pos.X, e.Pos.Y, e.Pos.Z}, Why: shorten(e.Why),
		State: e.State, Residency: e.Residency, Class: e.Class, Unsaved: e.Unsaved,
		RefCount: e.RefCount,
		Loaders:  slices.Concat(e.Loaders[:min(len(e.Loaders), maxListedLoaders)]),
		Score:    e.Score, Terms: e.Terms,
		QueuePosition: e.QueuePosition, Slot: e.Slot, Attempts: e.Attempts,
	}
	if out.Loaders == nil {
		out.Loaders = []streaming.LoaderID{}
	}
	if e.Err != nil {
		out.Error = shorten(e.Err.Error())
	}
	return out
}

func shorten(text string) string {
	if len(text) <= maxTextBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxTextBytes], "") + "…"
}
