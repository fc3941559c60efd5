package gen

import "fmt"

// indexName starts the names of the types that index a key column.
func (g *tableGen) indexName(c column) string { return g.t.Name.Private() + c.method }

// keyVerb formats a key in an error.
func keyVerb(c column) string {
	if c.Type.Leaf().Builtin == "string" {
		return "%q"
	}
	return "%v"
}

// keyMethods emits the table's lookup and setter for a key column.
func (g *tableGen) keyMethods(c column) {
	pairs := []string{
		"KEY", g.spell(c.Type), "INDEX", "t." + c.index(), "COLUMN", "t." + c.field,
		"TABLE", string(g.t.Name), "NAME", string(c.Name), "VERB", keyVerb(c), "LOOKUP", "By" + c.method,
	}
	g.method("By"+c.method, fmt.Sprintf("By%s returns the row whose %s has been set to key, or -1 and false.", c.method, c.Name)).
		Add(g.code(`(key KEY) (row int, ok bool) {
			row = int(INDEX.get(key)) - 1
			return row, row >= 0
		}`, pairs...))
	g.method("Set"+c.method, fmt.Sprintf("Set%s gives a row its %s, and frees the one that it had. A new row has none. It fails, and changes nothing, if there is no such row or another row has that key.", c.method, c.Name)).
		Add(g.code(`(row int, key KEY) error {
			if t.Handle(row) == 0 {
				return fmt.Errorf("TABLE: there is no row %d", row)
			}
			if other, taken := t.LOOKUP(key); taken && other != row {
				return fmt.Errorf("TABLE: row %d already has the NAME VERB", other, key)
			}
			INDEX.drop(row)
			INDEX.put(key, row)
			COLUMN[row] = key
			return nil
		}`, pairs...))
}

// keyIndex emits a hash table. A slot holds a copy of its key, so a lookup waits for
// memory once. Keys and rows have a slice each: a struct's padding would crowd the cache.
// Each row knows its slot, so moving a row hashes nothing.
// The seed is random because players may choose keys.
func (g *tableGen) keyIndex(c column) {
	seedType, newSeed, start := "uint64", "rand.Uint64()", "x.seed"
	mix := "hi, lo := bits.Mul64(h^uint64(key), 0x9e3779b97f4a7c15)"
	if c.Type.Leaf().Builtin == "string" {
		seedType, newSeed, start = "maphash.Seed", "maphash.MakeSeed()", "uint64(0)"
		mix = "hi, lo := bits.Mul64(h^maphash.String(x.seed, key), 0x9e3779b97f4a7c15)"
	}
	mix += "\nh = hi ^ lo"
	for t := c.Type; t.Elem != nil; t = t.Elem {
		mix = "for _, key := range key {\n" + mix + "\n}"
	}
	guess := ""
	if c.Type.Elem == nil && c.Type.Builtin != "string" {
		guess = guessInteger
	}
	name := g.indexName(c)
	g.decl(fmt.Sprintf("%sIndex finds a row by its %s.", name, c.Name)).Add(g.code(`type INDEX struct {
		keys []KEY // by slot: a power of two, at most half in use; a key is at its home or in the run after it
		rows []uint32 // by slot: its row plus one, or 0 if it is empty
		at []uint32 // by row: its slot plus one, or 0 if it has no key
		used int
		seed SEEDTYPE
	}

	func (x *INDEX) home(key KEY) int {
		h := START
		MIX
		return int(h) & (len(x.keys) - 1)
	}

	// find returns the slot that holds key, or the empty one where it belongs.
	func (x *INDEX) find(key KEY) int {
		i := x.home(key)
		for x.keys[i] != key && x.rows[i] != 0 {
			i = (i + 1) & (len(x.keys) - 1)
		}
		return i
	}

	// get returns the row of key plus one, or 0.
	func (x *INDEX) get(key KEY) uint32 {
		if x.used == 0 {
			return 0
		}
		GUESS return x.rows[x.find(key)]
	}

	// put gives a row with no key a key that no row has.
	func (x *INDEX) put(key KEY, row int) {
		x.used++
		x.grow(x.used)
		x.fill(x.find(key), key, uint32(row)+1)
	}

	func (x *INDEX) fill(i int, key KEY, rowPlusOne uint32) {
		x.keys[i], x.rows[i], x.at[rowPlusOne-1] = key, rowPlusOne, uint32(i)+1
	}

	// drop takes away a row's key, if it has one. Later keys of the run move up, so
	// that steady churn leaves no marks behind to slow a search.
	func (x *INDEX) drop(row int) {
		if x.at[row] == 0 {
			return
		}
		hole, mask := int(x.at[row])-1, len(x.keys)-1
		for i := (hole + 1) & mask; x.rows[i] != 0; i = (i + 1) & mask {
			if (i-x.home(x.keys[i]))&mask >= (i-hole)&mask {
				x.fill(hole, x.keys[i], x.rows[i])
				hole = i
			}
		}
		var none KEY
		x.keys[hole], x.rows[hole], x.at[row] = none, 0, 0
		x.used--
	}

	// grow makes room for n keys.
	func (x *INDEX) grow(n int) {
		if 2*n <= len(x.keys) {
			return
		}
		keys, rows, slots := x.keys, x.rows, 1<<bits.Len(uint(2*n-1)|7)
		x.keys, x.rows, x.seed = make([]KEY, slots), make([]uint32, slots), NEWSEED
		for i, row := range rows {
			if row != 0 {
				x.fill(x.find(keys[i]), keys[i], row)
			}
		}
	}

	func (x *INDEX) reserve(n int) {
		if n > len(x.at) {
			x.at = slices.Grow(x.at, n-len(x.at))
		}
		x.grow(n)
	}

	func (x *INDEX) reset() {
		clear(x.keys)
		clear(x.rows)
		x.at, x.used = x.at[:0], 0
	}`, "INDEX", name+"Index", "KEY", g.spell(c.Type),
		"SEEDTYPE", seedType, "NEWSEED", newSeed, "START", start, "MIX", mix, "GUESS", guess))
	if g.t.Stable {
		return
	}
	g.decl("swap follows two rows that change places.").Add(g.code(`func (x *INDEX) swap(a, b int) {
		x.at[a], x.at[b] = x.at[b], x.at[a]
		for _, row := range [...]int{a, b} {
			if at := x.at[row]; at != 0 {
				x.rows[at-1] = uint32(row) + 1
			}
		}
	}`, "INDEX", name+"Index"))
}

const guessInteger = `// Nearly every key is in one of two slots. Choosing between them needs no
	// branch, so the processor can overlap the cache misses of several lookups.
	i := x.home(key)
	next := (i + 1) & (len(x.keys) - 1)
	var inA, inB uint32
	if x.keys[i] == key {
		inA = 1
	}
	if x.keys[next] == key {
		inB = 1
	}
	if row := inA*x.rows[i] | inB*x.rows[next]; row != 0 {
		return row
	}
`
