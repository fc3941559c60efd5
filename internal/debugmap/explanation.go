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

// Explain asks the streamer about one chunk. The result shares nothing with it.
func Explain(s Streamer, c streaming.Coord) *ChunkExplanation {
	e := s.Explain(c)
	_, leveled := s.(level)
	out := &ChunkExplanation{
		Pos: [3]int32{e.Pos.X, e.Pos.Y, e.Pos.Z}, Summary: shorten(summary(e, leveled)), Why: shorten(e.Why),
		State: e.State, Residency: e.Residency, Class: e.Class, Unsaved: e.Unsaved,
		RefCount: e.RefCount,
		Loaders:  slices.Concat(e.Loaders[:min(len(e.Loaders), maxListedLoaders)]),
		Score:    e.Score, Terms: ScoreTerms(e.Terms),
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

// summary says why a chunk's square looks as it does, in the words of the map's legend.
func summary(e streaming.Explanation, leveled bool) string {
	mark := markOf(e.ChunkInfo)
	word := mark.String()
	if mark == None {
		word = "empty"
	}
	text, complete := reason(e)
	if leveled {
		// A pyramid wants all the children of a parent or none, so a chunk may lie just outside the outline.
		text = strings.Replace(text, "it is within", "it or a sibling is within", 1)
	}
	// A pyramid's Why also says what is shown at the chunk's place.
	if !complete || leveled {
		text += "; " + e.Why
	}
	return strings.ToUpper(word[:1]) + word[1:] + ": " + text + "."
}

// whyResident gives the reason that a chunk of each class is in memory.
var whyResident = map[streaming.Class]string{
	streaming.ClassNear:      "in memory, since it is within a loader's radius",
	streaming.ClassVisible:   "in memory, since it is within a loader's radius",
	streaming.ClassUrgent:    "in memory ahead of need, since an urgent hint asks for it",
	streaming.ClassPreload:   "in memory ahead of need, since it is within a loader's preload radius",
	streaming.ClassPredicted: "in memory ahead of need, since it lies on a predicted path",
	streaming.ClassHinted:    "in memory ahead of need, since a hint asks for it",
	streaming.ClassTrailing:  "no longer asked for, but kept in memory within a loader's unload radius, unless a more urgent chunk needs its slot",
	streaming.ClassCached:    "nothing asks for it, and it stays in memory only until its room is needed",
}

// reason is not complete where only the streamer's Why knows the cause.
func reason(e streaming.Explanation) (text string, complete bool) {
	asked := e.Class < streaming.ClassTrailing
	switch {
	case e.Residency == streaming.Resident && e.Class == streaming.ClassCached && e.RefCount > 0:
		return whyResident[e.Class] + ". An unload radius covers it, but does not keep it, since it came there after the chunk was let go", true
	case e.Residency == streaming.Resident:
		return whyResident[e.Class], true
	case e.Residency == streaming.Held && !asked:
		return "evicted, but its edit stays in memory until it is saved", true
	case e.Residency == streaming.Absent && !asked && e.RefCount > 0:
		return "not asked for. A loader's unload radius covers it, but no preload radius does, so it is not loaded", true
	}
	return "not in memory", false
}

func shorten(text string) string {
	if len(text) <= maxTextBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxTextBytes], "") + "…"
}
