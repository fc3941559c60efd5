// Package gen turns a schema into Go, TypeScript and Markdown. It is the
// library behind the statsgen command.
//
// [Plan] generates everything in memory and compares it with the disk. [Apply]
// carries a plan out, and [Change.Diff] shows it instead.
//
// The functions here are safe for concurrent use on schemas whose outputs differ.
package gen
