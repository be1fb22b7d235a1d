//go:build linux && !amd64

package spawn

// vfork is a plain fork where we have had no machine to try the real one on.
//
//go:nosplit
func vfork() int { return fork() }
