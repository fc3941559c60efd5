// Package soa holds the engine's generated tables, and the masks and the index
// of their pages.
package soa

import (
	"runtime"
	"slices"
	"unsafe"
)

// Warm reads some pages, only so that the processor fetches them from memory together.
// Otherwise it would wait for each in turn, which takes far longer than the work on it.
func (x *PageIndex[P]) Warm(keys []PageKey) {
	const cacheLine = 64
	var pages [64]*P
	var read byte
	for batch := range slices.Chunk(keys, len(pages)) {
		for i, key := range batch {
			pages[i] = x.Find(key)
		}
		for _, p := range pages[:len(batch)] {
			if p == nil {
				continue
			}
			bytes := unsafe.Slice((*byte)(unsafe.Pointer(p)), unsafe.Sizeof(*p))
			for i := len(bytes) - 1; i > -cacheLine; i -= cacheLine {
				read += bytes[max(i, 0)]
			}
		}
	}
	runtime.KeepAlive(read) // or the reads are optimised away
}
