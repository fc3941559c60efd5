// Package wasmsite builds a static site out of a page's files and Go programs compiled to
// WebAssembly. It needs go on PATH, and a working folder inside this repository.
package wasmsite

import (
	"bytes"
	"compress/gzip"
	_ "embed" // for the worker
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"
)

// hostWorker is the script that runs a game of package webhost.
//
//go:embed assets/host_gen.js
var hostWorker []byte

// Types are listed because the system's MIME table can be wrong about scripts.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".wasm": "application/wasm",
	".gz":   "application/gzip",
}

// Site holds files by name.
type Site map[string][]byte

// Build returns the files in the folder "assets", the scripts that start a module, and the modules.
// Those map a file's name to the package to compile. One whose name ends in .gz is compressed, and
// unpacked by the page, so that its download is small from any host.
func Build(assets fs.FS, modules map[string]string) (Site, error) {
	s := Site{"host_gen.js": hostWorker}
	entries, err := fs.ReadDir(assets, "assets")
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if s[entry.Name()], err = fs.ReadFile(assets, "assets/"+entry.Name()); err != nil {
			return nil, err
		}
	}
	for name, pkg := range modules {
		if s[name], err = compile(pkg); err != nil {
			return nil, err
		}
		if path.Ext(name) == ".gz" {
			s[name] = compress(s[name])
		}
	}
	// The loader must come from the toolchain that built the modules.
	root, err := goForWasm("env", "GOROOT")
	if err != nil {
		return nil, err
	}
	if s["wasm_exec.js"], err = os.ReadFile(filepath.Join(root, "lib", "wasm", "wasm_exec.js")); err != nil {
		return nil, err
	}
	return s, nil
}

func compile(pkg string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "wasmsite")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	module := filepath.Join(dir, "module.wasm")
	if _, err := goForWasm("build", "-trimpath", "-ldflags=-s -w", "-o", module, pkg); err != nil {
		return nil, err
	}
	return os.ReadFile(module)
}

func compress(data []byte) []byte {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression) // the level is valid
	_, _ = w.Write(data)                                       // a buffer takes all
	_ = w.Close()
	return packed.Bytes()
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

func (s Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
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
	w.Header().Set("Content-Length", strconv.Itoa(len(body))) // for the progress bar
	w.Header().Set("Cache-Control", "no-store")
	_, _ = w.Write(body) // fails only if the browser has left
}

// Write puts the files in a folder, which it makes if need be.
func (s Site) Write(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for name, body := range s {
		if err := os.WriteFile(filepath.Join(dir, name), body, 0o666); err != nil {
			return err
		}
	}
	return nil
}
