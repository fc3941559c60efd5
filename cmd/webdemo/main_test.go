//go:build !js

package main

import (
	"bytes"
	"compress/gzip"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chunkstream/chunkstream/internal/wasmsite"
)

func TestOutWritesASiteWhoseFilesAllHaveAType(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a site")
	if err := run("", dir); err != nil {
		t.Fatal(err)
	}
	for name, start := range map[string]string{
		"index.html": "<!doctype", "demo.wasm": "\x00asm", "wasm_exec.js": "// Copyright",
		"demo_gen.js": "/* Code generated", "worker_gen.js": "/* Code generated", "demo_gen.css": "/* Code generated",
		"3d.html": "<!doctype", "voxels.wasm.gz": "\x1f\x8b", "host_gen.js": "/* Code generated",
	} {
		body, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil || !strings.HasPrefix(string(body), start) {
			t.Errorf("%s does not start with %q (error %v)", name, start, err)
		}
		w := httptest.NewRecorder()
		wasmsite.Site{name: body}.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/"+name, nil))
		if w.Body.Len() != len(body) || w.Header().Get("Content-Type") == "" {
			t.Errorf("%s is served as %d bytes of type %q", name, w.Body.Len(), w.Header().Get("Content-Type"))
		}
	}
}

func TestThe3DPageDownloadsAtMostTwoAndAHalfMegabytes(t *testing.T) {
	site, err := buildSite()
	if err != nil {
		t.Fatal(err)
	}
	var text bytes.Buffer
	for _, name := range []string{"3d.html", "voxels_gen.css", "voxels_gen.js", "host_gen.js", "wasm_exec.js"} {
		w := gzip.NewWriter(&text)
		if n, err := w.Write(site[name]); n == 0 || err != nil || w.Close() != nil {
			t.Errorf("%s has %d bytes (error %v)", name, n, err)
		}
	}
	module := len(site["voxels.wasm.gz"])
	t.Logf("with gzip, the module has %d bytes and the rest %d", module, text.Len())
	if module == 0 || module+text.Len() > 2_500_000 {
		t.Fail()
	}
}

func TestATakenAddressSaysWhatToDo(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	if err := run(taken.Addr().String(), ""); err == nil || !strings.Contains(err.Error(), "give -http a free address") {
		t.Errorf("error = %v", err)
	}
}
