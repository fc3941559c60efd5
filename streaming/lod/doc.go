// Package lod streams nested boxes of ever coarser chunks, so that a view reaches far and has no holes.
package lod
