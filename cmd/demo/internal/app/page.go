package app

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/chunkstream/chunkstream/streaming/diag"
)

// page serves the diagnostics.
type page struct {
	handler *diag.Handler
	server  *http.Server
	address *net.TCPAddr
}

// servePage returns nil for an empty address.
func servePage(address string) (*page, error) {
	if address == "" {
		return nil, nil
	}
	listener, err := net.Listen("tcp", address)
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	if err != nil {
		return nil, fmt.Errorf("-http %s: %w; 127.0.0.1:0 picks a free port", address, err)
	}
	p := &page{handler: diag.NewHandler(), address: listener.Addr().(*net.TCPAddr)}
	p.server = &http.Server{Handler: p.handler, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = p.server.Serve(listener) }() // it ends with close
	return p, nil
}

func (p *page) describe() string {
	url := "http://" + p.address.String() + "/"
	if !p.address.IP.IsLoopback() {
		return url + " (not on loopback, and the page has no login)"
	}
	return url
}

func (p *page) close() {
	if p != nil {
		_ = p.server.Close()
	}
}
