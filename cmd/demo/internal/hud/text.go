package hud

import (
	"fmt"
	"strings"

	"github.com/chunkstream/chunkstream/cmd/demo/internal/game"
)

// maxMessageLines keeps a long error from covering the scene.
const maxMessageLines = 4

func helpLines() (lines []line) {
	for _, c := range game.Controls {
		lines = append(lines, line{{fmt.Sprintf("%-15s", c.Keys), yellow}, {c.Does, plain}})
	}
	return lines
}

func progressLine(fraction float64) line {
	const cells = 30
	percent := int(min(max(fraction, 0), 1) * 100)
	full := percent * cells / 100
	return line{{strings.Repeat("■", full), green}, {strings.Repeat("□", cells-full), dim}, {fmt.Sprintf(" %3d%%", percent), plain}}
}

// wrap breaks a message at spaces, or within a word that is longer than a line.
func wrap(message string, columns int) (lines []line) {
	columns = max(columns, 8)
	rest := []rune(strings.Join(strings.Fields(message), " "))
	for len(rest) > columns {
		if len(lines) == maxMessageLines-1 {
			rest = append(rest[:columns-1], '…')
			break
		}
		end := columns
		for end > 0 && rest[end] != ' ' {
			end--
		}
		next := end + 1
		if end == 0 {
			end, next = columns, columns
		}
		lines, rest = append(lines, line{{string(rest[:end]), white}}), rest[next:]
	}
	return append(lines, line{{string(rest), white}})
}
