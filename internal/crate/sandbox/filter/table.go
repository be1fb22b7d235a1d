package filter

//go:generate go test -run TestCompiled -update

// A table names one architecture's system calls. The library from which it is
// generated builds maps for five architectures at every start, so it is not linked.
type table struct {
	Goarch string
	// ID is the architecture as seccomp gives it.
	ID uint32
	// Names is by number, with "" for a number that is unused.
	Names []string
}

func tableFor(goarch string) *table {
	for i := range tables {
		if tables[i].Goarch == goarch {
			return &tables[i]
		}
	}
	return nil
}

// Name gives the name of a system call, or "" if there is none of that number.
func Name(goarch string, number int) string {
	t := tableFor(goarch)
	if t == nil || number < 0 || number >= len(t.Names) {
		return ""
	}
	return t.Names[number]
}
