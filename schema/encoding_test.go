package schema

import (
	"strings"
	"testing"

	"github.com/chunkstream/chunkstream/internal/model"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/unicode/norm"
)

const accented = head + `stats:
  - name: fps
    type: float
    description: |
      Café
      crème
`

func encode(t *testing.T, e encoding.Encoding, text string) string {
	t.Helper()
	out, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func TestSchemaReadsTheSameHoweverItWasSaved(t *testing.T) {
	want, err := load(t, accented)
	if err != "" || want.Stats[0].Description != "Café\ncrème" {
		t.Fatalf("the clean file gave %+v, %s", want, err)
	}
	crlf := strings.ReplaceAll(accented, "\n", "\r\n")
	for name, text := range map[string]string{
		"CRLF":               crlf,
		"CR":                 strings.ReplaceAll(accented, "\n", "\r"),
		"BOM":                "\uFEFF" + accented,
		"UTF-16LE":           encode(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), crlf),
		"UTF-16BE":           encode(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), accented),
		"UTF-16LE, no BOM":   encode(t, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), accented),
		"UTF-16BE, no BOM":   encode(t, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), accented),
		"UTF-32LE":           encode(t, utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), accented),
		"decomposed accents": norm.NFD.String(accented),
		"no last newline":    strings.TrimSpace(accented),
		"document markers":   "---\n" + accented + "...\n---\n",
		"%YAML 1.2":          "%YAML 1.2\n---\n" + accented,
		"%YAML 1.1":          "# a\n\n%YAML 1.1 # b\n---\n" + accented,
		"%YAML with no ---":  "%YAML 1.2\n" + accented,
		"comments, blanks":   "\n# a\n\n" + strings.Replace(accented, "fps\n", "fps # b\n\n  # c\n", 1),
		"stray spaces":       strings.NewReplacer("fps", `" fps "  `, "type: float", "type :   float\u00a0\t").Replace(accented),
	} {
		got, err := load(t, text)
		if err != "" {
			t.Errorf("%s: %s", name, err)
		} else if diff := cmp.Diff(want.Stats, got.Stats, cmpopts.IgnoreFields(model.Decl{}, "At")); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestDamagedTextGetsAMessageThatNamesTheCause(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{encode(t, charmap.Windows1252, accented), "s.yaml:9:10: byte 0xE9 is not UTF-8; save the file as UTF-8"},
		{strings.Replace(accented, "é", "\uFFFD", 1), "s.yaml:9:10: a character was lost"},
		{strings.Replace(accented, "    type", "\u00a0   type", 1), "s.yaml:7:1: U+00A0 only looks like a space"},
		{strings.Replace(accented, "type: ", "type:\u00a0", 1), "s.yaml:7:10: U+00A0 only looks like a space"},
		{strings.Replace(accented, "float", "float\u200b", 1), `"float\u200b"; did you mean "float"?`},
		{accented + "\x1a", "stray control character U+001A"},
		{"```yaml\n" + accented + "```\n", "remove the Markdown fence"},
		{"%YAML 2.0\n---\n" + accented, "write %YAML 1.2"},
		{"%YAML 1.2\n---\n" + strings.Replace(accented, "float", "flaot", 1), "s.yaml:9:11: unknown stat type"},
		{"# nothing\n", "the schema is empty"},
		{"just text", "a schema must be a mapping"},
	} {
		_, got := load(t, c.text)
		wantOneError(t, got, c.want)
	}
}
