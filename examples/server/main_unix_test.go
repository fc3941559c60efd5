//go:build unix

package main

import (
	"bufio"
	"context"
	"io"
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
	t.Parallel()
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
	server := exec.CommandContext(ctx, os.Args[0], "-save", save, "-http", "127.0.0.1:0", "-players", "30")
	server.Env = append(os.Environ(), "MEADOW_SERVER=1")
	stderr, err := server.StderrPipe()
	must(t, err)
	must(t, server.Start())

	address, report := regexp.MustCompile(`metrics at (http://\S+)/metrics`), regexp.MustCompile(`([1-9]\d*) tiles mown`)
	var site string
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		t.Log(lines.Text())
		if match := address.FindStringSubmatch(lines.Text()); match != nil {
			site = match[1]
		}
		if match := report.FindStringSubmatch(lines.Text()); match != nil {
			if mown == 0 {
				wantPage(t, site+"/", "<html")
				wantPage(t, site+"/metrics", `(?m)^game_mown\S* [1-9]`)
				must(t, server.Process.Signal(signal))
			}
			mown, err = strconv.Atoi(match[1])
			must(t, err)
		}
	}
	must(t, server.Wait())
	return mown
}

func wantPage(t *testing.T, url, pattern string) {
	t.Helper()
	page, err := http.Get(url)
	must(t, err)
	defer page.Body.Close()
	body, err := io.ReadAll(page.Body)
	must(t, err)
	if page.StatusCode != http.StatusOK || !regexp.MustCompile(pattern).Match(body) {
		t.Errorf("%s (%s) lacks %s", url, page.Status, pattern)
	}
}
