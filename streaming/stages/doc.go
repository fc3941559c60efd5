// Package stages makes a [streaming.Source] of several steps, for generation that
// needs a chunk's neighbours: trees, structures and light that cross borders.
//
// A base source makes each chunk alone. Each [Stage] then makes a new value for a
// chunk from the results of the step before it, for that chunk and those around
// it. No step writes into a neighbour, so the world does not depend on the order
// in which chunks load. Give the [Pipeline] from [New] to a streamer as its Source.
//
// docs/stages.md explains how to write a stage and how to size the cache.
package stages
