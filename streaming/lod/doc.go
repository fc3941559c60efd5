// Package lod streams nested boxes of ever coarser chunks, so that a view reaches
// far and has no holes. It works for any content, in 3D, in 2D and on columns.
//
// A chunk of level n is 2ⁿ base chunks along each divided axis, and a loader's radii
// count at every level, so each level doubles the view. A [Pyramid] loads the chunks
// of all levels with one budget and one pool of workers, and chooses which to show.
// That choice is the cut. After every tick, however loads end or fail:
//
//   - No overlap: no shown chunk has a shown ancestor, and every one is resident.
//   - No hole: a place that was covered stays covered while it is within a loader's
//     Radius at the coarsest level.
//   - At rest, all within the Radius at level n is shown at level n or finer. With a
//     Radius of 2 or more along every divided axis, chunks that touch differ by at
//     most one level.
//   - Pacing across a border loads nothing after the first time, if UnloadRadius is
//     above Radius.
//
// By task:
//
//   - Start: [New], [Config], [Source], [Pyramid.Add], [Pyramid.Tick].
//   - Draw the cut: [Result] or a [Sink]; [Pyramid.Seams] for a mesher.
//   - Edit and save: [Pyramid.Edit], Config.Fold, [Pyramid.Flush], [Pyramid.Close].
//   - Read one level as if it were a streamer: [Pyramid.Level].
//   - Find out why something is coarse or missing: [Pyramid.Explain].
package lod
