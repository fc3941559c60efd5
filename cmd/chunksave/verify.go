package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"

	"github.com/nats-io/nats.go"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store"
)

var verify = command{
	name: "verify", args: "FILE | -url URL WORLD | -dir FOLDER WORLD [-accept-loss]",
	about: "check every record of a file, or of a world on NATS, and list the damaged ones",
	setup: func(flags *flag.FlagSet) action {
		f := declareNATSFlags(flags)
		accept := flags.Bool("accept-loss", false, "give up what is damaged or lost in a world on NATS, for good; stop its servers first")
		return func(ctx context.Context, c *console, args []string) error {
			if *f == (natsFlags{}) && !*accept {
				if err := wantArgs(args, "FILE"); err != nil {
					return err
				}
				// Opening the file checks its structure.
				return reading(args[0], func(db *store.DB) error { return verifyRecords(ctx, c, db, args[0]) })
			}
			if err := cmp.Or(f.check(), wantArgs(args, "WORLD")); err != nil {
				return err
			}
			return f.connectedToExisting(c, func(conn *nats.Conn) error {
				err := verifyWorld(ctx, c, conn, args[0])
				if !*accept || !errors.Is(err, streaming.ErrCorrupt) {
					return err
				}
				if err := acceptLoss(ctx, c, conn, args[0]); err != nil {
					return err
				}
				return verifyWorld(ctx, c, conn, args[0])
			})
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
