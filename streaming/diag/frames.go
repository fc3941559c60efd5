package diag

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/chunkstream/chunkstream/streaming"
)

const keptFrames = 120

// frameLog keeps the stats of the latest frames, so that the page sees each
// frame although it asks only four times a second.
type frameLog struct {
	ring   [keptFrames]loggedFrame
	oldest uint64
	next   uint64

	// game holds the game's own sets of stats, and described all their stats in
	// one list. Answers share that list, so it is replaced and never changed.
	game      []streaming.Stats
	described []streaming.StatInfo
}

type loggedFrame struct {
	engine [streaming.StatCount]float32
	game   []float64
}

// frames is a run of frames. The values are little-endian bytes because JSON has no NaN.
type frames struct {
	// Frames holds the engine's stats, as float32s.
	Frames []byte `json:"frames"`
	// GameFrames holds the game's, as float64s, and GameStats describes them.
	GameFrames []byte               `json:"gameFrames,omitempty"`
	GameStats  []streaming.StatInfo `json:"gameStats,omitempty"`
	// Sequence is the number of the next frame.
	Sequence uint64 `json:"sequence"`
}

func (l *frameLog) addGame(stats streaming.Stats) {
	l.game = append(l.game, stats)
	l.described = slices.Concat(l.described, stats.DescribeStats())
	for i := range l.described {
		l.described[i].Index = i
	}
	for i := range l.ring {
		l.ring[i].game = make([]float64, 0, len(l.described))
	}
	l.forget()
}

func (l *frameLog) add(engine streaming.FrameStats) {
	f := &l.ring[l.next%keptFrames]
	engine.Pack(f.engine[:])
	f.game = f.game[:0]
	for _, stats := range l.game {
		f.game = stats.AppendStats(f.game)
	}
	l.next++
	if l.next-l.oldest > keptFrames {
		l.oldest++
	}
}

func (l *frameLog) forget() { l.oldest = l.next }

// since returns the kept frames numbered from first on.
func (l *frameLog) since(first uint64) frames {
	if first < l.oldest || first >= l.next {
		first = l.oldest
	}
	count := int(l.next - first)
	out := frames{
		Frames:     make([]byte, 0, count*streaming.StatCount*4),
		GameFrames: make([]byte, 0, count*len(l.described)*8),
		GameStats:  l.described,
		Sequence:   l.next,
	}
	for i := first; i < l.next; i++ {
		f := &l.ring[i%keptFrames]
		for _, v := range f.engine {
			out.Frames = binary.LittleEndian.AppendUint32(out.Frames, math.Float32bits(v))
		}
		for _, v := range f.game {
			out.GameFrames = binary.LittleEndian.AppendUint64(out.GameFrames, math.Float64bits(v))
		}
	}
	return out
}
