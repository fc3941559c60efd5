// Statsgen generates Go, TypeScript and Markdown from a schema.
package main

import (
	"fmt"
	"os"

	"github.com/chunkstream/chunkstream/gen"
	"github.com/chunkstream/chunkstream/schema"
)

func main() {
	s, err := schema.Load(os.Args[1])
	var changes []gen.Change
	if err == nil {
		changes, err = gen.Plan(s)
	}
	if err == nil {
		err = gen.Apply(changes)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
