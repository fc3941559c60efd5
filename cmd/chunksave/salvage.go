package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"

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
	report, err := store.SalvageWithReport(ctx, from, to, h.Grid(), h.WorldID, c.progress("searching"))
	if err != nil {
		return err
	}
	if report.Exact {
		c.printf("wrote %s with %s: every committed record, and no other\n", to, count(report.Chunks, "chunk"))
		return nil
	}
	c.printf("wrote %s with %s; others may be lost, so keep %s until you have looked at the result\n", to, count(report.Chunks, "chunk"), from)
	const mostListed = 20
	for _, layer := range slices.Sorted(maps.Keys(report.Unsure)) {
		chunks, more := report.Unsure[layer], ""
		if len(chunks) > mostListed {
			more = fmt.Sprintf(" and %d more", len(chunks)-mostListed)
		}
		c.printf("in layer %q, %s may be from an older save, a failed save or a deleted record: %v%s\n",
			layer, count(len(chunks), "chunk"), chunks[:min(len(chunks), mostListed)], more)
	}
	return nil
}
