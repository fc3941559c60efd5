package debugmap

import (
	"encoding/json"
	"image/color"
	"strconv"

	"github.com/chunkstream/chunkstream/streaming"
)

// MarkCount is the number of marks.
const MarkCount = Mark(len(markNames))

var colors = [MarkCount]color.RGBA{
	None:      {0x16, 0x1b, 0x22, 0xff},
	Queued:    {0x1f, 0x42, 0x7d, 0xff},
	Loading:   {0x4c, 0x9a, 0xff, 0xff},
	Loaded:    {0x3f, 0xb9, 0x50, 0xff},
	Preloaded: {0x23, 0x6e, 0x38, 0xff},
	Unloading: {0xd1, 0x45, 0x41, 0xff},
	Cached:    {0x3d, 0x44, 0x4d, 0xff},
	Failed:    {0xe8, 0x5a, 0xe0, 0xff},
}

// Color returns the colour of the mark's square.
func (v Mark) Color() color.RGBA { return colors[v] }

// Marks holds a mark for each cell. In JSON they are numbers, since a map has thousands.
type Marks []Mark

// MarshalJSON writes an array of the marks' numbers.
func (m Marks) MarshalJSON() ([]byte, error) {
	text := append(make([]byte, 0, 2*len(m)+2), '[')
	for i, mark := range m {
		if i > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendUint(text, uint64(mark), 10)
	}
	return append(text, ']'), nil
}

// UnmarshalJSON reads what MarshalJSON writes.
func (m *Marks) UnmarshalJSON(text []byte) error {
	var numbers []uint8
	err := json.Unmarshal(text, &numbers)
	*m = make(Marks, len(numbers))
	for i, n := range numbers {
		(*m)[i] = Mark(n)
	}
	return err
}

func markOf(c streaming.ChunkInfo) Mark {
	switch {
	case c.Residency == streaming.Failed:
		return Failed
	case c.Residency == streaming.InFlight:
		return Loading
	case c.Residency == streaming.Absent && c.Class >= streaming.ClassTrailing:
		return None
	case c.Class == streaming.ClassTrailing:
		return Unloading
	case c.Class > streaming.ClassTrailing:
		return Cached
	case c.Residency != streaming.Resident:
		return Queued
	case c.Class == streaming.ClassNear || c.Class == streaming.ClassVisible:
		return Loaded
	}
	return Preloaded
}
