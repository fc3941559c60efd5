// Package zoo holds the generated tables that the tests of package entities use.
package zoo

//go:generate go run ../../../../cmd/statsgen zoo.yaml
