package weights

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/chunkstream/chunkstream/streaming"
)

const clean = "{\n  \"distance\": 2,\n  \"direction\": 0.25,\n  \"lod\": 0,\n  \"visibility\": 1.5\n}\n"

func read(t *testing.T, text string) (streaming.PriorityWeights, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "w.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read(path)
}

func TestFilesAsPeopleSaveThemGiveTheCleanResult(t *testing.T) {
	replace := func(old, with string) string { return strings.ReplaceAll(clean, old, with) }
	encode := func(e encoding.Encoding) string {
		text, err := e.NewEncoder().String("// réglages\r\n" + replace("\n", "\r\n"))
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	want := streaming.PriorityWeights{Distance: 2, Direction: 0.25, Visibility: 1.5}
	for name, text := range map[string]string{
		"clean":              clean,
		"CRLF":               replace("\n", "\r\n"),
		"CR with comments":   replace("\n", " // note\r"),
		"BOM":                "\uFEFF" + clean,
		"UTF-16LE":           encode(utf.UTF16(utf.LittleEndian, utf.UseBOM)),
		"UTF-16BE":           encode(utf.UTF16(utf.BigEndian, utf.UseBOM)),
		"UTF-16 with no BOM": encode(utf.UTF16(utf.LittleEndian, utf.IgnoreBOM)),
		"UTF-32":             encode(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)),
		"Latin-1 comment":    "// r\xe9glages\n" + clean,
		"blank lines":        "\n\n" + replace("\n", " \t\n\n"),
		"comments":           "/* it's\n\"mine\" */" + replace("\n", " # don't\n") + "// no line end",
		"trailing comma":     replace("1.5", "1.5,"),
		"capitals":           strings.ToUpper(clean),
		"spaces in keys":     replace(`"lod"`, `" lod "`),
		"no-break spaces":    replace(" ", "\u00a0"),
		"exponent":           replace("0.25", "2.5E-1"),
		"DOS end of file":    clean + "\x1a",
	} {
		if got, err := read(t, text); err != nil || got != want {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestWeightLeftOutKeepsItsDefault(t *testing.T) {
	want := streaming.DefaultWeights()
	want.Direction = 0
	if got, err := read(t, `{"direction": 0}`); err != nil || got != want {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestBadFileGetsOneLineWithThePlaceAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"{\r\n \"distnace\": 1}":         `w.json:2:2: unknown key "distnace"; did you mean "distance"?`,
		`{"weights": {"lod": 1}}`:        `unknown key "weights"; the keys are distance, direction, lod, visibility`,
		`{"a#b": 1}`:                     `unknown key "a#b"`,
		"{\"lod\": 1,\n\"LOD\": 2}":      `w.json:2:1: duplicate key "LOD", first set on line 1`,
		`/* é */ {"lod": -1}`:            "w.json:1:17: lod is -1; a weight must be 0 or more",
		`{"lod": 1e60}`:                  "too large",
		`{"lod": "0.5"}`:                 "without quotes",
		`{"lod": null}`:                  "lod is null",
		"{\"lod\": [\n1]}":               "lod is [ 1]",
		`{"lod": 0,5}`:                   "0,5 has a decimal comma; write 0.5",
		`{“lod”: 1}`:                     "straight double quotes",
		`{'lod': 1}`:                     "straight double quotes",
		`{"lod": 1`:                      "ends too soon",
		`{"lod": NaN}`:                   "w.json:1:9: not JSON",
		"lod: 1\n":                       "not JSON",
		`{"lod": 1} {"lod": 2}`:          "not JSON",
		`[1, 0.5, 0.3, 0.8]`:             "must hold one object",
		"":                               "holds no weights",
		"// nothing\n":                   "holds no weights",
		strings.Repeat("[", maxSize):     "ends too soon",
		strings.Repeat(" ", maxSize+100): "over 64 KiB",
	} {
		if _, err := read(t, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzAnyFileGivesValidWeightsOrOneLine(f *testing.F) {
	f.Add([]byte(clean))
	f.Add([]byte("\xff\xfe{\x00}\x00"))
	f.Add([]byte("/* a */ {'lod': 0,5} # b"))
	f.Fuzz(func(t *testing.T, data []byte) {
		w, err := document{"w", normalize(data)}.parse()
		if err == nil && w.Validate() != nil || err != nil && strings.ContainsAny(err.Error(), "\r\n") {
			t.Errorf("got %+v, %v", w, err)
		}
	})
}
