package main

import (
	_ "embed" // for starter
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/chunkstream/chunkstream/gen"
	"github.com/chunkstream/chunkstream/internal/model"
	"github.com/chunkstream/chunkstream/schema"
)

//go:embed starter.yaml
var starter []byte

// writeStarter writes the starter, and the JSON Schema that helps to edit it. It
// generates nothing else, since the lock would pin the starter's examples.
func writeStarter(path string, stdout io.Writer) error {
	if ext := filepath.Ext(path); ext != ".yaml" && ext != ".yml" {
		return fmt.Errorf("%s: -init takes the name of a file that ends in .yaml", path)
	}
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s: already exists, and -init overwrites nothing; give another name", path)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	help := filepath.Join(filepath.Dir(path), "statsgen.schema.json")
	var changes []gen.Change
	if _, err := os.Lstat(help); errors.Is(err, fs.ErrNotExist) {
		// A schema with no lock and one output plans just that file.
		s := model.Seal(&model.Schema{Path: path, Output: model.Output{JSONSchema: help}})
		if changes, err = gen.Plan((*schema.Schema)(s)); err != nil {
			return err
		}
	}
	if err := apply(slices.Insert(changes, 0, gen.Change{Path: path, New: starter}), stdout); err != nil {
		return err
	}
	fmt.Fprintf(stdout, "Edit %s, then run statsgen on it.\n", path)
	return nil
}
