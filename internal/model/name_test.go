package model

import (
	"fmt"
	"testing"
)

func TestNamesConvertToEachLanguage(t *testing.T) {
	for name, want := range map[Name]string{
		"frame_time_ms": "FrameTimeMs frameTimeMs frameTimeMs FRAME_TIME_MS",
		"loader_id":     "LoaderID loaderID loaderId LOADER_ID",
		"lod_2":         "LOD2 lod2 lod2 LOD_2",
	} {
		if got := fmt.Sprintf("%s %s %s %s", name.Go(), name.Private(), name.Key(), name.Upper()); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
