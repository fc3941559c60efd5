// Package idb is the little of IndexedDB and Web Locks that package store needs, with
// exceptions as errors. Keys are strings and values are bytes. It exists only for js/wasm.
package idb
