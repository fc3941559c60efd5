package model

import (
	"slices"
	"strconv"
)

// Schema is a checked schema. Every list is in the order of the file.
type Schema struct {
	Path   string // as given to schema.Load
	Output Output
	Types  []*Extern
	Enums  []*Enum
	Events []*Event
	Tables []*Table
	Stats  []*Stat

	// LocalEnums are not among Enums. Only paged tables use them.
	LocalEnums []*Enum

	// RemovedLayouts are those in the lock whose tables are gone.
	RemovedLayouts []*Layout

	// Generated lists the files that the lock records as last generated, with
	// paths like those of Output.
	Generated []string
}

// HasPaged reports whether some table is paged.
func (s *Schema) HasPaged() bool {
	return slices.ContainsFunc(s.Tables, func(t *Table) bool { return t.Paged })
}

// Output says where generated files go. Its paths are resolved against the
// schema's folder. An output that is not wanted is empty.
type Output struct {
	Tables, Enums, Events, Stats       Package
	Lock, TypeScript, Docs, JSONSchema string
}

// EnumsFor returns the package from which the folder dir takes an enum.
func (o Output) EnumsFor(dir string, e *Enum) Package {
	if e.Local || dir == o.Tables.Dir && slices.Contains(o.Tables.Copies, e) {
		return o.Tables
	}
	return o.Enums
}

// Package is a Go package that receives generated files.
type Package struct {
	Dir    string
	Name   string
	Import string // empty outside a Go module

	Copies []*Enum // enums that it declares itself, in place of importing them

	At Position
}

// Position is a place in a file, for messages. Lines and columns start at 1.
type Position struct {
	Path      string // empty for the schema itself
	Line, Col int
}

// Decl is what every declaration has.
type Decl struct {
	Name        Name
	Description string

	At Position
}

// Extern is a hand-written Go type that the schema refers to.
type Extern struct {
	Decl
	Go     string // its Go name
	Import string // its package; empty for the package that uses it
	Alias  *Type  // its shape in TypeScript, or nil if that is an object
	Fields []*Field

	// TSImport is the TypeScript module that declares it, in place of a shape.
	TSImport string
}

// Enum is a list of named values, numbered from 0.
type Enum struct {
	Decl
	Prefix string // starts the name of each Go constant
	Values []Decl
	Local  bool // declared only beside the tables, and not pinned
}

// Number returns the number of the value with a name, or -1.
func (e *Enum) Number(name string) int {
	return slices.IndexFunc(e.Values, func(v Decl) bool { return string(v.Name) == name })
}

// Field is a field of an event or an [Extern], or a column of a table. The
// field of an Extern is named by its JSON key, in any letter case.
type Field struct {
	Decl
	Type     *Type
	Optional bool   // of an event: JSON leaves a zero value out
	Key      bool   // of a column: no two rows share a value, and an index finds it
	Default  *Value // of a column: what a new row holds, or nil for zero
	Was      Decl   // of a column: the name that it had before, if any
	Private  bool   // of a column of entities: saved, and never sent
	Rare     bool   // of a paged column: a page has its masks only while it uses them
	Limit    int    // of a paged column of an enum: how many of its values it may hold, or 0 for all
}

// Value is a constant of a field's type.
type Value struct {
	Text  string   // a decimal number, true or false, a string, or an enum value's name
	Elems []*Value // of an array
}

// Event is a struct shared by Go and TypeScript.
type Event struct {
	Decl
	Batch  string // the Go name of its batch type; empty for none
	Plain  bool   // TypeScript may write its fields, and its slices are never nil
	Fields []*Field
}

// Table is a structure of arrays.
type Table struct {
	Decl
	Stable   bool // rows never move
	Paged    bool // rows are found by chunk coordinate
	Payload  bool // it has a generic column
	Entities bool // package entities can keep it
	Columns  []*Field

	Was Decl // the name that it had before, if any
	// Earlier is the other layouts that the lock records, oldest first. A snapshot of each reads as this one.
	Earlier  []*Layout
	Recorded bool // the lock records the present layout
}

// EntityMethods are the methods that a table of entities must have. In another
// table, a column or a hand-written method may take their names.
const EntityMethods = "AppendBinary ApplyUpdate CopyRow MarshalBinary Shadow UnmarshalBinary"

// Stat is one number of a frame. Its index is its place in [Schema.Stats].
type Stat struct {
	Decl
	Type      *Type // an enum, or the builtin float, int or bool
	Unit      string
	Aggregate string // latest, mean, max or sum
	Kind      string // gauge or counter
	Overlay   bool
	From      string // a field of a hand-written struct that it is copied from: Tick.Pos.X
}

// Type is the type of a field or a stat. Exactly one of Builtin, Enum, Extern,
// Event, Ref and Elem is set.
type Type struct {
	Builtin string
	Enum    *Enum
	Extern  *Extern
	Event   *Event
	Ref     Name // the table whose handle it is
	Elem    *Type
	Len     int // with Elem: the length of an array, or 0 for a slice
}

// String returns the type as a schema spells it.
func (t *Type) String() string {
	switch {
	case t.Enum != nil:
		return string(t.Enum.Name)
	case t.Extern != nil:
		return string(t.Extern.Name)
	case t.Event != nil:
		return string(t.Event.Name)
	case t.Ref != "":
		return "ref(" + string(t.Ref) + ")"
	case t.Elem == nil:
		return t.Builtin
	case t.Len == 0:
		return "[]" + t.Elem.String()
	}
	return "[" + strconv.Itoa(t.Len) + "]" + t.Elem.String()
}

// Leaf returns the type inside any arrays and slices.
func (t *Type) Leaf() *Type {
	for t.Elem != nil {
		t = t.Elem
	}
	return t
}

// HasSlice reports whether t is a slice, or an array with one inside.
func (t *Type) HasSlice() bool {
	return t.Elem != nil && (t.Len == 0 || t.Elem.HasSlice())
}
