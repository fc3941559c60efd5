package embedded_test

import (
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster"
	"github.com/chunkstream/chunkstream/streaming/cluster/embedded"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/natstest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, c embedded.Config) *embedded.NATS {
	t.Helper()
	n, err := embedded.Open(c)
	must(t, err)
	t.Cleanup(func() { must(t, n.Close()) })
	return n
}

func TestAWorldOutlastsItsEmbeddedServerAndIsReachedByURL(t *testing.T) {
	t.Parallel()
	ctx, dir := natstest.Context(t), filepath.Join(t.TempDir(), "new", "folder")
	first := open(t, embedded.Config{Dir: dir})
	db, err := cluster.Open(ctx, first.Conn(), "w", streaming.Grid{}, "id")
	must(t, err)
	must(t, db.Claim(ctx, streaming.Coord{}))
	must(t, db.Save(ctx, []streaming.Record{{Data: []byte("kept")}}))
	must(t, db.Close())
	if _, err := embedded.Open(embedded.Config{Dir: dir}); !errors.Is(err, embedded.ErrInUse) {
		t.Fatalf("a second server on the folder: %v", err)
	}
	must(t, first.Close())

	second := open(t, embedded.Config{Dir: dir, Listen: "127.0.0.1:0", Token: "secret"})
	if _, err := embedded.Open(embedded.Config{URL: second.URL(), Token: "wrong"}); !errors.Is(err, nats.ErrAuthorization) {
		t.Fatalf("a wrong token: %v", err)
	}
	unused := filepath.Join(dir, "unused")
	client := open(t, embedded.Config{URL: second.URL(), Dir: unused, Options: []nats.Option{nats.Token("secret")}})
	db, err = cluster.Open(ctx, client.Conn(), "w", streaming.Grid{}, "id")
	must(t, err)
	defer db.Close()
	if data, _, err := db.Load(ctx, streaming.Coord{}); string(data) != "kept" {
		t.Errorf("the chunk holds %q, error %v", data, err)
	}
	if _, err := os.Stat(unused); err == nil {
		t.Error("with a URL, the folder was made")
	}
}

func TestTheServersWarningsAndErrorsReachTheLogger(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	n := open(t, embedded.Config{Dir: t.TempDir(), Logger: slog.New(slog.NewTextHandler(&log, nil))})
	n.Server().Warnf("disk %d is slow", 1)
	n.Server().Errorf("disk %d has failed", 2)
	must(t, n.Close())
	lines := strings.Split(strings.TrimSpace(log.String()), "\n")
	if len(lines) != 2 || !strings.Contains(lines[0], `WARN msg="NATS: disk 1 is slow"`) || !strings.Contains(lines[1], `ERROR msg="NATS: disk 2 has failed"`) {
		t.Errorf("the log is %q", lines)
	}
}

func TestClientsSeeHowMuchTheServerMayStore(t *testing.T) {
	t.Parallel()
	n := open(t, embedded.Config{Dir: t.TempDir()})
	js, err := jetstream.New(n.Conn())
	must(t, err)
	info, err := js.AccountInfo(t.Context())
	must(t, err)
	if limit := n.Server().JetStreamConfig().MaxStore; info.Limits.MaxStore != limit-1 {
		t.Errorf("the account may store %d bytes, and the server %d", info.Limits.MaxStore, limit)
	}
}

func TestByDefaultNoPortIsOpenAndEveryWriteIsSynced(t *testing.T) {
	t.Parallel()
	n := open(t, embedded.Config{Dir: t.TempDir()})
	if s := n.Server(); n.URL() != "" || s.Addr() != nil || s.MonitorAddr() != nil || !s.JetStreamConfig().SyncAlways {
		t.Errorf("URL %q, address %v, JetStream %+v", n.URL(), s.Addr(), s.JetStreamConfig())
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	dir, file := t.TempDir(), filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	// Should a check be missing, this keeps the client from dialling its default address.
	noDial := []nats.Option{func(*nats.Options) error { return errors.New("it was about to dial") }}
	for want, c := range map[string]embedded.Config{
		"needs a Dir":       {},
		"names no server":   {URL: " , "},
		"a host and a port": {Dir: dir, Listen: "4222"},
		"already in use":    {Dir: dir, Listen: taken.Addr().String()},
		"not a directory":   {Dir: file},
	} {
		c.Options = noDial
		if _, err := embedded.Open(c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %v, want %q", c, err, want)
		}
	}
	open(t, embedded.Config{Dir: dir}) // no failure has kept the folder locked
}

func TestListeningBeyondLoopbackNeedsAToken(t *testing.T) {
	t.Parallel()
	for listen, allowed := range map[string]bool{":0": false, "0.0.0.0:0": false, "[::]:0": false, "127.0.0.1:0": true, "[::1]:0": true} {
		// Only the settings are checked, and nothing listens.
		if _, err := embedded.ServerOptions(embedded.Config{Dir: "d", Listen: listen}); (err == nil) != allowed {
			t.Errorf("%s without a token: %v", listen, err)
		}
		if _, err := embedded.ServerOptions(embedded.Config{Dir: "d", Listen: listen, Token: "secret"}); err != nil {
			t.Errorf("%s with a token: %v", listen, err)
		}
	}
}
