export { type AggregatorOptions, type DiagnosticsDigest, StatsAggregator } from "./aggregator.js";
export { DebugMap, type DebugMapOptions } from "./debug-map.js";
export { type ChunkExplanation, ExplainPanel } from "./explain-panel.js";
export type { ChunkPos, MapLoader, MapRect, MapSnapshot } from "./map-snapshot.js";
export { MAP_MARKS } from "./map-snapshot.js";
export * from "./messages.js";
export { StatsOverlay } from "./overlay.js";
export * from "./stats-layout.js";
