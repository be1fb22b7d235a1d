package checkpoint

// A watch would need FSEvents, and so cgo. Each step walks the tree instead.
type watch struct{}

func newWatch() *watch                               { return nil }
func (*watch) close()                                {}
func (*watch) direct(*look)                          {}
func (*watch) loseTrack()                            {}
func (*watch) activity() (a activity, watching bool) { return a, false }
