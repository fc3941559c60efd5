package lod

import (
	"time"

	"github.com/chunkstream/chunkstream/streaming"
)

// FrameStats joins the game's figures with those of the last tick, as [streaming.Streamer.FrameStats] does.
func (p *Pyramid[T]) FrameStats(f streaming.Frame) streaming.FrameStats {
	st, chunk, active := &p.made().last.Stats, p.demand.grids[0].ChunkAt(f.Pos), 0
	for _, t := range p.demand.trackers {
		active += t.ActiveCount()
	}
	return streaming.FrameStats{
		FrameTimeMs: float64(f.Time) / float64(time.Millisecond),
		CameraX:     f.Pos.X, CameraY: f.Pos.Y, CameraZ: f.Pos.Z, CameraYaw: f.Yaw, CameraPitch: f.Pitch,
		CameraChunkX: int64(chunk.X), CameraChunkY: int64(chunk.Y), CameraChunkZ: int64(chunk.Z),
		AtlasTotal: int64(f.AtlasTotal), AtlasUsed: int64(f.AtlasUsed),
		LoadedChunks: int64(st.TotalLoaded), PendingChunks: int64(st.PendingCount), CachedChunks: int64(st.CachedCount),
		InFlightChunks: int64(st.InFlight), FailedChunks: int64(st.Failed), UnsavedChunks: int64(st.Unsaved),
		ActiveChunks: int64(active), LoadedThisTick: int64(st.LoadedThisTick), UnloadedThisTick: int64(st.UnloadedThisTick),
		ChunkBudget: int64(st.Budget), BudgetUsed: st.BudgetUsed, StreamingState: st.State, StallReason: st.Reason,
		SaveFailing: st.SaveErr != nil, TrackerEvents: int64(st.Events),
	}
}
