// Package textfile reads text as editors save it.
package textfile

import (
	"bytes"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

var newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Decode returns UTF-8 with no byte-order mark, in which every line ends in \n. It
// tells UTF-16 and UTF-32 by their mark, or by the zero byte of a first ASCII
// character. Damage in those becomes U+FFFD, so it never fails.
func Decode(data []byte) string {
	starts := func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
	switch {
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00\xfe\xff"):
		data, _ = utf32.UTF32(utf32.BigEndian, utf32.UseBOM).NewDecoder().Bytes(data)
	case starts("\xff\xfe"), len(data) > 1 && data[0] != 0 && data[1] == 0:
		data, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Bytes(data)
	case starts("\xfe\xff"), len(data) > 1 && data[0] == 0 && data[1] != 0:
		data, _ = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Bytes(data)
	}
	return newlines.Replace(strings.TrimLeft(string(data), "\uFEFF"))
}
