package diag

import (
	"embed"
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/chunkstream/chunkstream/streaming"
)

//go:embed assets
var assets embed.FS

// Types are listed because the system's MIME table can be wrong about scripts.
var files = map[string]struct{ path, contentType string }{
	"":       {"assets/index.html", "text/html; charset=utf-8"},
	"script": {"assets/diag_gen.js", "text/javascript; charset=utf-8"},
	"style":  {"assets/diag_gen.css", "text/css; charset=utf-8"},
}

// Handler serves the diagnostics page. It ignores the request's path, so it can
// be mounted anywhere, with or without [http.StripPrefix]. It is safe for
// concurrent use and starts no goroutine.
type Handler struct {
	mu     sync.Mutex
	probes []*Probe
}

// NewHandler returns a page with no streamers; [Watch] adds them.
func NewHandler() *Handler { return new(Handler) }

// ServeHTTP answers GET and HEAD requests and refuses all others.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Security-Policy", "default-src 'self'; img-src data:; base-uri 'none'")
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "the diagnostics page is read-only", http.StatusMethodNotAllowed)
		return
	}
	form := r.URL.Query()
	if form.Get("get") == "poll" {
		h.poll(w, r, form)
		return
	}
	file := files[form.Get("get")]
	body, err := assets.ReadFile(file.path)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	header.Set("Content-Type", file.contentType)
	_, _ = w.Write(body) // fails only if the browser has left
}

// report is the Report of web/pages/diag/report.ts.
type report struct {
	Streamers []string `json:"streamers"`
	Streamer  string   `json:"streamer"`
	// Siblings are the streamers on this one's tracker, for which its loaders' IDs hold.
	Siblings []string `json:"siblings,omitempty"`
	// Probe differs after a restart, which tells the page to start afresh.
	Probe  string   `json:"probe"`
	Layout []uint32 `json:"layout"`
	Answer *answer  `json:"answer,omitempty"`
}

func (h *Handler) poll(w http.ResponseWriter, r *http.Request, form url.Values) {
	q, err := parseQuestion(form)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	names, p := h.find(form.Get("streamer"))
	out := report{Streamers: names, Layout: streaming.StatsLayout()}
	if p != nil {
		if form.Get("probe") != p.id {
			q.since = 0
		}
		out.Siblings = h.namesOn(p.tracker)
		out.Streamer, out.Probe, out.Answer = p.name, p.id, p.ask(r.Context(), q)
	}
	body, err := json.Marshal(out)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(body) // fails only if the browser has left
}

// find returns all names, and the probe of that name or else the first.
func (h *Handler) find(name string) (names []string, found *Probe) {
	h.mu.Lock()
	defer h.mu.Unlock()
	names = make([]string, len(h.probes))
	for i, p := range h.probes {
		names[i] = p.name
		if i == 0 || p.name == name {
			found = p
		}
	}
	return names, found
}

func (h *Handler) namesOn(tracker *streaming.Tracker) (names []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, p := range h.probes {
		if p.tracker == tracker {
			names = append(names, p.name)
		}
	}
	return names
}

func (h *Handler) add(p *Probe) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if i := slices.IndexFunc(h.probes, func(o *Probe) bool { return o.name == p.name }); i >= 0 {
		h.probes[i] = p
		return
	}
	h.probes = append(h.probes, p)
}

func (h *Handler) remove(p *Probe) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.probes = slices.DeleteFunc(h.probes, func(o *Probe) bool { return o == p })
}

func newProbeID() string { return strconv.FormatUint(rand.Uint64(), 36) }

// validText lets a name survive the trip to the browser and back.
func validText(name string) string { return strings.ToValidUTF8(name, "\uFFFD") }
