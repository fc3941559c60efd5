package gen

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chunkstream/chunkstream/schema"
)

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func copyDir(t *testing.T, from, to string) {
	t.Helper()
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		t.Fatal(err)
	}
}

// newModule makes a folder with a go.mod of the oldest Go that generated code supports.
func newModule(t *testing.T, name string) string {
	t.Helper()
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "go.mod"), "module example.com/"+name+"\n\ngo 1.23\n")
	return dir
}

// generate saves text as the schema at path, and does what statsgen does.
func generate(t *testing.T, path, text string) error {
	t.Helper()
	writeFile(t, path, text)
	s, err := schema.Load(path)
	if err != nil {
		return err
	}
	changes, err := Plan(s)
	if err != nil {
		return err
	}
	return Apply(changes)
}

func mustGenerate(t *testing.T, path, text string) {
	t.Helper()
	if err := generate(t, path, text); err != nil {
		t.Fatal(err)
	}
}

func command(t *testing.T, dir, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", filepath.Base(name), err, out)
	}
	return string(out)
}

// typeChecker checks the packages of a module as they are imported. For many
// small packages, that costs a fraction of what starting the compiler does.
type typeChecker struct {
	prefix, dir string
	files       *token.FileSet
	standard    types.Importer
	done        map[string]*types.Package
}

func (c typeChecker) Import(path string) (_ *types.Package, err error) {
	below, ours := strings.CutPrefix(path, c.prefix)
	if !ours {
		return c.standard.Import(path)
	} else if c.done[path] != nil {
		return c.done[path], nil
	}
	names, _ := filepath.Glob(filepath.Join(c.dir, below, "*.go"))
	if len(names) == 0 {
		return nil, errors.New("no files in " + below)
	}
	files := make([]*ast.File, len(names))
	for i, name := range names {
		if files[i], err = parser.ParseFile(c.files, name, nil, parser.SkipObjectResolution); err != nil {
			return nil, err
		}
	}
	c.done[path], err = (&types.Config{Importer: c, GoVersion: "go1.23"}).Check(path, c.files, files, nil)
	return c.done[path], err
}

// nodeTool finds a tool that npm ci installs in web.
func nodeTool(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(absolute("../web/node_modules/.bin/" + name))
	if err == nil {
		_, err = exec.LookPath("node")
	}
	if err != nil && os.Getenv("CI") != "" {
		t.Fatalf("CI needs %s: %v", name, err)
	} else if err != nil {
		t.Skipf("%s is not installed; run npm ci in web: %v", name, err)
	}
	return path
}

// tsc compiles the TypeScript under dir with the strictest options.
func tsc(t *testing.T, dir, target string) {
	t.Helper()
	writeFile(t, filepath.Join(dir, "package.json"), `{"type": "module"}`)
	writeFile(t, filepath.Join(dir, "tsconfig.json"), `{"compilerOptions": {
		"strict": true, "noUncheckedIndexedAccess": true, "exactOptionalPropertyTypes": true, "noUnusedLocals": true,
		"verbatimModuleSyntax": true, "erasableSyntaxOnly": true, "skipLibCheck": true,
		"target": "`+target+`", "module": "nodenext", "lib": ["`+target+`"], "types": []}}`)
	command(t, dir, nodeTool(t, "tsc"))
}
