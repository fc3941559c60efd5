package streaming_test

import (
	"testing"

	"github.com/chunkstream/chunkstream/internal/bench"
	"github.com/chunkstream/chunkstream/internal/soa"
	. "github.com/chunkstream/chunkstream/streaming"
)

const tableRows = 1563 * 64 // about 100,000

// chunkStruct is a chunk as an engine without columns keeps it.
type chunkStruct struct {
	Pos                 Coord
	State, Class        uint8
	Dirty, Unsaved      bool
	Score               float32
	Slot                int32
	LastWanted, RetryAt uint32
	Payload             content
}

func checkSum(tb testing.TB, sum int64) {
	if sum != tableRows*(tableRows+1)/2 {
		tb.Fatalf("wrong sum %d", sum)
	}
}

// Each call sums two numbers of every chunk.
func BenchmarkTableSum(b *testing.B) {
	var chunks soa.Chunks[uint32]
	var pages []*soa.ChunksPage
	var structs []chunkStruct
	byPos := map[Coord]*chunkStruct{}
	for i := range int32(tableRows) {
		if i%soa.PageSize == 0 {
			pages = append(pages, chunks.Obtain(soa.PageKey{X: i}))
		}
		chunks.SetSlotAt(pages[len(pages)-1], int(i%soa.PageSize), i)
		chunks.SetPayloadAt(pages[len(pages)-1], int(i%soa.PageSize), 1)
		c := chunkStruct{Pos: at(i&63, i>>6&63, i>>12), Slot: i, LastWanted: 1}
		byPos[c.Pos], structs = &c, append(structs, c)
	}
	columns := func() {
		sum := int64(0)
		for strip := range tableRows / 64 {
			slots, payload := chunks.SlotStrip(pages[strip/8], strip%8), chunks.PayloadStrip(pages[strip/8], strip%8)
			for i := range slots {
				sum += int64(slots[i]) + int64(payload[i])
			}
		}
		checkSum(b, sum)
	}
	b.Run("against_map", func(b *testing.B) {
		bench.Compare(b, func() {
			sum := int64(0)
			for _, c := range byPos {
				sum += int64(c.Slot) + int64(c.LastWanted)
			}
			checkSum(b, sum)
		}, columns)
	})
	b.Run("against_structs", func(b *testing.B) {
		bench.Compare(b, func() {
			sum := int64(0)
			for i := range structs {
				sum += int64(structs[i].Slot) + int64(structs[i].LastWanted)
			}
			checkSum(b, sum)
		}, columns)
	})
}
