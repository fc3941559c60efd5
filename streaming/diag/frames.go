package diag

import (
	"encoding/binary"
	"math"

	"github.com/chunkstream/chunkstream/streaming"
)

const keptFrames = 120

// frameLog keeps the latest packed frames, so that the page sees each frame's
// time although it asks only four times a second.
type frameLog struct {
	ring   [keptFrames][streaming.StatCount]float32
	oldest uint64
	next   uint64
}

func (l *frameLog) add(stats streaming.FrameStats) {
	stats.Pack(l.ring[l.next%keptFrames][:])
	l.next++
	if l.next-l.oldest > keptFrames {
		l.oldest++
	}
}

func (l *frameLog) forget() { l.oldest = l.next }

// since returns the kept frames numbered from first on, and the next frame's
// number. They are little-endian bytes because JSON has no NaN.
func (l *frameLog) since(first uint64) (packed []byte, next uint64) {
	if first < l.oldest || first >= l.next {
		first = l.oldest
	}
	packed = make([]byte, 0, (l.next-first)*streaming.StatCount*4)
	for i := first; i < l.next; i++ {
		for _, v := range l.ring[i%keptFrames] {
			packed = binary.LittleEndian.AppendUint32(packed, math.Float32bits(v))
		}
	}
	return packed, l.next
}
