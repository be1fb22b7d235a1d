package checkpoint

import "golang.org/x/sys/unix"

// fileClock reads the clock from which the kernel stamps files.
func fileClock() int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now)
	return now.Nano()
}
