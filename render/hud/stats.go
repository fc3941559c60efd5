package hud

import (
	"fmt"
	"math"
	"strings"

	"github.com/chunkstream/chunkstream/streaming"
)

const (
	// statsColumns keeps the panel's width still while its figures change.
	statsColumns = 36
	maxBarCells  = 10
)

var states = map[streaming.StreamState]span{
	streaming.Idle:    {"Idle", green},
	streaming.Loading: {"Loading", yellow},
	streaming.Stalled: {"Stalled", red},
}

// statsLines lays out the stats that share lines, as web/overlay.ts does. Only the frame time is averaged.
func statsLines(s streaming.FrameStats, times *history) (lines []line) {
	add := func(format string, args ...any) { lines = append(lines, line{{fmt.Sprintf(format, args...), plain}}) }
	warn := func(format string, args ...any) { lines = append(lines, line{{fmt.Sprintf(format, args...), red}}) }
	whole := func(f float64) int64 { return int64(math.Round(f)) }

	fps, mean, worst := 0.0, times.aggregate("mean"), times.aggregate("max")
	if mean > 0 {
		fps = 1000 / mean
	}
	add("FPS: %d", whole(fps))
	add("Frame: %.1f ms (worst %.1f)", mean, worst)
	add("Camera: (%d, %d, %d)", whole(s.CameraX), whole(s.CameraY), whole(s.CameraZ))
	add("Yaw: %d°  Pitch: %d°", whole(s.CameraYaw), whole(s.CameraPitch))
	add("Resident: %d  Atlas: %d/%d", s.LoadedChunks, s.AtlasUsed, s.AtlasTotal)
	add("Memory: %s", mebibytes(float64(s.WasmMemoryBytes)))
	spent := fmt.Sprintf(" %s %g/%d", budgetBar(s.BudgetUsed, s.ChunkBudget), math.Round(s.BudgetUsed*10)/10, s.ChunkBudget)
	lines = append(lines, line{{"Stream: ", plain}, states[s.StreamingState], {spent, plain}})
	add("Pending: %d  Outside radius: %d", s.PendingChunks, s.CachedChunks)
	add("Chunk: (%d, %d, %d)", s.CameraChunkX, s.CameraChunkY, s.CameraChunkZ)
	if s.StreamingState == streaming.Stalled {
		warn("Reason: %s", words(s.StallReason.String()))
	}
	if s.FailedChunks > 0 {
		warn("Failed: %d", s.FailedChunks)
	}
	if s.SaveFailing {
		warn("Saving fails: %d unsaved", s.UnsavedChunks)
	}
	return lines
}

// budgetBar has a cell for each chunk, or for each tenth of a larger budget. Any spending fills one.
func budgetBar(used float64, budget int64) string {
	if budget < 1 {
		return ""
	}
	cells := int(min(budget, maxBarCells))
	full := min(int(math.Ceil(used*float64(cells)/float64(budget))), cells)
	return strings.Repeat("■", full) + strings.Repeat("□", cells-full)
}
