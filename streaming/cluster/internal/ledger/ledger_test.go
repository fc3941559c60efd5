package ledger

import (
	"slices"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/format"
)

var (
	size        = format.AreaSize{16, 16, 16}
	chunk, area streaming.Coord
)

// However saves, news and the two halves of a read interleave, a server that has
// heard everything calls its copy stale exactly if a later save exists.
func TestACopyIsStaleExactlyIfAnotherServerSavedAfterIt(t *testing.T) {
	const save, hear, ask, answer, receive = 0, 1, 2, 3, 4
	properties := gopter.NewProperties(property.Parameters(t, 2000))
	properties.Property("stale", prop.ForAll(func(steps []int) bool {
		l := New(size, 0)
		var stored, heard, answered, copied uint64
		reading, hasCopy := ask, false
		catchUp := func() {
			if heard < stored { // earlier saves have been replaced, and are never heard
				heard = stored
				l.HearChunk(chunk, heard, false)
			}
		}
		for _, step := range steps {
			switch {
			case step == save:
				stored++
			case step == hear:
				catchUp()
			case step != reading:
			case step == ask:
				l.Handle(true, chunk)
				reading = answer
			case step == answer:
				answered, reading = stored, receive
			default:
				l.Read(chunk, answered, true)
				copied, hasCopy, reading = answered, true, ask
			}
		}
		catchUp()
		_, stale := l.Check(chunk)
		return !hasCopy || stale == (copied < stored) && len(l.ahead) == 0
	}, gen.SliceOf(gen.IntRange(save, receive))))
	properties.TestingRun(t)
}

func TestAClaimHoldsOnceHeardAndUntilALaterRival(t *testing.T) {
	l := New(size, 0)
	is := func(want Standing) {
		t.Helper()
		if got, _ := l.Standing(area); got != want {
			t.Fatalf("the standing is %d, want %d", got, want)
		}
	}
	l.Claiming(area)
	l.Claimed(area, 10)
	l.HearChunk(chunk, 9, false)
	is(Pending)
	l.HearArea(area, 10, true)
	is(Held)
	l.HearChunk(chunk, 12, false)
	is(Lost)

	// A rival that is heard before the claim's own acknowledgement counts too.
	l = New(size, 0)
	l.Claiming(area)
	l.HearArea(area, 11, false)
	l.Claimed(area, 10)
	is(Lost)
}

func TestAClaimThatArrivesAfterItWasGivenUpIsInDoubt(t *testing.T) {
	l := New(size, 0)
	l.Claiming(area)
	l.Doubt(area)
	l.HearArea(area, 5, true)
	l.Left(area, 4) // read before the claim arrived
	if l.Tidy(area); !l.InDoubt(area) {
		t.Fatal("the area would stay claimed, and unused")
	}
	l.Left(area, 6)
	if l.Tidy(area); len(l.areas) != 0 {
		t.Error("a released area is remembered")
	}
}

func TestAnOwnSaveThatLandsAfterAReadInDoubtMakesTheCopyStale(t *testing.T) {
	for _, savedAgain := range []bool{false, true} {
		l := New(size, 0)
		l.Handle(true, chunk)
		l.ReadInDoubt(chunk, true)
		l.Read(chunk, 0, true)
		if savedAgain {
			l.Saving(chunk)
		}
		l.HearChunk(chunk, 5, true)
		if _, stale := l.Check(chunk); stale == savedAgain || len(slices.Collect(l.Changed)) == 0 != savedAgain {
			t.Errorf("saved again: %v; stale: %v", savedAgain, stale)
		}
	}
}
