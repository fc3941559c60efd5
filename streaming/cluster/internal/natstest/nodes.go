// Package natstest runs real NATS servers on loopback, for tests and benchmarks.
package natstest

import (
	"context"
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// Deadline is how long a test waits for anything. It is long for the sake of busy machines.
const Deadline = 3 * time.Minute

// Node is the settings of one server. It can be passed to another process as JSON.
type Node struct {
	Name, Dir string
	Port      int
	// For a node of a cluster:
	Cluster   string
	RoutePort int
	Routes    []string
	// Advertise, if set, is where other nodes are told to find this one.
	Advertise string
}

// Plan returns the settings of one server, or of a cluster of several.
func Plan(t testing.TB, count int) []Node {
	nodes, cluster := make([]Node, count), rand.Text()
	var routes []string
	for i := range nodes {
		nodes[i] = Node{Name: fmt.Sprint("node", i), Dir: t.TempDir(), Port: freePort(t)}
		if count > 1 {
			nodes[i].Cluster, nodes[i].RoutePort = cluster, freePort(t)
			routes = append(routes, url(nodes[i].RoutePort))
		}
	}
	for i := range nodes {
		nodes[i].Routes = routes
	}
	return nodes
}

var portsGiven sync.Map

// freePort picks below the range that the system hands out, so that the port
// stays free while a node is down.
func freePort(t testing.TB) int {
	for range 1000 {
		port := 12000 + mathrand.IntN(20000)
		if _, given := portsGiven.LoadOrStore(port, true); given {
			continue
		}
		if l, err := net.Listen("tcp", address(port)); err == nil && l.Close() == nil {
			return port
		}
	}
	t.Fatal("there is no free port on loopback")
	return 0
}

func address(port int) string { return fmt.Sprint("127.0.0.1:", port) }
func url(port int) string     { return "nats://" + address(port) }

// URL returns what a client of these nodes connects to.
func URL(nodes ...Node) string {
	var urls []string
	for _, n := range nodes {
		urls = append(urls, url(n.Port))
	}
	return strings.Join(urls, ",")
}

// Start runs the node in this process, with every write synced to the disk.
func (n Node) Start(changes ...func(*server.Options)) (*server.Server, error) {
	o := &server.Options{
		ServerName: n.Name, Host: "127.0.0.1", Port: n.Port, NoSigs: true, NoLog: true,
		JetStream: true, StoreDir: n.Dir, SyncAlways: true,
	}
	if n.Cluster != "" {
		o.Cluster = server.ClusterOpts{Name: n.Cluster, Host: "127.0.0.1", Port: n.RoutePort, NoAdvertise: true, Advertise: n.Advertise}
		o.Routes = server.RoutesFromStr(strings.Join(n.Routes, ","))
	}
	for _, change := range changes {
		change(o)
	}
	s, err := server.NewServer(o)
	if err != nil {
		return nil, err
	}
	if s.Start(); !s.ReadyForConnections(Deadline) {
		s.Shutdown()
		return nil, fmt.Errorf("%s did not start", n.Name)
	}
	return s, nil
}

// Start runs so many nodes in this process until the test ends.
func Start(t testing.TB, count int, changes ...func(*server.Options)) []Node {
	t.Helper()
	nodes := Plan(t, count)
	for _, n := range nodes {
		s, err := n.Start(changes...)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() {
			s.Shutdown()
			s.WaitForShutdown()
		})
	}
	return nodes
}

// Dial connects, and reconnects quickly and without end.
func Dial(url string, options ...nats.Option) (*nats.Conn, error) {
	quiet := func(*nats.Conn, *nats.Subscription, error) {}
	return nats.Connect(url, append([]nats.Option{
		nats.MaxReconnects(-1), nats.ReconnectWait(50 * time.Millisecond), nats.Timeout(Deadline), nats.ErrorHandler(quiet),
	}, options...)...)
}

// Connect is [Dial] for as long as the test runs.
func Connect(t testing.TB, url string, options ...nats.Option) *nats.Conn {
	t.Helper()
	conn, err := Dial(url, options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return conn
}

// Context ends with the test, or at the [Deadline].
func Context(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), Deadline)
	t.Cleanup(cancel)
	return ctx
}

// Until calls try until it returns nil, and fails the test at the [Deadline].
func Until(t testing.TB, try func() error) {
	t.Helper()
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		err := try()
		if err == nil {
			return
		}
		if time.Since(start) > Deadline {
			t.Fatalf("still, after %v: %v", Deadline, err)
		}
	}
}
