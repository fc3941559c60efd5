package game

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"
)

// RunBot plays until ctx is done. The bot wanders near the start, and now and then builds a tower under itself.
func RunBot(ctx context.Context, address string) error {
	const frame = time.Second / 20
	c, err := Join(ctx, address, Above(rand.Int64N(16)-8, -6), nil, nil)
	if err != nil {
		return err
	}
	for n, frames := rand.IntN(400), time.Tick(frame); ctx.Err() == nil && err == nil; n++ {
		<-frames
		if n%60 == 0 {
			c.Eye.LookAt(Above(rand.Int64N(40)-20, rand.Int64N(40)-20))
			c.Eye.Pitch = -90
		}
		in := Input{Forward: 1}
		if n%600 >= 540 {
			in = Input{Up: 1, Build: true}
		}
		_, err = c.Step(frame, in)
	}
	return errors.Join(err, c.Close())
}
