package weights

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"

	"github.com/chunkstream/chunkstream/internal/textfile"
)

var (
	// Strings come first, so that a comment mark inside one is left alone.
	stringOrComment = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|//.*|#.*|(?s:/\*.*?\*/)`)
	notNewline      = regexp.MustCompile(`.`)
	parserPosition  = regexp.MustCompile(`^hujson: line (\d+), column (\d+): `)
	decimalComma    = regexp.MustCompile(`:\s*(\d+,\d+)`)
)

// normalize returns UTF-8 text in which lines end in \n, and comments and odd
// spaces are plain spaces. Every character keeps its line and column.
func normalize(data []byte) string {
	text := strings.TrimRight(textfile.Decode(data), "\x1a") // the end-of-file mark of DOS tools
	text = strings.Map(func(c rune) rune {
		if c != '\n' && (unicode.IsSpace(c) || c == '\u200B' || c == '\uFEFF') {
			return ' '
		}
		return c
	}, text)
	return stringOrComment.ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '"' {
			return match
		}
		return notNewline.ReplaceAllString(match, " ")
	})
}

// syntaxError names the usual slips, and otherwise passes on what the parser found.
func (d document) syntaxError(err error) error {
	if strings.TrimSpace(d.text) == "" {
		return fmt.Errorf("%s: the file holds no weights; write them like %s", d.path, example)
	}
	if at := strings.IndexAny(d.text, "“”„‘’'"); at >= 0 {
		return d.errorAt(at, `JSON takes only straight double quotes; replace %c with "`, []rune(d.text[at:])[0])
	}
	if at := decimalComma.FindStringSubmatchIndex(d.text); at != nil {
		number := d.text[at[2]:at[3]]
		return d.errorAt(at[2], "%.40s has a decimal comma; write %.40s", number, strings.Replace(number, ",", ".", 1))
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return d.errorAt(len(strings.TrimRight(d.text, " \n")), "the file ends too soon; look for a missing quote or }")
	}
	where, cause := "", err.Error()
	if m := parserPosition.FindStringSubmatch(cause); m != nil {
		where, cause = ":"+m[1]+":"+m[2], cause[len(m[0]):]
	}
	return fmt.Errorf("%s%s: not JSON (%.80s); write it like %s", d.path, where, strings.Join(strings.Fields(cause), " "), example)
}
