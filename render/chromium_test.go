//go:build unix

package render

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/evanw/esbuild/pkg/api"
)

// TestInChromium runs the tests of webgl_js_test.go, and gives them the native pictures.
// RENDER_BROWSER_TESTS names others, as -run does: all that make no GL call themselves run there too.
func TestInChromium(t *testing.T) {
	slow(t)
	useGL(t)
	files := map[string][]byte{}
	for _, s := range sharedScenes(t) {
		files[s.name] = s.picture(t, s.newRenderer(t, newRenderer)).Pix
	}
	tests := "^TestWebGL"
	if chosen := os.Getenv("RENDER_BROWSER_TESTS"); chosen != "" {
		tests = chosen
	}
	output := inChromium(t, files, "-test.v", "-test.run="+tests)
	if !strings.Contains(output, "--- PASS") {
		t.Error("no test ran")
	}
	t.Log(output)
}

// BenchmarkInChromium reports what BenchmarkWebGLFrame measures in the browser.
func BenchmarkInChromium(b *testing.B) {
	output := inChromium(b, map[string][]byte{}, "-test.run=^$", "-test.bench=WebGLFrame", "-test.benchtime=1x")
	var product, baseline, engine, ratio float64
	_, figures, _ := strings.Cut(output, "BenchmarkWebGLFrame")
	if _, err := fmt.Sscanf(figures, " 1 %f ns/op %f baseline-ns/op %f engine-ns/op %f x-faster", &product, &baseline, &engine, &ratio); err != nil {
		b.Fatalf("%v in:\n%s", err, output)
	}
	b.ReportMetric(product, "ns/op")
	b.ReportMetric(baseline, "baseline-ns/op")
	b.ReportMetric(engine, "engine-ns/op")
	b.ReportMetric(ratio, "x-faster")
}

// inChromium runs this package's test binary in a worker, and returns what it printed. It serves the files beside it.
func inChromium(t testing.TB, files map[string][]byte, args ...string) string {
	browser, dir := findChromium(t), t.TempDir()
	addWorker(t, dir, files)
	files[""] = fmt.Appendf(nil, `<!doctype html><script>new Worker("worker.js?%s")</script>`, url.Values{"arg": args}.Encode())

	type ending struct{ status, output string }
	ended := make(chan ending, 2)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if name := r.URL.Path[1:]; name != "done" {
			http.ServeContent(w, r, name, time.Time{}, strings.NewReader(string(files[name])))
			return
		}
		output, _ := io.ReadAll(r.Body)
		ended <- ending{r.FormValue("status"), string(output)}
	}))
	defer server.Close()

	// The sandbox does not start for root, and the one page is ours. The rules keep the browser from any other host.
	chromium := exec.Command(browser, "--headless", "--no-sandbox", "--use-angle=swiftshader", "--enable-unsafe-swiftshader",
		"--disable-gpu-watchdog", "--disable-dev-shm-usage", "--no-first-run", "--no-proxy-server", "--disable-background-networking",
		"--disable-component-update", "--disable-extensions", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--user-data-dir="+filepath.Join(dir, "profile"), server.URL)
	var log strings.Builder
	chromium.Stderr, chromium.SysProcAttr, chromium.WaitDelay = &log, &syscall.SysProcAttr{Setpgid: true}, time.Second
	must(t, chromium.Start())
	var exit error
	exited := make(chan struct{})
	go func() {
		exit = chromium.Wait()
		close(exited)
	}()
	var end ending
	select {
	case <-exited:
		t.Fatalf("the browser ended (%v):\n%s", exit, &log)
	case end = <-ended:
	case <-time.After(10 * time.Minute):
		end.output = "the browser gave no answer"
	}
	must(t, syscall.Kill(-chromium.Process.Pid, syscall.SIGKILL))
	<-exited
	if end.status != "0" {
		t.Fatalf("in the browser:\n%s", end.output)
	}
	return end.output
}

// addWorker builds the test binary for js/wasm, and adds it to the files with the scripts that run it.
func addWorker(t testing.TB, dir string, files map[string][]byte) {
	goTool := func(args ...string) string {
		command := exec.Command("go", args...)
		command.Env = append(os.Environ(), "GOOS=js", "GOARCH=wasm", "CGO_ENABLED=0")
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("go %s: %v\n%s", args[0], err, output)
		}
		return strings.TrimSpace(string(output))
	}
	binary := filepath.Join(dir, "test.wasm")
	goTool("test", "-c", "-vet=off", "-o", binary, ".")
	for _, path := range []string{binary, filepath.Join(goTool("env", "GOROOT"), "lib", "wasm", "wasm_exec.js")} {
		content, err := os.ReadFile(path)
		must(t, err)
		files[filepath.Base(path)] = content
	}
	built := api.Build(api.BuildOptions{EntryPoints: []string{"../web/test/render-worker.ts"}, Format: api.FormatIIFE})
	if len(built.Errors) > 0 {
		t.Fatal(built.Errors[0].Text)
	}
	files["worker.js"] = built.OutputFiles[0].Contents
}

// findChromium looks where scripts/setup.sh does.
func findChromium(t testing.TB) string {
	names := []string{
		"chromium", "chromium-browser", "google-chrome", "google-chrome-stable",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome", "/Applications/Chromium.app/Contents/MacOS/Chromium",
	}
	if chosen := os.Getenv("CHROMIUM"); chosen != "" {
		names = []string{chosen}
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	const advice = "found neither Chromium nor Chrome; install one, or set CHROMIUM to the program's path"
	if os.Getenv("CI") != "" {
		t.Fatal(advice)
	}
	t.Skip(advice)
	return ""
}
