package main

import (
	"context"
	"flag"

	"github.com/chunkstream/chunkstream/streaming/store"
)

var compact = command{
	name: "compact", args: "(FILE NEW | -replace FILE)",
	about: "write the same records without the file's free space",
	setup: func(flags *flag.FlagSet) action {
		replace := flags.Bool("replace", false, "put the result in the place of FILE, once it is complete")
		return func(ctx context.Context, c *console, args []string) error {
			names := []string{"FILE", "NEW (or -replace)"}
			if *replace {
				names = names[:1]
			}
			err := wantArgs(args, names...)
			if err != nil {
				return err
			}
			from, to := args[0], args[len(args)-1]
			before := fileSize(from)
			if *replace {
				err = changing(from, func(db *store.DB) error { return db.Compact(ctx, c.progress("copying")) })
			} else {
				err = copyFile(ctx, c, from, to)
			}
			if err == nil {
				c.printf("wrote %s (%s, from %s)\n", to, fileSize(to), before)
			}
			return err
		}
	},
}
