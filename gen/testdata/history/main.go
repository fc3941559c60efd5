// This program is run by TestSnapshotsOutliveRandomHistoriesOfTheirSchema, which
// adds the variable tables. Each version of each table writes a snapshot of its
// rows, and prints what it reads from its own and every earlier one.
package main

import (
	"encoding"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strconv"
	"strings"
)

type table interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
	Add() int
	Remove(int) bool
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func method(t table, prefix, column string) reflect.Value {
	return reflect.ValueOf(t).MethodByName(prefix + strings.ToUpper(column))
}

func cell(t table, column string, row int) reflect.Value {
	return method(t, "", column).Call(nil)[0].Index(row)
}

func show(v reflect.Value) string {
	switch kind := v.Kind(); {
	case kind == reflect.Array || kind == reflect.Slice:
		var parts []string
		for i := range v.Len() {
			parts = append(parts, show(v.Index(i)))
		}
		if kind == reflect.Slice {
			return "[" + strings.Join(parts, " ") + "]"
		}
		return strings.Join(parts, " ")
	case kind == reflect.String:
		return strconv.Quote(v.String())
	case kind == reflect.Bool:
		return map[bool]string{false: "0", true: "1"}[v.Bool()]
	case v.CanInt():
		return fmt.Sprint(v.Int())
	case v.CanUint():
		return fmt.Sprint(v.Uint())
	}
	return strconv.FormatFloat(v.Float(), 'f', -1, 64)
}

func write(t table, rows []map[string]json.RawMessage) []byte {
	for _, values := range rows {
		row := t.Add()
		for column, value := range values {
			v := reflect.New(cell(t, column, row).Type())
			must(0, json.Unmarshal(value, v.Interface()))
			if set := method(t, "Set", column); set.IsValid() {
				set.Call([]reflect.Value{reflect.ValueOf(row), v.Elem()})
			} else {
				cell(t, column, row).Set(v.Elem())
			}
		}
	}
	t.Remove(1)
	return must(t.MarshalBinary())
}

// list prints each row that the first handles name, with a star after a key that finds it.
func list(t table, columns []string, rows int) {
	find := reflect.ValueOf(t).MethodByName("Row")
	for id := range rows {
		row := int(find.Call([]reflect.Value{reflect.ValueOf(1<<32 + uint64(id)).Convert(find.Type().In(0))})[0].Int())
		for _, column := range columns {
			if row < 0 {
				break
			}
			fmt.Printf(" %s=%s", column, show(cell(t, column, row)))
			if by := method(t, "By", column); by.IsValid() && int(by.Call([]reflect.Value{cell(t, column, row)})[0].Int()) == row {
				fmt.Print("*")
			}
		}
		fmt.Print(";")
	}
	fmt.Println()
}

func main() {
	var histories [][]struct {
		Columns []string
		Rows    []map[string]json.RawMessage
	}
	must(0, json.Unmarshal(must(os.ReadFile("histories.json")), &histories))
	for h, versions := range histories {
		var snapshots [][]byte
		for v, version := range versions {
			t := tables[h][v]
			snapshots = append(snapshots, write(t, version.Rows))
			must(0, os.WriteFile(fmt.Sprintf("h%d/v%d/rows.bin", h, v), snapshots[v], 0o666))
			for from, data := range snapshots {
				must(0, t.UnmarshalBinary(data))
				fmt.Printf("h%d v%d from v%d:", h, v, from)
				list(t, version.Columns, len(version.Rows))
			}
		}
	}
}
