//go:build !js

package main

import (
	"errors"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"
)

const defaultAddress = "127.0.0.1:8080"

func main() {
	address := flag.String("http", "", "serve on this `address` (default "+defaultAddress+", or a free port if that is taken)")
	out := flag.String("out", "", "write the site to this `folder` for a static host, and do not serve")
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "webdemo: unexpected argument %q; see -h\n", flag.Arg(0))
		os.Exit(2)
	}
	if err := run(*address, *out); err != nil {
		fmt.Fprintln(os.Stderr, "webdemo:", err)
		os.Exit(1)
	}
}

func run(address, out string) error {
	if out != "" {
		if address != "" {
			return errors.New("-out writes files and serves nothing; leave out -http")
		}
		return writeSite(out)
	}

	// Listening first reports a bad address before the slow build.
	listener, err := listen(address)
	if err != nil {
		return fmt.Errorf("%w; give -http a free address, such as 127.0.0.1:8081", err)
	}
	defer listener.Close()
	site, err := buildSite()
	if err != nil {
		return err
	}
	fmt.Printf("Open http://%s/ (Ctrl+C stops the server)\n", listener.Addr())
	server := &http.Server{Handler: site, ReadHeaderTimeout: 10 * time.Second}
	return server.Serve(listener)
}

func listen(address string) (net.Listener, error) {
	if address != "" {
		return net.Listen("tcp", address)
	}
	if listener, err := net.Listen("tcp", defaultAddress); err == nil {
		return listener, nil
	}
	return net.Listen("tcp", "127.0.0.1:0")
}
