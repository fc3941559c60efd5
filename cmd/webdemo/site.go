//go:build !js

package main

import (
	"embed"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
)

const thisPackage = "github.com/chunkstream/chunkstream/cmd/webdemo"

//go:embed assets
var assets embed.FS

// Types are listed because the system's MIME table can be wrong about scripts.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".wasm": "application/wasm",
}

// site holds the page's files by name.
type site map[string][]byte

func buildSite() (site, error) {
	fmt.Println("Compiling the WebAssembly module...")
	dir, err := os.MkdirTemp("", "webdemo")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	module := filepath.Join(dir, "demo.wasm")
	if _, err := goForWasm("build", "-trimpath", "-ldflags=-s -w", "-o", module, thisPackage); err != nil {
		return nil, err
	}
	// The loader must come from the toolchain that built the module.
	root, err := goForWasm("env", "GOROOT")
	if err != nil {
		return nil, err
	}

	s := site{}
	for _, file := range []string{module, filepath.Join(root, "lib", "wasm", "wasm_exec.js")} {
		if s[filepath.Base(file)], err = os.ReadFile(file); err != nil {
			return nil, err
		}
	}
	entries, err := assets.ReadDir("assets")
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if s[entry.Name()], err = assets.ReadFile("assets/" + entry.Name()); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func goForWasm(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "GOOS=js", "GOARCH=wasm", "CGO_ENABLED=0")
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w; run this inside the chunkstream repository, with go on PATH", args[0], err)
	}
	return strings.TrimSpace(string(out)), nil
}

func (s site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimPrefix(r.URL.Path, "/")
	if name == "" {
		name = "index.html"
	}
	body, ok := s[name]
	if !ok {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", contentTypes[path.Ext(name)])
	w.Header().Set("Cache-Control", "no-store")
	_, _ = w.Write(body) // fails only if the browser has left
}

func (s site) write(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for name, body := range s {
		if err := os.WriteFile(filepath.Join(dir, name), body, 0o666); err != nil {
			return err
		}
	}
	fmt.Printf("Wrote %d files to %s\n", len(s), dir)
	return nil
}
