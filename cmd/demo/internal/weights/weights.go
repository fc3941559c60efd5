// Package weights reads the demo's file of priority weights.
package weights

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"github.com/tailscale/hujson"

	"github.com/chunkstream/chunkstream/streaming"
)

const (
	maxSize = 64 << 10
	example = `{"distance": 1, "direction": 0.5, "lod": 0.3, "visibility": 0.8}`
)

var keys = []string{"distance", "direction", "lod", "visibility"}

// Read reads a JSON object of weights. Comments, trailing commas, any letter
// case and any Unicode encoding are fine. A weight that the file leaves out
// keeps its default. An error is one line that starts with the path.
func Read(path string) (streaming.PriorityWeights, error) {
	data, err := readSmall(path)
	if pe, ok := errors.AsType[*fs.PathError](err); ok {
		err = pe.Err
	}
	if err != nil {
		return streaming.PriorityWeights{}, fmt.Errorf("%s: %w", path, err)
	}
	return document{path, normalize(data)}.parse()
}

func readSmall(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxSize+1))
	if len(data) > maxSize {
		return nil, fmt.Errorf("over %d KiB, so not a weights file; write one like %s", maxSize>>10, example)
	}
	return data, err
}

type document struct{ path, text string }

func (d document) parse() (w streaming.PriorityWeights, err error) {
	root, err := hujson.Parse([]byte(d.text))
	if err != nil {
		return w, d.syntaxError(err)
	}
	object, ok := root.Value.(*hujson.Object)
	if !ok {
		return w, d.errorAt(root.StartOffset, "the file must hold one object, like %s", example)
	}
	w = streaming.DefaultWeights()
	fields := []*float32{&w.Distance, &w.Direction, &w.LOD, &w.Visibility}
	firstAt := map[string]int{}
	for _, m := range object.Members {
		written := m.Name.Value.(hujson.Literal).String()
		key := strings.ToLower(strings.TrimSpace(written))
		i := slices.Index(keys, key)
		if i < 0 {
			return w, d.errorAt(m.Name.StartOffset, "unknown key %.40q; %s", written, suggest(key))
		}
		if at, seen := firstAt[key]; seen {
			line, _ := d.position(at)
			return w, d.errorAt(m.Name.StartOffset, "duplicate key %q, first set on line %d; remove one", written, line)
		}
		firstAt[key] = m.Name.StartOffset

		source := d.text[m.Value.StartOffset:m.Value.EndOffset]
		value, err := strconv.ParseFloat(source, 32)
		switch {
		case m.Value.Value.Kind() != '0':
			return w, d.errorAt(m.Value.StartOffset, "%s is %.40s; write a number without quotes, such as 0.5", key, strings.Join(strings.Fields(source), " "))
		case err != nil:
			return w, d.errorAt(m.Value.StartOffset, "%s is %.40s, which is too large; weights are usually 0 to 10", key, source)
		case value < 0:
			return w, d.errorAt(m.Value.StartOffset, "%s is %.40s; a weight must be 0 or more", key, source)
		}
		*fields[i] = float32(value)
	}
	if err := w.Validate(); err != nil {
		return w, fmt.Errorf("%s: %w", d.path, err)
	}
	return w, nil
}

func suggest(key string) string {
	for _, known := range keys {
		if len(key) < 2*len(known) && levenshtein.ComputeDistance(key, known) <= len(known)/3 {
			return fmt.Sprintf("did you mean %q?", known)
		}
	}
	return "the keys are " + strings.Join(keys, ", ")
}

// position counts lines and characters from 1.
func (d document) position(offset int) (line, column int) {
	before := d.text[:offset]
	return strings.Count(before, "\n") + 1, utf8.RuneCountInString(before[strings.LastIndex(before, "\n")+1:]) + 1
}

func (d document) errorAt(offset int, format string, args ...any) error {
	line, column := d.position(offset)
	return fmt.Errorf("%s:%d:%d: %s", d.path, line, column, fmt.Sprintf(format, args...))
}
