// Package model is the tree of a checked schema. Package schema builds it and
// package gen reads it. It is internal so that it can change with the format.
//
// Nothing changes a tree once it is sealed, so goroutines may share it.
package model
