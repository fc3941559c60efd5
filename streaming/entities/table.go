package entities

import (
	"encoding"
	"fmt"

	"github.com/chunkstream/chunkstream/streaming"
)

// table is what statsgen generates for a table with entities: true.
type table interface {
	encoding.BinaryAppender
	encoding.BinaryUnmarshaler
	Len() int
	Reserve(rows int)
	Add() int
	Remove(row int) bool
	ID() []uint64
	SetID(row int, id uint64) error
	ByID(id uint64) (row int, ok bool)
	Pos() [][3]float64
	Shadow() any
}

// shadow is a generated copy of a table's columns, as the last tick saw them. Users
// keep generated code across releases, so a new method needs a second interface.
type shadow interface {
	Describe() (name string, layout uint32, sent int)
	Keys() (ids []uint64, pos [][3]float64)
	Live(row int) bool
	Resize(rows int)
	Swap(a, b int)
	Compare(changed []columns)
	Take(row int, which columns)
	AppendColumns(dst []byte, row int, which columns) []byte
}

// columns is a set: a bit for each column that is sent, and one for all the private ones.
type columns = uint64

const (
	posColumn      columns = 1
	privateColumns columns = 1 << 63
	allColumns             = ^columns(0)
)

// kind holds the calls that name the table's type, so that only [World] is generic.
type kind struct {
	newTable   func() table
	copyRow    func(to, from table, row int) (int, error)
	copyShadow func(to table, at, row int)
}

type typedTable[R any] interface {
	table
	CopyRow(from *R, row int) (int, error)
}

type typedShadow[R any] interface {
	shadow
	CopyTo(to *R, at, row int)
}

// inspect finds the generated methods of a table.
func inspect[R any](rows *R) (table, shadow, kind, error) {
	var s typedShadow[R]
	t, ok := any(rows).(typedTable[R])
	if ok {
		s, ok = t.Shadow().(typedShadow[R])
	}
	if !ok {
		return nil, nil, kind{}, fmt.Errorf("%w: %T is not a table of entities; give it entities: true in the schema, and run statsgen", streaming.ErrInvalid, *rows)
	}
	return t, s, kind{
		newTable: func() table { return any(new(R)).(table) },
		copyRow: func(to, from table, row int) (int, error) {
			return to.(typedTable[R]).CopyRow(any(from).(*R), row)
		},
		copyShadow: func(to table, at, row int) { s.CopyTo(any(to).(*R), at, row) },
	}, nil
}

// removeID removes the row that has an ID, if there is one.
func removeID(t table, id uint64) {
	if row, ok := t.ByID(id); ok {
		t.Remove(row)
	}
}
