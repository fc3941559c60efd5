// This program was written against the first release's output for its starter
// schema, and schema.lock is that release's. None of the three may change.
package main

import (
	"encoding/json"
	"fmt"
	"iter"
	"time"
	"unsafe"

	"example.com/first/game"
)

type table interface {
	Add() int
	Remove(int) bool
	Handle(int) game.UnitsHandle
	Row(game.UnitsHandle) (int, bool)
	Len() int
	Reserve(int)
	Clear()
	Pos() [][3]float32
	Health() []int16
	Team() []game.Team
}

type batch interface {
	Append(game.Hit)
	Reset()
	Len() int
	All() iter.Seq[game.Hit]
	Slice() []game.Hit
}

type save struct {
	Selected game.UnitsHandle
	Quoted   game.UnitsHandle `json:",string"`
	Names    map[game.UnitsHandle]string
	Hits     game.HitBatch
}

// saved is what the first release wrote for a save.
const saved = `{"Selected":12884901888,"Quoted":"4294967297","Names":{"4294967297":"Ann"},"Hits":{}}`

func main() {
	var units table = new(game.Units)
	units.Add()
	units.Add()
	units.Remove(0)
	row := units.Add()
	fmt.Println(row, units.Health()[row], units.Handle(row), uint64(units.Handle(0)))
	fmt.Println(unsafe.Sizeof(game.Units{}) / unsafe.Sizeof([]int{}))

	var s save
	fmt.Println(json.Unmarshal([]byte(saved), &s))
	fmt.Println(units.Row(s.Selected))
	fmt.Println(s.Names[s.Quoted])

	var hits batch = &s.Hits
	hits.Append(game.Hit{game.TeamBlue, [3]float32{1, 2, 3}, time.Second})
	text, _ := json.Marshal(hits.Slice())
	fmt.Println(string(text))

	stats := game.FrameStats{1.5, 2, game.TeamBlue}
	fmt.Println(stats == game.FrameStats{}, stats.Pack(nil), [game.StatCount]int{game.StatLeader: 1}, game.StatsLayout())
}
