package layout

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/chunkstream/chunkstream/"

func goCommand(t *testing.T, env []string, args ...string) []string {
	t.Helper()
	cmd := exec.Command("go", args...)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = filepath.Join("..", ".."), append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %v: %v\n%s", args, err, &stderr)
	}
	return strings.Fields(strings.ReplaceAll(string(out), module, "./"))
}

// links lists what a package links outside the standard library, the module's own as "./path".
func links(t *testing.T, pkg string, env ...string) []string {
	t.Helper()
	return goCommand(t, env, "list", "-deps", "-f", "{{if and .DepOnly (not .Standard)}}{{.ImportPath}}{{end}}", pkg)
}

func under(pkg string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return pkg == root || strings.HasPrefix(pkg, root+"/") })
}

func TestImportsRunOneWay(t *testing.T) {
	core := []string{"./streaming", "./internal/soa", "./internal/bitpage"}
	for pkg, allowed := range map[string][]string{
		"./internal/soa":       nil,
		"./streaming":          core,
		"./streaming/stages":   core,
		"./streaming/lod":      core,
		"./streaming/metrics":  core,
		"./streaming/cluster":  append([]string{"./internal/worldid"}, core...),
		"./streaming/entities": core,
		"./streaming/mirror":   append([]string{"./streaming/lod"}, core...),
		"./camera":             core,
		"./world/voxel":        core,
		"./world/tiles":        core,
		"./render":             append([]string{"./camera", "./world/voxel", "./streaming/lod"}, core...),
		// The generator must build with every generated file deleted.
		"./schema":       {"./internal/model", "./internal/textfile"},
		"./gen":          {"./schema", "./internal/model", "./internal/textfile"},
		"./cmd/statsgen": {"./gen", "./schema", "./internal/model", "./internal/textfile", "./internal/version"},
		"./web/bundle":   nil,
	} {
		for _, dep := range links(t, pkg) {
			corePart := under(dep, "./streaming/internal") && slices.Contains(allowed, "./streaming")
			if strings.HasPrefix(dep, "./") && !slices.Contains(allowed, dep) && !under(dep, pkg+"/internal") && !corePart {
				t.Errorf("%s links %s", pkg, dep)
			}
		}
	}
}

func TestOnlyTheRendererAndTheDemoUseCgo(t *testing.T) {
	const usesGL = `{{$p := .ImportPath}}{{if .CgoFiles}}{{$p}} {{end}}{{range .Deps}}` +
		`{{if eq (printf "%.17s" .) "github.com/go-gl/"}}{{$p}} {{end}}{{end}}`
	users := slices.Compact(goCommand(t, []string{"CGO_ENABLED=1"}, "list", "-f", usesGL, "./..."))
	if !slices.Contains(users, "./render") {
		t.Fatalf("the renderer is not among %v", users)
	}
	for _, pkg := range users {
		if !under(pkg, "./render", "./cmd/demo", "./internal/glwindow", "./examples/game") && pkg != "./examples/multiplayer" {
			t.Errorf("%s needs cgo", pkg)
		}
	}
}

func TestAProgramOnTheCoreAloneBuildsEverywhereWithNoThirdParty(t *testing.T) {
	const program = "./internal/layout/testdata/core"
	for _, target := range [][2]string{{"linux", "amd64"}, {"darwin", "arm64"}, {"windows", "amd64"}, {"js", "wasm"}} {
		env := []string{"CGO_ENABLED=0", "GOOS=" + target[0], "GOARCH=" + target[1]}
		goCommand(t, env, "build", "-o", filepath.Join(t.TempDir(), "core"), program)
		for _, dep := range links(t, program, env...) {
			if !under(dep, "./streaming", "./internal") {
				t.Errorf("on %v it links %s", target, dep)
			}
		}
	}
}

func TestTheReadmesCodeIsTheCoresFirstExample(t *testing.T) {
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join("..", "..", name))
		if err != nil {
			t.Fatal(err)
		}
		return strings.Join(strings.Fields(string(text)), " ")
	}
	_, code, _ := strings.Cut(read("README.md"), "```go ")
	code, _, _ = strings.Cut(code, "```")
	if code == "" || !strings.Contains(read("streaming/example_test.go"), code) {
		t.Errorf("the README's code is not in streaming/example_test.go: %s", code)
	}
}
