//go:build unix

package main

import (
	"bufio"
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"
)

// TestMain lets the test binary stand in for the server.
func TestMain(m *testing.M) {
	if os.Getenv("MEADOW_SERVER") != "" {
		main()
		return
	}
	m.Run()
}

func TestEveryEditSurvivesSignalsAndRestarts(t *testing.T) {
	save := filepath.Join(t.TempDir(), "meadow.save")
	mown := 0
	for _, signal := range []os.Signal{syscall.SIGINT, syscall.SIGTERM} {
		// A plot that was generated afresh would be mown twice, and spoil the sum.
		mown += play(t, save, signal)
		if saved, bales := harvest(t, save); saved != mown || bales != mown {
			t.Fatalf("after %v, %d tiles were mown and %d are saved, with %d bales", signal, mown, saved, bales)
		}
	}
}

// play runs the server until it has mown something, stops it with a signal, and
// returns the number of tiles that it mowed.
func play(t *testing.T, save string, signal os.Signal) (mown int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	server := exec.CommandContext(ctx, os.Args[0], "-save", save, "-http", "127.0.0.1:0")
	server.Env = append(os.Environ(), "MEADOW_SERVER=1")
	stderr, err := server.StderrPipe()
	must(t, err)
	must(t, server.Start())

	address, report := regexp.MustCompile(`http://\S+`), regexp.MustCompile(`([1-9]\d*) tiles mown`)
	served := false
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		t.Log(lines.Text())
		if url := address.FindString(lines.Text()); url != "" {
			page, err := http.Get(url)
			must(t, err)
			must(t, page.Body.Close())
			served = page.StatusCode == http.StatusOK
		}
		if match := report.FindStringSubmatch(lines.Text()); match != nil {
			if mown == 0 {
				must(t, server.Process.Signal(signal))
			}
			mown, err = strconv.Atoi(match[1])
			must(t, err)
		}
	}
	must(t, server.Wait())
	if !served {
		t.Error("no diagnostics page was served")
	}
	return mown
}
