package anvil

import (
	"errors"
	"slices"
	"sync/atomic"
)

// openBudget bounds the bytes that opening a world reads and unpacks.
const openBudget = 256 << 20

var errSharedData = errors.New("its columns share their data, and unpack to more than the limit of 256 MiB for opening a world; the file is damaged")

// meter counts the bytes that have been read and unpacked.
type meter struct {
	bytes  atomic.Int64
	budget int64
}

func (m *meter) add(n int) { m.bytes.Add(int64(n)) }

func (m *meter) spent() bool { return m.bytes.Load() > m.budget }

// sharesData reports whether two columns claim one sector. The game never writes
// that, and it lets a small file stand for any amount of data.
func (r region) sharesData() bool {
	t, err := r.table()
	if err != nil {
		return false
	}
	var entries []uint32
	for slot := range regionColumns {
		if entry := t.entry(slot); entry != 0 {
			entries = append(entries, entry)
		}
	}
	slices.Sort(entries)
	for i := 1; i < len(entries); i++ {
		if before := entries[i-1]; before>>8+max(before&0xff, 1) > entries[i]>>8 {
			return true
		}
	}
	return false
}
