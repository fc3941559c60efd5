package schema

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/chunkstream/chunkstream/internal/model"
)

// The limits are far above real use. docs/schema.md lists them.
const (
	maxFileBytes     = 1 << 20
	maxExpandedBytes = 4 << 20
	maxNodes         = 200_000
	maxItems         = 4096
	maxDepth         = 32
	maxName          = 64
	maxEnumValues    = 256
	maxTypeDepth     = 4
	maxArrayElements = 65_536
)

// Schema is a checked schema, to be given to package gen. Only [Load] makes one.
// It is opaque and never changes, so goroutines may share it.
type Schema model.Sealed

// Load reads the schema at path, checks it, and holds it to its lock file if
// that exists. The error has one line for each fault, as path:line:col: message.
func Load(path string) (*Schema, error) {
	data, err := readFile(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	r := &reader{problems: problems{path: path}, s: &model.Schema{Path: path}}
	if root := r.document(data); root != nil {
		r.schema(root)
		r.checkPackages()
		r.checkSymbols()
		r.checkLock()
	}
	if err := r.err(); err != nil {
		return nil, err
	}
	return (*Schema)(model.Seal(r.s)), nil
}

func readFile(path string, limit int64) ([]byte, error) {
	var data []byte
	f, err := os.Open(path)
	if err == nil {
		defer f.Close()
		data, err = io.ReadAll(io.LimitReader(f, limit+1))
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("%s: %w", path, pathErr.Err)
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB; is this the right file?", path, limit>>20)
	}
	return data, err
}
