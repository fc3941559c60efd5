package bench

import (
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// ThreadTime returns the processor time of the calling thread, to which the goroutine must be locked.
func ThreadTime() time.Duration { return readClock(unix.CLOCK_THREAD_CPUTIME_ID) }

// ProcessTime returns the processor time of all the process's threads, the garbage collector's too.
func ProcessTime() time.Duration { return readClock(unix.CLOCK_PROCESS_CPUTIME_ID) }

// CompareCPU is [Compare] in the processor time of the whole process, for work that is shared among goroutines.
func CompareCPU(b *testing.B, baseline, product func()) {
	b.Helper()
	compare(b, ProcessTime, baseline, product)
}

func readClock(id int32) time.Duration {
	var ts unix.Timespec
	if err := unix.ClockGettime(id, &ts); err != nil {
		panic(err) // every Linux has both clocks
	}
	return time.Duration(ts.Nano())
}
