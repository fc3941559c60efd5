package schema

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/chunkstream/chunkstream/internal/model"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

var newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// beforeValue matches the start of a line up to a space that carries structure.
var beforeValue = regexp.MustCompile(`^[ \t-]*(\w+:)?$`)

// maxIndent keeps a very long line from being matched once for each character.
const maxIndent = 100

// toUTF8 converts UTF-16 and UTF-32, told by their byte-order mark or by the
// zero bytes of a first ASCII character, and makes every line end in \n.
func toUTF8(data []byte) string {
	starts := func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
	// These decoders replace damage with U+FFFD, and never fail.
	switch {
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00\xfe\xff"):
		data, _ = utf32.UTF32(utf32.BigEndian, utf32.UseBOM).NewDecoder().Bytes(data)
	case starts("\xff\xfe"), len(data) > 1 && data[0] != 0 && data[1] == 0:
		data, _ = utf.UTF16(utf.LittleEndian, utf.UseBOM).NewDecoder().Bytes(data)
	case starts("\xfe\xff"), len(data) > 1 && data[0] == 0 && data[1] != 0:
		data, _ = utf.UTF16(utf.BigEndian, utf.UseBOM).NewDecoder().Bytes(data)
	}
	return newlines.Replace(strings.TrimLeft(string(data), "\uFEFF"))
}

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
