package hud

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// maxMessageLines keeps a long error from covering the scene.
const maxMessageLines = 4

func helpLines(controls []Control) (lines []line) {
	widest := 0
	for _, c := range controls {
		widest = max(widest, utf8.RuneCountInString(c.Keys))
	}
	for _, c := range controls {
		lines = append(lines, line{{fmt.Sprintf("%-*s", widest+2, c.Keys), yellow}, {c.Does, plain}})
	}
	return lines
}

// progressLine is a bar and a percentage, within columns if that leaves room for a bar.
func progressLine(fraction float64, columns int) line {
	cells, percent := min(max(columns-len(" 100%"), 5), 30), 0
	if fraction > 0 { // and so not NaN
		percent = int(min(fraction, 1) * 100)
	}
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
