// Package soa holds the engine's generated structure-of-arrays tables, and the
// index that finds a row or a page by its coordinate.
package soa

import (
	"iter"
	"math/bits"
)

const minBuckets = 16

// Key is a coordinate.
type Key struct{ X, Y, Z int32 }

// Index maps keys to values by open addressing. It leaves no tombstones, so
// steady churn neither slows it nor makes it allocate. The zero value is empty.
type Index[V any] struct {
	buckets []bucket[V]
	len     int
	shift   uint8
}

type bucket[V any] struct {
	key   Key
	used  bool
	value V
}

func home(k Key, shift uint8) int {
	h := uint64(uint32(k.X))*0x9E3779B97F4A7C15 + uint64(uint32(k.Y))*0xC2B2AE3D27D4EB4F + uint64(uint32(k.Z))*0x165667B19E3779F9
	return int((h ^ h>>32) * 0xD6E8FEB86659FD93 >> (shift & 63))
}

// find returns the bucket that holds k, or the empty one where k belongs.
func (x *Index[V]) find(k Key) int {
	i := home(k, x.shift)
	for x.buckets[i].used && x.buckets[i].key != k {
		i = (i + 1) & (len(x.buckets) - 1)
	}
	return i
}

// Len returns the number of keys.
func (x *Index[V]) Len() int { return x.len }

// Get returns the value of k, or the zero value and false.
func (x *Index[V]) Get(k Key) (value V, ok bool) {
	if x.len == 0 {
		return value, false
	}
	b := &x.buckets[x.find(k)]
	return b.value, b.used
}

// Put sets the value of k.
func (x *Index[V]) Put(k Key, value V) {
	if 2*x.len >= len(x.buckets) {
		x.resize(max(minBuckets, 2*len(x.buckets)))
	}
	b := &x.buckets[x.find(k)]
	if !b.used {
		x.len++
	}
	*b = bucket[V]{k, true, value}
}

// Delete removes k, and returns the value that it had.
func (x *Index[V]) Delete(k Key) (value V, ok bool) {
	if x.len == 0 {
		return value, false
	}
	hole := x.find(k)
	if !x.buckets[hole].used {
		return value, false
	}
	value = x.buckets[hole].value
	// Pull back each later key of the run that may stand in the hole.
	mask := len(x.buckets) - 1
	for i := (hole + 1) & mask; x.buckets[i].used; i = (i + 1) & mask {
		if (i-home(x.buckets[i].key, x.shift))&mask >= (i-hole)&mask {
			x.buckets[hole], hole = x.buckets[i], i
		}
	}
	x.buckets[hole] = bucket[V]{}
	x.len--
	if len(x.buckets) > 1024 && 16*x.len < len(x.buckets) {
		x.resize(len(x.buckets) / 2)
	}
	return value, true
}

func (x *Index[V]) resize(n int) {
	old := x.buckets
	x.buckets, x.shift = make([]bucket[V], n), uint8(64-bits.TrailingZeros(uint(n)))
	for _, b := range old {
		if b.used {
			x.buckets[x.find(b.key)] = b
		}
	}
}

// All yields every key and value, in an order that is the same on every run.
// The index must not change meanwhile.
func (x *Index[V]) All() iter.Seq2[Key, V] {
	return func(yield func(Key, V) bool) {
		for _, b := range x.buckets {
			if b.used && !yield(b.key, b.value) {
				return
			}
		}
	}
}
