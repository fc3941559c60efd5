package lod

// Sink mirrors a pyramid somewhere else, such as a GPU atlas. It is called only at
// the end of [Pyramid.Tick] and from [Pyramid.Close], on their goroutine. It may
// read the pyramid and edit it, but not tick or close it.
//
// A chunk is put before it is shown, and hidden before it is dropped. A tick's hides
// come before its shows. Slots count from 0, over all levels together.
type Sink[T any] interface {
	// PutLevel says that slot now holds chunk k, which is resident. When an edit
	// changes the chunk it is called again, for the same slot and with no drop between.
	PutLevel(slot int, k Key, data T)
	// DropLevel says that chunk k left slot.
	DropLevel(slot int, k Key)
	// Show says that the chunk in slot is to be drawn.
	Show(slot int, k Key)
	// Hide says that it is no longer to be drawn.
	Hide(slot int, k Key)
}
