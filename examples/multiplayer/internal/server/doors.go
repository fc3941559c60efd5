package server

import (
	"context"
	"encoding/binary"
	"errors"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/coder/websocket"

	"github.com/chunkstream/chunkstream/streaming"
)

const loginTime = 10 * time.Second

// arrival is a client that has logged in.
type arrival struct {
	conn net.Conn
	eye  streaming.Vec3
}

// ServeTCP lets players in until the listener is closed.
func (s *Server) ServeTCP(door net.Listener) {
	for {
		switch conn, err := door.Accept(); {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(time.Second) // as when there are too many open files
		default:
			go s.logIn(conn)
		}
	}
}

// ServeWebSockets is ServeTCP for WebSockets, and gives all other requests to page. Any page may try
// to connect to a program on its reader's machine, so it refuses all but its own and those from origins.
func (s *Server) ServeWebSockets(door net.Listener, page http.Handler, origins ...string) {
	web := http.Server{ReadTimeout: loginTime, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Upgrade") == "" {
			page.ServeHTTP(w, r)
			return
		}
		if name := (&url.URL{Host: r.Host}).Hostname(); name != "localhost" && net.ParseIP(name) == nil {
			r.Host = door.Addr().String() // Accept trusts Host, and a foreign name can be pointed at this machine
		}
		if socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{OriginPatterns: origins}); err == nil {
			s.logIn(websocket.NetConn(context.Background(), socket, websocket.MessageBinary))
		}
	})}
	_ = web.Serve(door) // it ends when the listener is closed
}

// logIn lets a player start where it likes. A game with accounts would read a token, and look the place up.
func (s *Server) logIn(conn net.Conn) {
	a := arrival{conn: conn}
	err := errors.Join(conn.SetDeadline(time.Now().Add(loginTime)), binary.Read(conn, binary.LittleEndian, &a.eye), conn.SetDeadline(time.Time{}))
	if err != nil {
		conn.Close()
		return
	}
	select {
	case s.arrivals <- a:
	case <-time.After(loginTime): // the server has stopped
		conn.Close()
	}
}
