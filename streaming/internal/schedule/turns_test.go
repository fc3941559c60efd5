package schedule

import (
	"math"
	"testing"
)

type players struct {
	Turns[int]
	seats  [3]Seat[int]
	shares [3]float64
}

func (p *players) join(i int) { p.seats[i].Owner = i; p.Join(&p.seats[i], p.shares[i]) }

func (p *players) play(turns int) (got [3]int) {
	for range turns {
		i := p.Next()
		got[i]++
		p.Charge(&p.seats[i], p.shares[i], 1)
	}
	return got
}

func TestTurnsFollowTheSharesEvenAsTheClockWraps(t *testing.T) {
	p := &players{shares: [3]float64{1, 2, 4}}
	p.now = math.MaxUint64 - 50<<30
	for i := range p.seats {
		p.join(i)
	}
	for range 20 {
		if got := p.play(70); got != [3]int{10, 20, 40} {
			t.Fatalf("turns went %v", got)
		}
	}
}

func TestTimeAwayEarnsNoCreditAndWorkAheadIsPaidBack(t *testing.T) {
	p := &players{shares: [3]float64{1, 1}}
	p.join(0)
	p.play(1000)
	p.join(1)
	if got := p.play(10); got != [3]int{5, 5} {
		t.Errorf("after a newcomer turns went %v", got)
	}
	for range 6 {
		p.Charge(&p.seats[0], 1, 1)
	}
	if got := p.play(10); got != [3]int{2, 8} {
		t.Errorf("after six turns ahead they went %v", got)
	}
	if p.Leave(&p.seats[1]); p.seats[1].Taken() || p.play(3) != [3]int{3} {
		t.Error("an owner that left still has turns")
	}
}
