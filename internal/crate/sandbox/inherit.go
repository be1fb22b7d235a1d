package sandbox

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// inheritedPipes lists the pipes of our caller's that the command gets too: those
// that its arguments name, as a shell's <(…) does, and 3 to 9, which is where
// redirections and make's job server put them. A higher one that nothing names
// has mostly leaked from some program above, and may be that program's way to
// take orders. No open file, folder or socket is passed: it would be a grant.
func inheritedPipes(argv []string) (pipes []int) {
	candidates := []int{3, 4, 5, 6, 7, 8, 9}
	for _, arg := range argv {
		candidates = append(candidates, namedDescriptors(arg)...)
	}
	slices.Sort(candidates)
	for _, fd := range slices.Compact(candidates) {
		// All that we open ourselves is closed on exec.
		flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
		if fd <= 2 || err != nil || flags&unix.FD_CLOEXEC != 0 {
			continue
		}
		var st unix.Stat_t
		if unix.Fstat(fd, &st) == nil && st.Mode&unix.S_IFMT == unix.S_IFIFO {
			pipes = append(pipes, fd)
		}
	}
	return pipes
}

// namedDescriptors finds each N of /dev/fd/N and /proc/self/fd/N in text.
func namedDescriptors(text string) (fds []int) {
	for _, prefix := range []string{"/dev/fd/", "/proc/self/fd/"} {
		for _, rest := range strings.Split(text, prefix)[1:] {
			digits := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]
			if fd, err := strconv.ParseInt(digits, 10, 32); err == nil {
				fds = append(fds, int(fd))
			}
		}
	}
	return fds
}
