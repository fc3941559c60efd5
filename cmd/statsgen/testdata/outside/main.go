// This game has stats of its own, and prints what each place shows of them.
package main

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/chunkstream/chunkstream/render/hud"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/diag"
	"github.com/chunkstream/chunkstream/streaming/metrics"
	"github.com/go-gl/gl/v4.1-core/gl"
	"github.com/go-gl/glfw/v3.3/glfw"
)

func init() { runtime.LockOSThread() }

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func get(h http.Handler, url string) []byte {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest("GET", url, nil))
	return w.Body.Bytes()
}

type source struct{}

func (source) Load(context.Context, streaming.Coord) (int, error) { return 0, nil }

func main() {
	stats := FrameStats{DragonsSlain: 1<<24 + 1}
	terrain := must(streaming.NewStreamer(must(streaming.NewTracker(streaming.Grid{})), streaming.Config[int]{Source: source{}}))
	switch os.Args[1] {
	case "metrics":
		showMetrics(terrain, &stats)
	case "page":
		showPage(terrain, &stats)
	case "hud":
		showHUD(&stats)
	}
}

func showMetrics(terrain *streaming.Streamer[int], stats *FrameStats) {
	c := must(metrics.New(metrics.Config{Game: []streaming.Stats{stats}}))
	check(c.Record(terrain.Tick(), terrain.FrameStats(streaming.Frame{}), stats))
	for line := range strings.Lines(string(get(must(metrics.Handler(c)), "/metrics"))) {
		if strings.Contains(line, "dragons") {
			fmt.Print(line)
		}
	}
}

// showPage asks as the page's script does, until it has a frame.
func showPage(terrain *streaming.Streamer[int], stats *FrameStats) {
	page := diag.NewHandler()
	probe := diag.Watch(page, "terrain", terrain)
	probe.AddStats(stats)
	go func() {
		for range time.Tick(time.Millisecond) {
			terrain.Tick()
			probe.Publish(streaming.Frame{})
		}
	}()
	var report struct {
		Answer struct {
			GameStats  []streaming.StatInfo
			GameFrames []byte
		}
	}
	for deadline := time.Now().Add(time.Minute); len(report.Answer.GameFrames) == 0 && time.Now().Before(deadline); {
		check(json.Unmarshal(get(page, "/?get=poll"), &report))
	}
	var value float64
	must(binary.Decode(report.Answer.GameFrames, binary.LittleEndian, &value))
	info := report.Answer.GameStats[0]
	fmt.Println(info.Name, info.Overlay, info.Description, int(value))
}

// showHUD says whether a change of each stat changes the picture.
func showHUD(stats *FrameStats) {
	check(glfw.Init())
	defer glfw.Terminate()
	for hint, value := range map[glfw.Hint]int{
		glfw.Visible: glfw.False, glfw.ContextVersionMajor: 4, glfw.ContextVersionMinor: 1,
		glfw.OpenGLProfile: glfw.OpenGLCoreProfile, glfw.OpenGLForwardCompatible: glfw.True,
	} {
		glfw.WindowHint(hint, value)
	}
	must(glfw.CreateWindow(640, 480, "", nil, nil)).MakeContextCurrent()
	check(gl.Init())
	for _, stat := range []*int64{&stats.DragonsSlain, &stats.SecretDoors} {
		var pictures [2]string
		for i := range pictures {
			*stat++
			overlay := must(hud.New(hud.Config{}))
			overlay.ShowStats = true
			overlay.Update(hud.Frame{Game: stats})
			gl.Clear(gl.COLOR_BUFFER_BIT)
			overlay.Draw()
			pixels := make([]byte, 640*480*4)
			gl.ReadPixels(0, 0, 640, 480, gl.RGBA, gl.UNSIGNED_BYTE, gl.Ptr(pixels))
			pictures[i] = string(pixels)
			overlay.Close()
		}
		fmt.Println(pictures[0] != pictures[1])
	}
}
