// Command demo flies through a voxel world in a window while it streams in.
// Run it with -h for its flags and controls.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/chunkstream/chunkstream/cmd/demo/internal/app"
	"github.com/chunkstream/chunkstream/cmd/demo/internal/options"
	"github.com/chunkstream/chunkstream/internal/version"
)

const exitFailed, exitUsage = 1, 2

func main() {
	o, err := options.Parse(os.Args[1:])
	switch {
	case err != nil:
		exit(exitUsage, err)
	case o.Help:
		fmt.Print(options.Usage())
	case o.Version:
		fmt.Println(version.String("demo"))
	default:
		// The signals stay caught to the end, so that a second Ctrl-C or a closed pipe cannot cut a save short.
		signal.Ignore(syscall.SIGPIPE)
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		if err := app.Run(ctx, o, os.Stdout); err != nil {
			exit(exitFailed, err)
		}
	}
}

func exit(code int, err error) {
	fmt.Fprintln(os.Stderr, "demo:", strings.ReplaceAll(err.Error(), "\n", "; "))
	os.Exit(code)
}
