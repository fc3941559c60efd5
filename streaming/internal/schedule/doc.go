// Package schedule decides what a tick does next. A [Queue] picks the next chunk
// to load, [Turns] shares the picks among loaders, and a [Meter] bounds the time.
package schedule
