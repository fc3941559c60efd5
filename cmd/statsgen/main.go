// Statsgen generates structure-of-arrays tables, events, enums and a stats
// layout, in Go and TypeScript, from one YAML schema.
//
// Usage:
//
//	statsgen [-check] [SCHEMA]
//	statsgen -init [SCHEMA]
//
// statsgen -h describes the flags, and docs/schema.md the schema.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/chunkstream/chunkstream/gen"
	"github.com/chunkstream/chunkstream/internal/version"
	"github.com/chunkstream/chunkstream/schema"
)

const usage = `statsgen generates structure-of-arrays tables, events, enums and a stats layout,
in Go and TypeScript, from one YAML schema.

Usage:
  statsgen [SCHEMA]          write the outputs that the schema names, and remove
                             those that it no longer produces
  statsgen -check [SCHEMA]   write nothing; print a diff and exit 1 if any is stale
  statsgen -init [SCHEMA]    write a commented starter schema
  statsgen -version          print the version

SCHEMA defaults to the first of schema.yaml, engine.yaml and schema/engine.yaml
that exists. Output paths stand in the schema, and are relative to it. Nothing is
written unless the whole schema is valid, and only generated files are replaced.

To run it from go generate, in a module that has statsgen as a tool:
  //go:generate go tool statsgen schema.yaml

Exit status: 0 done, 1 stale or failed, 2 wrong usage.
`

var defaultSchemas = []string{"schema.yaml", "engine.yaml", "schema/engine.yaml"}

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

type options struct {
	check, init, version bool
	path                 string
}

func run(args []string, stdout, stderr io.Writer) int {
	o, err := parse(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprint(stdout, usage)
		return 0
	case err != nil:
		fmt.Fprintf(stderr, "statsgen: %v; see statsgen -h\n", err)
		return 2
	case o.version:
		fmt.Fprintln(stdout, version.String("statsgen"))
	case o.init:
		err = writeStarter(cmp.Or(o.path, defaultSchemas[0]), stdout)
	default:
		err = generate(cmp.Or(o.path, findSchema()), o.check, stdout)
	}
	if err != nil {
		fmt.Fprintln(stderr, err)
		return 1
	}
	return 0
}

// parse takes flags before or after the schema.
func parse(args []string) (o options, err error) {
	flags := flag.NewFlagSet("statsgen", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.BoolVar(&o.check, "check", false, "")
	flags.BoolVar(&o.init, "init", false, "")
	flags.BoolVar(&o.version, "version", false, "")
	if err = flags.Parse(args); err == nil && flags.NArg() > 0 {
		o.path = flags.Arg(0)
		err = flags.Parse(flags.Args()[1:])
	}
	switch {
	case err != nil:
	case flags.NArg() > 0:
		err = errors.New("give one schema at a time")
	case o.check && o.init:
		err = errors.New("-check and -init do not go together")
	}
	return o, err
}

func findSchema() string {
	for _, path := range defaultSchemas {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			return path
		}
	}
	return ""
}

func generate(path string, check bool, stdout io.Writer) error {
	if path == "" {
		return fmt.Errorf("statsgen: found none of %s; name a schema, or write one with statsgen -init", strings.Join(defaultSchemas, ", "))
	}
	s, err := schema.Load(path)
	if err != nil {
		return err
	}
	changes, err := gen.Plan(s)
	if err != nil || len(changes) == 0 {
		return err
	}
	if !check {
		return apply(changes, stdout)
	}
	var stale []string
	for _, c := range changes {
		fmt.Fprint(stdout, c.Diff())
		stale = append(stale, c.Path)
	}
	return fmt.Errorf("%s: stale output (%s); run statsgen without -check", path, strings.Join(stale, ", "))
}

func apply(changes []gen.Change, stdout io.Writer) error {
	if err := gen.Apply(changes); err != nil {
		return err
	}
	for _, c := range changes {
		if c.New == nil {
			fmt.Fprintln(stdout, "removed", c.Path)
		} else {
			fmt.Fprintln(stdout, "wrote", c.Path)
		}
	}
	return nil
}
