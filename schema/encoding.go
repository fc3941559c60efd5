package schema

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/chunkstream/chunkstream/internal/model"
)

// beforeValue matches the start of a line up to a space that carries structure.
var beforeValue = regexp.MustCompile(`^[ \t-]*(\w+:)?$`)

// maxIndent keeps a very long line from being matched once for each character.
const maxIndent = 100

// checkCharacters reports the first character that the YAML parser would
// misread or refuse without a position.
func (p *problems) checkCharacters(text string) bool {
	pos, lineStart := model.Position{Line: 1}, 0
	for i, c := range text {
		pos.Col++
		switch {
		case c == '\n':
			pos, lineStart = model.Position{Line: pos.Line + 1}, i+1
			continue
		case c == utf8.RuneError && !strings.HasPrefix(text[i:], "\uFFFD"):
			p.add(pos, "byte 0x%02X is not UTF-8; save the file as UTF-8", text[i])
		case c == utf8.RuneError:
			p.add(pos, "a character was lost in a change of encoding (U+FFFD); type it again, and save the file as UTF-8")
		case c == '\uFEFF', unicode.IsControl(c) && c != '\t':
			p.add(pos, "stray control character %U; remove it", c)
		case c > unicode.MaxASCII && unicode.IsSpace(c) && pos.Col < maxIndent && beforeValue.MatchString(text[lineStart:i]):
			p.add(pos, "%U only looks like a space, and YAML needs a real one here; use plain spaces", c)
		default:
			continue
		}
		return false
	}
	return true
}
