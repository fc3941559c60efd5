package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster/embedded"
)

// natsFlags say where NATS is.
type natsFlags struct{ url, dir, creds, ca, cert, key string }

func declareNATSFlags(flags *flag.FlagSet) *natsFlags {
	f := &natsFlags{}
	flags.StringVar(&f.url, "url", "", "the `URL` of NATS, which may hold a user and password, or a token")
	flags.StringVar(&f.dir, "dir", "", "the `folder` of an embedded NATS that is not running, in place of -url")
	flags.StringVar(&f.creds, "creds", "", "a NATS credentials `file`")
	flags.StringVar(&f.ca, "tls-ca", "", "a `file` with the certificates to trust")
	flags.StringVar(&f.cert, "tls-cert", "", "a `file` with the client's certificate")
	flags.StringVar(&f.key, "tls-key", "", "a `file` with the client's key")
	return f
}

func (f *natsFlags) check() error {
	if (f.url == "") == (f.dir == "") {
		return usagef("give either -url or -dir")
	}
	if (f.cert == "") != (f.key == "") {
		return usagef("-tls-cert and -tls-key go together")
	}
	return nil
}

// clusterFlags are what copy-in and copy-out share: where NATS is, and which
// world stands for which layer of the file.
type clusterFlags struct {
	*natsFlags
	layers map[string]string
}

func declareClusterFlags(flags *flag.FlagSet) *clusterFlags {
	f := &clusterFlags{natsFlags: declareNATSFlags(flags), layers: map[string]string{}}
	flags.Func("layer", "`LAYER=WORLD` pairs a named layer of the file with a world of its own, and LAYER= leaves it out; repeat it for each", func(text string) error {
		i := strings.LastIndex(text, "=")
		if i < 1 {
			return errors.New("want a layer and a world, such as tiles=meadow-tiles")
		}
		if _, twice := f.layers[text[:i]]; twice {
			return errors.New("that layer is given twice")
		}
		f.layers[text[:i]] = text[i+1:]
		return nil
	})
	return f
}

// A pairing is a layer of the file and its world in the cluster.
type pairing struct{ layer, world string }

// pairings checks the flags. The layer named "" goes with the given world, and comes first.
func (f *clusterFlags) pairings(world string) ([]pairing, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	pairs := []pairing{{"", world}}
	for _, layer := range slices.Sorted(maps.Keys(f.layers)) {
		world := f.layers[layer]
		if slices.ContainsFunc(pairs, func(p pairing) bool { return p.world == world }) {
			return nil, usagef("world %q is given for two layers", world)
		}
		if world != "" {
			pairs = append(pairs, pairing{layer, world})
		}
	}
	return pairs, nil
}

// connectedToExisting is connected for a command that must not make a missing folder.
func (f *natsFlags) connectedToExisting(c *console, fn func(*nats.Conn) error) error {
	if _, err := os.Stat(f.dir); f.dir != "" && err != nil {
		return err
	}
	return f.connected(c, fn)
}

// connected runs fn with a connection to NATS.
func (f *natsFlags) connected(c *console, fn func(*nats.Conn) error) error {
	// The commands report what goes wrong, so the client need not print it too.
	options := []nats.Option{nats.Name("chunksave"), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})}
	if f.creds != "" {
		options = append(options, nats.UserCredentials(f.creds))
	}
	if f.ca != "" {
		options = append(options, nats.RootCAs(f.ca))
	}
	if f.cert != "" {
		options = append(options, nats.ClientCert(f.cert, f.key))
	}
	n, err := embedded.Open(embedded.Config{URL: f.url, Dir: f.dir, Options: options, Logger: c.logger()})
	if err != nil {
		return err
	}
	return errors.Join(fn(n.Conn()), n.Close())
}

// A batcher saves records to a store in batches that a cluster takes too.
type batcher struct {
	to      streaming.Store
	records []streaming.Record
	bytes   int
}

func (b *batcher) add(ctx context.Context, r streaming.Record) error {
	const maxRecords, maxBytes = 256, 8 << 20
	b.records, b.bytes = append(b.records, r), b.bytes+len(r.Data)
	if len(b.records) < maxRecords && b.bytes < maxBytes {
		return nil
	}
	return b.flush(ctx)
}

func (b *batcher) flush(ctx context.Context) error {
	records := b.records
	b.records, b.bytes = nil, 0
	return b.to.Save(ctx, records)
}

func (p pairing) place(path string) string {
	if p.layer == "" {
		return path
	}
	return fmt.Sprintf("layer %q of %s", p.layer, path)
}
