//go:build !js

package render

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// gl41 lists the GL functions in use by the version that made them core. The
// binding also offers extensions and later functions, and Mesa runs them, but
// macOS does not: look a function up in the 4.1 specification before adding it.
var gl41 = map[string]string{
	"binding": "GoStr Init Ptr Str Strs",
	"1.x": `ActiveTexture BindBuffer BindTexture BlendEquation BlendFunc BlendFuncSeparate BufferData BufferSubData Clear ClearColor ColorMask
		CullFace DeleteBuffers DeleteTextures DepthFunc DepthMask Disable DrawArrays DrawElements Enable Finish GenBuffers GenTextures
		GetError GetIntegerv GetString IsEnabled PixelStorei PolygonMode ReadPixels Scissor
		TexImage2D TexImage3D TexParameteri TexSubImage2D TexSubImage3D Viewport`,
	"2.0": `AttachShader BlendEquationSeparate CompileShader CreateProgram CreateShader DeleteProgram DeleteShader
		EnableVertexAttribArray VertexAttribPointerWithOffset GetProgramInfoLog
		GetProgramiv GetShaderInfoLog GetShaderiv GetUniformLocation LinkProgram ShaderSource
		Uniform1f Uniform1i Uniform2f Uniform3f Uniform3i UniformMatrix3fv UniformMatrix4fv UseProgram`,
	"3.0": `BindFramebuffer BindVertexArray CheckFramebufferStatus DeleteFramebuffers DeleteVertexArrays FramebufferTexture2D
		GenFramebuffers GenVertexArrays GetFramebufferAttachmentParameteriv`,
	"3.1": "TexBuffer", // not CopyBufferSubData: Apple's driver reports it as unimplemented
	"3.3": "BindSampler",
	"4.1": "ProgramUniform1f ProgramUniform1i ProgramUniform2f ProgramUniform3f ProgramUniform3i ProgramUniformMatrix3fv ProgramUniformMatrix4fv",
}

func TestOnlyOpenGL41FunctionsAreUsed(t *testing.T) {
	var allowed []string
	for _, names := range gl41 {
		allowed = append(allowed, strings.Fields(names)...)
	}
	uses := 0
	for _, dir := range []string{".", "../internal/glwindow", "../cmd/demo", "../examples/game"} {
		must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || strings.HasSuffix(path, "_js.go") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
			must(t, err)
			for _, spec := range file.Imports {
				if p := spec.Path.Value; strings.Contains(p, "go-gl/gl/") && (!strings.Contains(p, "/v4.1-core/") || spec.Name != nil) {
					t.Errorf("%s imports %s; import v4.1-core under its own name", path, p)
				}
			}
			for node := range ast.Preorder(file) {
				use, ok := node.(*ast.SelectorExpr)
				if !ok {
					continue
				}
				if pkg, ok := use.X.(*ast.Ident); ok && pkg.Name == "gl" && use.Sel.Name != strings.ToUpper(use.Sel.Name) {
					if uses++; !slices.Contains(allowed, use.Sel.Name) {
						t.Errorf("%s uses gl.%s, which is not listed as part of OpenGL 4.1", path, use.Sel.Name)
					}
				}
			}
			return nil
		}))
	}
	if uses == 0 {
		t.Error("found no GL call to check")
	}
}

func TestShadersNameNoVersionOrExtension(t *testing.T) {
	paths, err := filepath.Glob("shaders/*")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no shaders: %v", err)
	}
	for _, path := range paths {
		source, err := os.ReadFile(path)
		must(t, err)
		// The remainder of a negative number is undefined in GLSL.
		if found := regexp.MustCompile(`#\s*(version|extension)|%`).Find(source); found != nil {
			t.Errorf("%s contains %q", path, found)
		}
	}
}
