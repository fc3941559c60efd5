package lod

import (
	"slices"

	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/engine"
	"github.com/chunkstream/chunkstream/streaming/internal/guard"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/schedule"
)

// folds carries edits up through the chunks that are resident, one level at a
// time. A chunk that loads later gets them from the builder instead.
type folds[T any] struct {
	engine *engine.Engine[T]
	tree   *tree
	fold   func(*T, T, Key)

	debts map[Key]*debt
	queue container.FIFO[Key] // each key of debts, once
}

// debt is what a coarse chunk lacks, or its load under way may lack.
type debt struct {
	octants uint8 // a bit for each child that has an edit
	// awaited is the version of its content while a load is to replace that, and otherwise 0.
	// Its ancestors hear of the edit once it has been replaced.
	awaited uint64
}

// passUp tells k's ancestors that they lack an edit at or below it. It stops at the
// first that is resident, which passes it on once it has it.
func (f *folds[T]) passUp(k Key) {
	for ; k.Level < f.tree.top(); k = k.Parent() {
		parent := k.Parent()
		state := f.tree.chunk(parent).State()
		if state < resident.Loading {
			continue
		}
		f.debtOf(parent).octants |= octantBit(k)
		if state == resident.Resident {
			return
		}
	}
}

func (f *folds[T]) debtOf(k Key) *debt {
	if f.debts[k] == nil {
		f.debts[k] = &debt{}
		f.queue.Push(k)
	}
	return f.debts[k]
}

// carry does a tick's share of folding.
func (f *folds[T]) carry(tick *schedule.Tick) {
	// A chunk that must wait goes to the back, so stop after a whole round of those.
	for left, waiting := schedule.ChunksPerBudget*tick.Budget, 0; left > 0 && waiting < f.queue.Len(); {
		k := f.queue.Pop()
		d := f.debts[k]
		folded := f.pay(k, d)
		left -= folded
		if *d == (debt{}) {
			delete(f.debts, k)
			waiting = 0
		} else {
			f.queue.Push(k)
			waiting++
		}
		// One edit goes all the way up, however little time there is.
		if !tick.Left() && f.queue.Len() > 1 {
			return
		}
	}
}

// pay folds into a chunk the owed children that are resident, and returns their
// number. If any other is owed, the chunk is loaded again.
func (f *folds[T]) pay(k Key, d *debt) (folded int) {
	c := f.tree.chunk(k)
	if d.awaited != 0 && d.awaited != c.Version() {
		d.awaited = 0
		f.passUp(k)
	}
	switch {
	case f.engine.Loading(k.address()): // that load will replace the content, so the debt is kept until it ends
		d.awaited = c.Version()
		return 0
	case c.State() != resident.Resident:
		*d = debt{}
		f.passUp(k)
		return 0
	}
	owed, reload := d.octants, false
	d.octants = 0
	for childKey := range childrenIn(k, owed) {
		child := f.tree.chunk(childKey)
		// A stale base chunk may hold an edit that was discarded. After a panic in
		// Fold, the load reports it if it happens again.
		stale := child.Has(resident.Stale)
		if child.State() != resident.Resident || stale && childKey.Level == 0 || f.foldInto(c, child) != nil {
			reload = true
			continue
		}
		folded++
		if stale {
			f.debtOf(childKey).awaited = child.Version()
		}
	}
	if folded > 0 {
		f.passUp(k)
	}
	if reload && !c.Has(resident.Stale) {
		f.engine.Invalidate(k.address())
	}
	if reload || d.awaited != 0 && c.Has(resident.Stale) {
		d.awaited = c.Version()
	} else {
		d.awaited = 0
	}
	return folded
}

func (f *folds[T]) foldInto(parent, child resident.Chunk) (err error) {
	defer guard.Catch(&err)
	f.engine.Alter(parent, func(data *T) { f.fold(data, f.engine.Content(child), keyOf(child.Address())) })
	return nil
}

// busy reports whether some edit is still on its way up, and not only held up by a load that fails.
func (f *folds[T]) busy() bool {
	return slices.ContainsFunc(f.queue.Items(), func(k Key) bool { return f.engine.Failure(k.address()) == nil })
}
