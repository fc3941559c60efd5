package jet

import (
	"context"
	"errors"
	"testing"
)

func TestAWriteThatIsOnItsWayWhenALossIsFoundHidesIt(t *testing.T) {
	for name, outcome := range map[string]error{"stored": nil, "unanswered": context.DeadlineExceeded} {
		var s Stream
		s.Saw(10)
		_, err := s.write(4, func() (uint64, error) {
			_ = s.wentBack(10, 7, false)
			return 11, outcome
		})
		if loss := s.Lost(); err == nil || !loss.Hidden || loss.From != 10 {
			t.Errorf("%s: the write gives %v, and the loss is %+v", name, err, loss)
		}
		if _, err := s.write(1, nil); !errors.Is(err, s.Lost()) {
			t.Errorf("%s: a later write gives %v", name, err)
		}
	}
}
