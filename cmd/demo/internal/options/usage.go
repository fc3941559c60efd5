package options

import (
	"fmt"
	"strings"

	"github.com/chunkstream/chunkstream/cmd/internal/game"
)

// Usage returns the text for -h.
func Usage() string {
	const column = 30
	var b strings.Builder
	row := func(left, right string) {
		fmt.Fprintf(&b, "  %-*s%s\n", column-2, left, strings.ReplaceAll(right, "\n", "\n"+strings.Repeat(" ", column)))
	}
	b.WriteString("Usage: demo [flags]\n\nFly through a voxel world while chunkstream loads it. Needs OpenGL 4.1.\n\nFlags:\n")
	o := defaults()
	for _, f := range o.flags() {
		row("-"+f.name+" "+f.arg, f.help)
	}
	b.WriteString("\nControls:\n")
	for _, c := range game.Controls {
		row(c.Keys, c.Does)
	}
	b.WriteString(`
Examples:
  demo -seed 7 -fly
  demo -landscape highlands -time 17:30
  demo -world castle.vox -save castle.edits
  demo -world ~/.minecraft/saves/Home -walk -http 127.0.0.1:8080
  xvfb-run demo -size 1920x1080 -screenshot terrain.png
`)
	return b.String()
}
