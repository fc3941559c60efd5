package main

import (
	"context"
	"flag"

	"github.com/chunkstream/chunkstream/streaming/store"
)

var backup = command{
	name: "backup", args: "FILE NEW",
	about: "copy the file to a new one, checking its structure first",
	setup: func(*flag.FlagSet) action {
		return func(ctx context.Context, c *console, args []string) error {
			if err := wantArgs(args, "FILE", "NEW"); err != nil {
				return err
			}
			if err := copyFile(ctx, c, args[0], args[1]); err != nil {
				return err
			}
			c.printf("wrote %s (%s)\n", args[1], fileSize(args[1]))
			return nil
		}
	},
}

// copyFile writes a new file with the same records and no free space.
func copyFile(ctx context.Context, c *console, from, to string) error {
	return reading(from, func(db *store.DB) error { return db.Backup(ctx, to, c.progress("copying")) })
}
