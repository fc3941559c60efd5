package stages_test

import (
	"context"
	"fmt"
	"log"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/stages"
)

// A strip is a chunk of a world that is seen from the side: 8 tiles wide and 5 high.
type strip [5][8]byte

// tiles reads the previous step by x and y within chunk c. An x below 0 or above 7 is in a neighbour.
func tiles(c streaming.Coord, before func(streaming.Coord) strip) func(x, y int) byte {
	return func(x, y int) byte {
		return before(streaming.Coord{X: c.X + int32(x>>3)})[y][x&7]
	}
}

// ground is the base: bare earth, with a seed here and there.
func ground(_ context.Context, c streaming.Coord) (s strip, err error) {
	for x := range 8 {
		s[0][x], s[1][x], s[2][x], s[3][x], s[4][x] = ' ', ' ', ' ', ' ', '='
		if (8*int(c.X)+x)%13 == 2 {
			s[3][x] = ','
		}
	}
	return s, nil
}

// trees draws this chunk's part of every tree near it, wherever the seed lies.
func trees(_ context.Context, c streaming.Coord, before func(streaming.Coord) strip) (strip, error) {
	s, tile := before(c), tiles(c, before) // a strip is an array, so s is a copy
	for x := range 8 {
		for dx := -2; dx <= 2; dx++ {
			if tile(x+dx, 3) == ',' {
				s[0][x], s[1][x] = '#', '#'
			}
		}
		if tile(x, 3) == ',' {
			s[2][x], s[3][x] = '|', '|'
		}
	}
	return s, nil
}

// light casts the shadows of leaves, from a sun that stands to the left.
func light(_ context.Context, c streaming.Coord, before func(streaming.Coord) strip) (strip, error) {
	s, tile := before(c), tiles(c, before)
	for x := range 8 {
		for y := 2; y <= 3; y++ {
			if s[y][x] == ' ' && tile(x-2*(y-1), 1) == '#' {
				s[y][x] = '.'
			}
		}
	}
	return s, nil
}

// Trees and their shadows cross the borders of chunks, which are drawn as colons.
func Example() {
	grid := streaming.Grid{ChunkSize: streaming.Vec3{X: 8}}
	forest, err := stages.New(stages.Config[strip]{
		Grid: grid,
		Base: streaming.SourceFunc[strip](ground),
		Stages: []stages.Stage[strip]{
			{Reach: streaming.Coord{X: 1}, Run: trees},
			{Reach: streaming.Coord{X: 1}, Run: light},
		},
	})
	if err != nil {
		log.Fatal(err)
	}

	tracker, _ := streaming.NewTracker(grid)
	_, _ = tracker.Add(streaming.Loader{Pos: streaming.Vec3{X: 16}, Radius: 2})
	world, _ := streaming.NewStreamer(tracker, streaming.Config[strip]{Source: forest, Budget: 5})
	defer world.Close()
	tracker.Update()
	world.Tick()

	for y := range 5 {
		for x := range int32(5) {
			s, _ := world.Get(streaming.Coord{X: x})
			fmt.Printf(":%s", s[y][:])
		}
		fmt.Println(":")
	}
	// Output:
	// :#####   :     ###:##      :  ##### :       #:
	// :#####   :     ###:##      :  ##### :       #:
	// :  |.... :       |:....    :    |...:.       :
	// :  | ....:.      |: .....  :    | ..:...     :
	// :========:========:========:========:========:
}
