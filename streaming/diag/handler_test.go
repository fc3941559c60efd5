package diag

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/chunkstream/chunkstream/streaming"
)

func TestThePageFindsItsFilesWhereverItIsMounted(t *testing.T) {
	h := NewHandler()
	mux := http.NewServeMux()
	mux.Handle("/{$}", h)
	mux.Handle("GET /exact", h)
	mux.Handle("/tree/", h)
	mux.Handle("/stripped/", http.StripPrefix("/stripped/", h))
	for _, path := range []string{"/", "/exact", "/tree/", "/tree/a/b", "/stripped/"} {
		var types []string
		for _, link := range regexp.MustCompile(`(?:href|src)="([^"]*)"`).FindAllStringSubmatch(get(mux, path).Body.String(), -1) {
			target, err := (&url.URL{Path: path}).Parse(link[1])
			check(t, err)
			if target.Scheme == "data" {
				continue
			}
			w := get(mux, target.String())
			if target.Host != "" || w.Code != http.StatusOK || w.Body.Len() == 0 {
				t.Errorf("%s links to %s, which gives %d", path, target, w.Code)
			}
			types = append(types, w.Header().Get("Content-Type"))
		}
		if want := []string{"text/css; charset=utf-8", "text/javascript; charset=utf-8"}; !slices.Equal(types, want) {
			t.Errorf("%s links to %q, want %q", path, types, want)
		}
	}
}

func TestThePageIsReadOnly(t *testing.T) {
	for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodDelete} {
		w := httptest.NewRecorder()
		NewHandler().ServeHTTP(w, httptest.NewRequest(method, "/?get=poll", nil))
		if w.Code != http.StatusMethodNotAllowed {
			t.Errorf("%s gives %d", method, w.Code)
		}
	}
}

func TestABadQuestionIsRefusedByName(t *testing.T) {
	for _, query := range []string{"since=-1", "follow=bob", "at=1,2", "explain=1,2,3,4", "explain=0,0,2147483648", "layer=1.5", "reach=x", "step=1.5", "level=top"} {
		key, _, _ := strings.Cut(query, "=")
		if w := get(NewHandler(), "/?get=poll&"+query); w.Code != http.StatusBadRequest || !strings.HasPrefix(w.Body.String(), key+": ") {
			t.Errorf("%s gives %d %q", query, w.Code, w.Body)
		}
	}
	if w := get(NewHandler(), "/?get=other"); w.Code != http.StatusNotFound {
		t.Errorf("an unknown file gives %d", w.Code)
	}
}

func TestStreamersAreChosenByName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := NewHandler()
		if r := poll(t, h, ""); r.Streamers == nil || len(r.Streamers) != 0 || r.Answer != nil {
			t.Errorf("with no streamer: %+v", r)
		}
		terrain, mobs := newGame(t, h, "terrain", 4), newGame(t, h, "mobs & \xff", 9)
		names := poll(t, h, "", terrain).Streamers
		for name, budget := range map[string]float32{"": 4, "gone": 4, names[0]: 4, names[1]: 9} {
			r := poll(t, h, "streamer="+url.QueryEscape(name), terrain, mobs)
			if got := stat(r.Answer, streaming.StatChunkBudget)[0]; got != budget {
				t.Errorf("%q shows the streamer of budget %v, want %v", name, got, budget)
			}
		}
		terrain.probe.Close()
		terrain.probe.Close()
		terrain.tick()
		if r := poll(t, h, "streamer=terrain", mobs); !slices.Equal(r.Streamers, names[1:]) || r.Streamer != names[1] {
			t.Errorf("after Close: showing %q of %q", r.Streamer, r.Streamers)
		}
	})
}

func TestANameWatchedAgainShowsTheNewStreamer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := NewHandler()
		old := newGame(t, h, "level", 4)
		before := poll(t, h, "", old)
		next := newGame(t, h, "level", 9)
		old.probe.Close()
		after := poll(t, h, "", next)
		if len(after.Streamers) != 1 || after.Probe == before.Probe || stat(after.Answer, streaming.StatChunkBudget)[0] != 9 {
			t.Errorf("streamers %q, probe %q then %q", after.Streamers, before.Probe, after.Probe)
		}
	})
}

// Under -race, this shows that no request's goroutine touches the streamer.
func TestManyBrowsersAreAnsweredOverHTTPWhileTheGameRuns(t *testing.T) {
	h := NewHandler()
	g := newGame(t, h, "terrain", 1)
	server := httptest.NewServer(h)
	defer server.Close()
	const browsers = 8
	answered := make(chan error)
	for range browsers {
		go func() { answered <- pollUntil(server, "explain=3,0,0", `"pos":[3,0,0]`) }()
	}
	for left := browsers; left > 0; g.run(1) {
		select {
		case err := <-answered:
			if left--; err != nil {
				t.Error(err)
			}
		default:
		}
	}
}

// pollUntil asks again, as the page does, when a busy machine lets a poll time out.
func pollUntil(server *httptest.Server, query, want string) error {
	for range 20 {
		resp, err := server.Client().Get(server.URL + "?get=poll&" + query)
		if err != nil {
			return err
		}
		body, err := io.ReadAll(resp.Body)
		resp.Body.Close()
		if err != nil || strings.Contains(string(body), want) {
			return err
		}
	}
	return fmt.Errorf("no answer to %s held %s", query, want)
}
