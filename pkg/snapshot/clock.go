package snapshot

import "time"

// tick bounds the step of the clock that gave a file its stamp.
func tick(stamp int64) time.Duration {
	if stamp%int64(time.Second) == 0 {
		return 2 * time.Second // FAT, HFS+ and ext3
	}
	return 20 * time.Millisecond
}

// outwait returns once a write would get a later stamp than newest. Until then a
// rewrite of the same size could leave a file's state as it was. There is nothing
// to wait for unless a file changed within the clock's current step.
func outwait(newest int64) {
	step := tick(newest)
	if step > time.Second {
		newest += int64(step)
	}
	// A file server's clock may be ahead of ours, so the wait is bounded.
	for limit := time.Now().Add(step); fileClock() <= newest && time.Now().Before(limit); {
		time.Sleep(250 * time.Microsecond)
	}
}
