// Chunksave looks at, checks, copies, prunes and repairs save files.
//
// Usage:
//
//	chunksave COMMAND [flags] FILE...
//
// chunksave -h lists the commands, and docs/savefile.md describes them.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/chunkstream/chunkstream/internal/version"
	"github.com/chunkstream/chunkstream/streaming/store"
)

var commands = []command{info, verify, backup, prune, compact, salvage, copyIn, copyOut}

// A command is one thing that chunksave does.
type command struct {
	name  string
	args  string // what follows the name, for the usage
	about string
	// setup declares the command's flags, and returns what to do once they are parsed.
	setup func(flags *flag.FlagSet) action
}

// An action gets the arguments that are not flags.
type action func(ctx context.Context, c *console, args []string) error

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the program without tidying up
	os.Exit(run(ctx, os.Args[1:], newConsole(os.Stdout, os.Stderr)))
}

// run returns the exit status.
func run(ctx context.Context, args []string, c *console) int {
	if len(args) == 0 {
		printUsage(c.stderr)
		return 2
	}
	name := args[0]
	i := slices.IndexFunc(commands, func(cmd command) bool { return cmd.name == name })
	switch bare := strings.TrimLeft(name, "-"); {
	case bare == "h" || bare == "help":
		printUsage(c.stdout)
		return 0
	case bare == "version":
		c.printf("%s\n", version.String("chunksave"))
		return 0
	case i < 0:
		fmt.Fprintf(c.stderr, "chunksave: unknown command %q; see chunksave -h\n", name)
		return 2
	}

	err := commands[i].run(ctx, c, args[1:])
	c.endProgress()
	switch {
	case err == nil:
		return 0
	case errors.As(err, new(usageError)):
		fmt.Fprintf(c.stderr, "chunksave %s: %v; see chunksave %s -h\n", name, err, name)
		return 2
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		fmt.Fprintf(c.stderr, "chunksave %s: interrupted\n", name)
	case errors.Is(err, store.ErrInUse) && name == backup.name:
		fmt.Fprintf(c.stderr, "chunksave %s: %v, or have that program call DB.Backup\n", name, err)
	default:
		fmt.Fprintf(c.stderr, "chunksave %s: %v\n", name, err)
	}
	return 1
}

func (cmd command) run(ctx context.Context, c *console, args []string) error {
	flags := flag.NewFlagSet(cmd.name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	act := cmd.setup(flags)
	args, err := parse(flags, args)
	if errors.Is(err, flag.ErrHelp) {
		c.printf("%s.\n\nUsage: chunksave %s %s\n", strings.ToUpper(cmd.about[:1])+cmd.about[1:], cmd.name, cmd.args)
		flags.SetOutput(c.stdout)
		flags.PrintDefaults()
		return nil
	}
	if err != nil {
		return usageError(err.Error())
	}
	return act(ctx, c, args)
}

// parse takes flags wherever they stand before a "--", and returns the other arguments.
func parse(flags *flag.FlagSet, args []string) (others []string, err error) {
	var literal []string
	if i := slices.Index(args, "--"); i >= 0 {
		args, literal = args[:i], args[i+1:]
	}
	for {
		if err := flags.Parse(args); err != nil || flags.NArg() == 0 {
			return append(others, literal...), err
		}
		others, args = append(others, flags.Arg(0)), flags.Args()[1:]
	}
}

func printUsage(w io.Writer) {
	fmt.Fprint(w, "chunksave looks at, checks, copies, prunes and repairs save files.\n\nUsage:\n")
	for _, cmd := range commands {
		fmt.Fprintf(w, "  chunksave %s %s\n        %s\n", cmd.name, cmd.args, cmd.about)
	}
	fmt.Fprint(w, `
chunksave COMMAND -h describes a command's flags, and chunksave -version prints
the version. A file is changed only when a flag says so. It must not be open in
a program that writes to it.

Exit status: 0 done, 1 failed or found damage, 2 wrong usage.
`)
}

// usageError is a mistake on the command line.
type usageError string

func (e usageError) Error() string { return string(e) }

func usagef(format string, args ...any) error { return usageError(fmt.Sprintf(format, args...)) }

// wantArgs returns nil if there is one argument for each name.
func wantArgs(args []string, names ...string) error {
	switch {
	case len(args) < len(names):
		return usagef("%s is missing", names[len(args)])
	case len(args) > len(names):
		return usagef("unexpected argument %q", args[len(names)])
	}
	return nil
}
