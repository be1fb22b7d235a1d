package checkpoint

import "time"

// A watch would need FSEvents, and so cgo. Each step walks the tree instead.
type watch struct{}

func newWatch() *watch                               { return nil }
func (*watch) close()                                {}
func (*watch) direct(*look)                          {}
func (*watch) loseTrack()                            {}
func (*watch) activity() (a activity, watching bool) { return a, false }

// fileClock reads the clock from which the kernel stamps files.
func fileClock() int64 { return time.Now().UnixNano() }
