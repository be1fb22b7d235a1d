// Code generated from hints.toml by go generate. DO NOT EDIT.

package denial

var hints = []Hint{
	{
		Under:      "signals",
		Subjects:   []string{"kill:", "killing "},
		Complaints: []string{"not permitted"},
		Advice:     "a command can't signal processes outside its run; stop them from outside, as with a client's tool for background commands",
	},
	{
		Under:      "syscalls",
		Subjects:   []string{"leaksanitizer"},
		Complaints: []string{"fatal error"},
		Advice:     "LeakSanitizer needs ptrace, which the sandbox refuses; set LSAN_OPTIONS=detect_leaks=0",
	},
	{
		Under:      "syscalls",
		Subjects:   []string{"ptrace"},
		Complaints: []string{"not permitted"},
		Advice:     "the sandbox refuses ptrace, so debuggers and tracers must run outside it",
	},
	{
		Under:      "syscalls",
		Subjects:   []string{"sudo:"},
		Complaints: []string{"no new privileges", "must be owned by uid 0"},
		Advice:     "sudo can't gain rights in the sandbox; do that step outside it",
	},
	{
		Under:      "syscalls",
		Subjects:   []string{"unshare", "new namespace"},
		Complaints: []string{"not permitted"},
		Advice:     "the sandbox refuses new namespaces; turn off the program's own sandbox, as with Chromium's --no-sandbox",
	},
	{
		Under:      "syscalls",
		Subjects:   []string{"tar:"},
		Complaints: []string{"cannot change ownership"},
		Advice:     "root has no capabilities in the sandbox; give tar --no-same-owner",
	},
	{
		Under:      "network",
		Subjects:   []string{"write udp", "sendto"},
		Complaints: []string{"permission denied", "broken pipe"},
		Advice:     "UDP can't be sent unless the network is open, not even to the command itself",
	},
	{Complaints: []string{"too many open files", "shared object file: error 24"}, Limit: "open_files"},
	{
		Complaints: []string{"fork: retry", "cannot fork", "can't fork", "fork: resource temporarily unavailable", "can't start new thread", "unable to create native thread"},
		Limit:      "processes",
	},
	{
		Complaints: []string{"memoryerror", "out of memory", "cannot allocate", "memory exhausted", "memory allocation", "bad_alloc", "allocation failed", "insufficient memory"},
		Limit:      "memory_mb",
	},
}
