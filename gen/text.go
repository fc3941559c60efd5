package gen

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/chunkstream/chunkstream/internal/model"
)

type writer struct{ bytes.Buffer }

func (w *writer) line(format string, args ...any) { fmt.Fprintf(w, format+"\n", args...) }

// text returns the lines without the last one's end.
func (w *writer) text() string { return strings.TrimSuffix(w.String(), "\n") }

func (w *writer) blank() { w.WriteByte('\n') }

func (w *writer) blankIf(cond bool) {
	if cond {
		w.blank()
	}
}

// wrap fills text into the lines of a comment. It breaks only before a letter,
// so that no line can turn into a directive or a list item.
func wrap(text string) []string {
	const width = 76
	var lines []string
	var line strings.Builder
	for word := range strings.FieldsSeq(text) {
		if first, _ := utf8.DecodeRuneInString(word); line.Len() > 0 && line.Len()+len(word) >= width && unicode.IsLetter(first) {
			lines = append(lines, line.String())
			line.Reset()
		} else if line.Len() > 0 {
			line.WriteByte(' ')
		}
		line.WriteString(word)
	}
	if line.Len() > 0 {
		lines = append(lines, line.String())
	}
	return lines
}

// about returns the comment on the identifier id. A description that starts in
// lower case continues the name; any other follows "id fallback".
func about(id, description, fallback string) string {
	if first, _ := utf8.DecodeRuneInString(description); unicode.IsLower(first) {
		return id + " " + sentence(description)
	}
	if fallback == "" {
		return sentence(description)
	}
	return id + " " + fallback + " " + sentence(description)
}

// sentence adds a missing full stop, since more text may follow.
func sentence(text string) string {
	if last, _ := utf8.DecodeLastRuneInString(text); unicode.IsLetter(last) || unicode.IsDigit(last) {
		return text + "."
	}
	return text
}

func aboutStat(s *model.Stat) string {
	if s.Unit == "" {
		return sentence(s.Description)
	}
	return sentence(s.Description) + " Unit: " + sentence(s.Unit)
}
