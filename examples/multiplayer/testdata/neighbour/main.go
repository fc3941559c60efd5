// Command neighbour is the native player of web/test/browser/multiplayer.test.ts. It joins the server
// that its argument names, and builds one brick in front of a page's player who has started at x -20, z 30.
// From then on it prints how many bricks it sees between that one and the player, whenever that changes.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/chunkstream/chunkstream/examples/multiplayer/internal/game"
	"github.com/chunkstream/chunkstream/world/voxel"
)

const (
	x, z  = -20, 30
	frame = time.Second / 20
)

func main() {
	c, err := game.Join(context.Background(), os.Args[1], game.Above(x+2, z), nil, nil)
	if err != nil {
		log.Fatal(err)
	}
	eyeLevel := game.Land.Height(x, z) + 1
	seen, built := 0, false
	for range time.Tick(frame) {
		if _, err := c.Step(frame, game.Input{}); err != nil {
			log.Fatal(err)
		}
		bricks := 0
		for ahead := range int64(4) {
			pos, i, j, k := voxel.Locate(x, eyeLevel, z-ahead)
			if chunk, ok := c.World.Level(0).Get(pos); ok && chunk.At(i, j, k) == game.Brick {
				bricks++
			}
		}
		if bricks != seen {
			fmt.Println("bricks:", bricks)
		}
		seen, built = bricks, built || bricks > 0
		if !built {
			c.Ask(game.Wish{Eye: c.Eye.Pos, Edit: &game.Edit{X: x, Y: eyeLevel, Z: z - 3, Build: true}})
		}
	}
}
