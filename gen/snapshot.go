package gen

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/chunkstream/chunkstream/internal/model"
)

// A snapshot is a table as bytes. Users store them, so the format may change
// only under a new version. docs/formats.md describes it; in short, a header
// is followed by sections, each padded to 8 bytes:
//
//	generations, free list, ids by row (packed only), a flag by row for each key, the columns
//
// This file says what the Go and the TypeScript sides share.
const (
	snapshotMagic   = "SGTS"
	snapshotVersion = "1"
)

var snapshotMethods = []string{"AppendBinary", "MarshalBinary", "UnmarshalBinary", "snapshotSum", "snapshotSections", "snapshotHandles"}

// hasSnapshot reports whether statsgen knows every byte of a table, and may add the methods.
func hasSnapshot(t *model.Table, own handWritten) bool {
	return t.Storable() && mayAdd(t, own, snapshotMethods...)
}

// snapshotLayout spells the number by which a snapshot names the table's present layout.
func snapshotLayout(t *model.Table) string { return spellHash(t.Layout()) }

func spellHash(l *model.Layout) string { return fmt.Sprintf("0x%08x", l.Hash()) }

// unknownLayout refuses a snapshot whose layout the lock does not record.
const unknownLayout = "the snapshot is of another table, or of a later schema: the lock did not record its layout"

// scalar is how one number of a column is stored, and read in TypeScript.
type scalar struct {
	width      int
	typedArray string
}

var scalars = map[string]scalar{
	"bool": {1, "Uint8Array"}, "string": {1, "Uint8Array"},
	"float32": {4, "Float32Array"}, "float64": {8, "Float64Array"},
	"int8": {1, "Int8Array"}, "int16": {2, "Int16Array"}, "int32": {4, "Int32Array"}, "int64": {8, "BigInt64Array"}, "int": {8, "BigInt64Array"},
	"uint8": {1, "Uint8Array"}, "uint16": {2, "Uint16Array"}, "uint32": {4, "Uint32Array"}, "uint64": {8, "BigUint64Array"}, "uint": {8, "BigUint64Array"},
}

func scalarOf(t *model.Type) scalar {
	switch t = t.Leaf(); {
	case t.Enum != nil:
		return scalars["uint8"]
	case t.Ref != "":
		return scalars["uint64"]
	}
	return scalars[t.Builtin]
}

// sectionWidths returns, for each section of a column, its bytes for each item.
// Every section but the last holds lengths, whose sum is the number of items in
// the next. So "[3]float32" is {12}, string is {4, 1}, and "[2][]int16" is {8, 2}.
func sectionWidths(t *model.Type) []int {
	switch {
	case t.Len > 0:
		widths := sectionWidths(t.Elem)
		widths[0] *= t.Len
		return widths
	case t.Elem != nil:
		return append([]int{4}, sectionWidths(t.Elem)...)
	case t.Builtin == "string":
		return []int{4, 1}
	}
	return []int{scalarOf(t).width}
}

// rowWidths is sectionWidths for each list that has one item for each row, in
// the order of the snapshot.
func rowWidths(t *model.Table) [][]int { return layoutWidths(t.Layout()) }

func layoutWidths(l *model.Layout) (lists [][]int) {
	if !l.Stable {
		lists = append(lists, []int{4})
	}
	for _, c := range l.Columns {
		if c.Key {
			lists = append(lists, []int{1})
		}
	}
	for _, c := range l.Columns {
		lists = append(lists, sectionWidths(c.Type))
	}
	return lists
}

// spellWidths writes lists of numbers, each between the two brackets.
func spellWidths(lists [][]int, open, end string) string {
	var all []string
	for _, widths := range lists {
		var numbers []string
		for _, w := range widths {
			numbers = append(numbers, strconv.Itoa(w))
		}
		all = append(all, open+strings.Join(numbers, ", ")+end)
	}
	return strings.Join(all, ", ")
}
