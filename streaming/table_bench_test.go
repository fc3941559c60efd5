package streaming_test

import (
	"math/rand/v2"
	"testing"

	"github.com/chunkstream/chunkstream/internal/bench"
	. "github.com/chunkstream/chunkstream/streaming"
)

const tableRows = 100_000

// chunkStruct is a row of the chunk table as a struct.
type chunkStruct struct {
	Pos                 Coord
	State, Class        uint8
	Dirty, Unsaved      bool
	Score               float32
	Slot                int32
	LastWanted, RetryAt uint32
	Payload             content
}

func nthChunk(i int) Coord { return at(int32(i&63), int32(i>>6&63), int32(i>>12)) }

func newChunkStruct(i int) *chunkStruct {
	return &chunkStruct{Pos: nthChunk(i), Slot: int32(i), LastWanted: 1}
}

func filledTables() (*Streamer[content], map[Coord]*chunkStruct) {
	s, m := must(NewStreamer(must(NewTracker(Grid{})), Config[content]{Source: &testSource{}})), map[Coord]*chunkStruct{}
	for i := range tableRows {
		s.AddRow(nthChunk(i), int32(i))
		m[nthChunk(i)] = newChunkStruct(i)
	}
	return s, m
}

func sumColumns(s *Streamer[content]) (sum int) {
	slots, ticks := s.TwoColumns()
	for row, tick := range ticks[:len(slots)] {
		sum += int(slots[row]) + int(tick)
	}
	return sum
}

func sumMap(m map[Coord]*chunkStruct) (sum int) {
	for _, c := range m {
		sum += int(c.Slot) + int(c.LastWanted)
	}
	return sum
}

func checkSum(tb testing.TB, sum int) {
	if sum != tableRows*(tableRows+1)/2 {
		tb.Fatalf("wrong sum %d", sum)
	}
}

func BenchmarkTableSum(b *testing.B) {
	s, m := filledTables()
	columns := func() { checkSum(b, sumColumns(s)) }
	b.Run("against_map", func(b *testing.B) { bench.Compare(b, func() { checkSum(b, sumMap(m)) }, columns) })

	var structs []chunkStruct
	for _, c := range m {
		structs = append(structs, *c)
	}
	b.Run("against_structs", func(b *testing.B) {
		bench.Compare(b, func() {
			sum := 0
			for i := range structs {
				sum += int(structs[i].Slot) + int(structs[i].LastWanted)
			}
			checkSum(b, sum)
		}, columns)
	})
}

// Each call finds 1,000 random chunks by coordinate, removing each and adding it again.
func BenchmarkTableRemoveAndAdd(b *testing.B) {
	s, m := filledTables()
	churn := func(replace func(i int)) func() {
		r := rand.New(rand.NewPCG(1, 2))
		return func() {
			for range 1000 {
				replace(r.IntN(tableRows))
			}
		}
	}
	bench.Compare(b, churn(func(i int) {
		delete(m, nthChunk(i))
		m[nthChunk(i)] = newChunkStruct(i)
	}), churn(func(i int) {
		s.RemoveRow(nthChunk(i))
		s.AddRow(nthChunk(i), int32(i))
	}))
	checkSum(b, sumColumns(s))
	checkSum(b, sumMap(m))
}
