package main

import (
	"context"
	"errors"
	"flag"
	"fmt"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store"
)

var verify = command{
	name: "verify", args: "FILE",
	about: "check the file's structure and every record, and list the damaged ones",
	setup: func(*flag.FlagSet) action {
		return func(ctx context.Context, c *console, args []string) error {
			if err := wantArgs(args, "FILE"); err != nil {
				return err
			}
			// Opening the file checks its structure.
			return reading(args[0], func(db *store.DB) error { return verifyRecords(ctx, c, db, args[0]) })
		}
	},
}

func verifyRecords(ctx context.Context, c *console, db *store.DB, path string) error {
	summary, err := db.Summary(ctx)
	if err != nil {
		return err
	}
	progress, total := c.progress("checking"), chunksIn(summary.Layers)
	done, damaged := 0, 0
	for _, l := range summary.Layers {
		layer := db.Layer(l.Name)
		for pos, err := range db.ListLayer(ctx, l.Name) {
			if err == nil {
				_, _, err = layer.Load(ctx, pos)
			}
			if errors.Is(err, streaming.ErrCorrupt) {
				c.printf("damaged: chunk %v of layer %q\n", pos, l.Name)
				damaged++
			} else if err != nil {
				return err
			}
			done++
			progress(done, total)
		}
	}
	if damaged > 0 {
		return fmt.Errorf("%s: damage in %d of %s; restore a backup, or copy what is left with chunksave salvage", path, damaged, count(total, "chunk"))
	}
	c.printf("%s is sound: %s in %s\n", path, count(total, "chunk"), count(len(summary.Layers), "layer"))
	return nil
}
