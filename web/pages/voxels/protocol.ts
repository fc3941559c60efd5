import type { ChunkExplanation, ChunkPos, MapSnapshot } from "../../index.js";

// These shapes are those of cmd/webdemo/internal/voxels.

/** A camera's x, y, z, yaw and pitch. */
export type Pose = readonly number[];

export interface TerrainChoice {
  /** A 64-bit integer. */
  seed: string;
  highlands: boolean;
  radius?: number;
  levels?: number;
  camera?: Pose;
}

export interface MapChoice {
  level: number;
  selected: ChunkPos | null;
}

/** What the page sends, by name. */
export interface Commands {
  terrain: TerrainChoice;
  /** A file's name, a zero byte, and its content. */
  file: Uint8Array;
  map: MapChoice;
}

export type Send = <Name extends keyof Commands>(name: Name, body: Commands[Name]) => void;

export interface Inspection {
  name: string;
  isTerrain: boolean;
  camera: Pose;
  /** How far it is to what the crosshair points at, in voxels. It is missing for the sky. */
  distance?: number;
  edits: "saved" | "unsaved" | "in_memory";
  /** The level of detail on the map. */
  level: number;
  levels: number;
  map: MapSnapshot;
  explanation?: ChunkExplanation;
}

/** What the page hears, by name. */
export interface Reports {
  inspected: Inspection;
  /** Why a world was not opened. */
  refused: string;
}
