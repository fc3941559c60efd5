package main

import (
	"context"
	"errors"
	"flag"
	"fmt"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store"
)

var salvage = command{
	name: "salvage", args: "[-world ID -chunk-size X,Y,Z] FILE NEW",
	about: "copy what can be read of a damaged file into a new one",
	setup: func(flags *flag.FlagSet) action {
		var world *string
		var chunkSize *streaming.Vec3
		flags.Func("world", "the world's `ID`, needed only if the file's header is lost", func(text string) error {
			world = &text
			return nil
		})
		flags.Func("chunk-size", "the chunk size as `X,Y,Z`, needed only if the file's header is lost", func(text string) error {
			size, err := parseChunkSize(text)
			chunkSize = &size
			return err
		})
		return func(ctx context.Context, c *console, args []string) error {
			if err := wantArgs(args, "FILE", "NEW"); err != nil {
				return err
			}
			if (world == nil) != (chunkSize == nil) {
				return usagef("-world and -chunk-size go together")
			}
			if world != nil {
				return salvageAs(ctx, c, args[0], args[1], store.Header{ChunkSize: *chunkSize, WorldID: *world})
			}
			h, err := store.FindHeader(ctx, args[0])
			if errors.Is(err, store.ErrDamaged) {
				return fmt.Errorf("%w; give -world and -chunk-size, which chunksave info prints for a backup", err)
			}
			if err != nil {
				return err
			}
			return salvageAs(ctx, c, args[0], args[1], h)
		}
	},
}

func salvageAs(ctx context.Context, c *console, from, to string, h store.Header) error {
	chunks, err := store.SalvageContext(ctx, from, to, h.Grid(), h.WorldID, c.progress("searching"))
	if err == nil {
		c.printf("wrote %s with %s; some may be older saves, so keep %s until you have looked at them\n", to, count(chunks, "chunk"), from)
	}
	return err
}
