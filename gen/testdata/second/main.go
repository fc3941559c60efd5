// This program passes a snapshot between the code that the second release
// generated, in package released, and today's, in package game.
package main

import (
	"encoding/json"
	"fmt"

	changed "example.com/second/changed"
	"example.com/second/game"
	released "example.com/second/released"
)

func main() {
	var old, back released.Units
	row := old.Add()
	old.SetID(row, 7)
	old.Team()[row], old.Target()[row] = released.TeamBlue, old.Handle(row)
	stored, _ := old.MarshalBinary()

	var same game.Units
	fmt.Println(same.UnmarshalBinary(stored))
	same.Health()[0]--
	written, _ := same.MarshalBinary()
	fmt.Println(back.UnmarshalBinary(written))
	text, _ := json.Marshal(back)
	fmt.Println(string(text))

	var later changed.Units
	fmt.Println(later.UnmarshalBinary(stored), later.Armor(), later.Health())
	written, _ = later.MarshalBinary()
	fmt.Println(back.UnmarshalBinary(written) != nil, same.UnmarshalBinary(written))
}
