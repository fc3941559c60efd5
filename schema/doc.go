// Package schema reads and checks the YAML files from which statsgen generates
// code. The format is described in docs/schema.md.
//
// [Load] returns a [Schema] only if the whole file is valid and agrees with its
// lock file. Package gen turns that into Go, TypeScript and Markdown. Most
// projects need neither package, and run the statsgen command instead.
//
// The functions here are safe for concurrent use.
package schema

//go:generate go run ../cmd/statsgen engine.yaml
