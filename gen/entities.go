package gen

import "github.com/dave/jennifer/jen"

// entities emits what package entities needs of a table.
func (g *tableGen) entities() {}

// entityFields adds to the table's struct.
func (g *tableGen) entityFields(*jen.Group) {}

// entityClone adds to Clone, whose copy is c.
func (g *tableGen) entityClone(*writer) {}
