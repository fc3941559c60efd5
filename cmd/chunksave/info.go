package main

import (
	"context"
	"flag"
	"fmt"
	"text/tabwriter"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store"
)

var info = command{
	name: "info", args: "FILE",
	about: "print the file's world, chunk size and layers",
	setup: func(*flag.FlagSet) action {
		return func(ctx context.Context, c *console, args []string) error {
			if err := wantArgs(args, "FILE"); err != nil {
				return err
			}
			return reading(args[0], func(db *store.DB) error { return printInfo(ctx, c, db, args[0]) })
		}
	},
}

func printInfo(ctx context.Context, c *console, db *store.DB, path string) error {
	summary, err := db.Summary(ctx)
	if err != nil {
		return err
	}
	h := db.Header()
	c.printf("world       %q\nchunk size  %v,%v,%v\nformat      %d\nfile size   %s\nsaved       %s\nset aside   %s\n",
		h.WorldID, h.ChunkSize.X, h.ChunkSize.Y, h.ChunkSize.Z, h.Format, fileSize(path),
		count(chunksIn(summary.Layers), "chunk"), count(summary.SetAside, "record"))
	if len(summary.Layers) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(c.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "\nlayer\tchunks\tencoded\tstored\textent\n")
	for _, l := range summary.Layers {
		box, err := extent(ctx, db, l.Name)
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "%q\t%d\t%s\t%s\t%s\n", l.Name, l.Chunks, size(l.Bytes), size(l.StoredBytes), formatBox(box))
	}
	return table.Flush()
}

// extent returns the smallest box around the chunks of a layer that has some.
func extent(ctx context.Context, db *store.DB, layer string) (box streaming.Box, err error) {
	first := true
	for c, err := range db.ListLayer(ctx, layer) {
		if err != nil {
			return box, err
		}
		if first {
			box, first = streaming.Box{Min: c, Max: c}, false
		}
		box.Min = streaming.Coord{X: min(box.Min.X, c.X), Y: min(box.Min.Y, c.Y), Z: min(box.Min.Z, c.Z)}
		box.Max = streaming.Coord{X: max(box.Max.X, c.X), Y: max(box.Max.Y, c.Y), Z: max(box.Max.Z, c.Z)}
	}
	return box, nil
}
