package broker

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/crate/sandbox/filter"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

// A caller is one thread of the test that has the real seccomp filter, and a
// broker to answer it. It has no Landlock, so every refusal is the broker's own.
// The test's other threads play the host.
type caller struct {
	calls    chan func()
	onlyRead func() bool

	mu      sync.Mutex
	refused []record.Denial
}

func newCaller(t *testing.T, config Config) *caller {
	t.Helper()
	if !CanReadMemory() || !CanTakeSockets() {
		t.Skip("no broker can run here")
	}
	c := &caller{calls: make(chan func())}
	config.Report = func(d record.Denial) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.refused = append(c.refused, d)
	}
	options := filter.Options{BrokerMetadata: true, BrokerSockets: true, OpenNetwork: config.Network == plan.Open, Watch: config.Watch}
	options.Witness = config.Writing != nil
	program, err := filter.Build(runtime.GOARCH, options)
	must(t, err)
	go func() {
		runtime.LockOSThread() // never unlocked, so the filter ends with the thread
		for call := range c.calls {
			call()
		}
	}()
	t.Cleanup(func() { close(c.calls) })

	var listener uintptr
	must(t, c.do(func() error {
		if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
			return err
		}
		loadable := unix.SockFprog{Len: uint16(len(program)), Filter: (*unix.SockFilter)(unsafe.Pointer(&program[0]))}
		var errno unix.Errno
		listener, _, errno = unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, uintptr(unsafe.Pointer(&loadable)))
		return asError(errno)
	}))
	c.onlyRead = Serve(int(listener), config)
	return c
}

// do runs action on the filtered thread.
func (c *caller) do(action func() error) error {
	result := make(chan error)
	c.calls <- func() { result <- action() }
	return <-result
}

func (c *caller) dial(network, address string) error {
	return c.do(func() error {
		conn, err := net.Dial(network, address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

func (c *caller) listen(t *testing.T, network, address string) (l net.Listener) {
	t.Helper()
	must(t, c.do(func() (err error) {
		l, err = net.Listen(network, address)
		return err
	}))
	t.Cleanup(func() { _ = l.Close() })
	return l
}

// wantReports checks the targets of all that has been reported so far.
func (c *caller) wantReports(t *testing.T, want ...string) {
	t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	var got []string
	for _, d := range c.refused {
		got = append(got, d.Target)
	}
	if !slices.Equal(got, want) {
		t.Errorf("reported %q, want %q", got, want)
	}
}

func hostListener(t *testing.T, network, address string) string {
	t.Helper()
	l, err := net.Listen(network, address)
	must(t, err)
	t.Cleanup(func() { _ = l.Close() })
	return l.Addr().String()
}

func portOf(address string) uint16 { return netip.MustParseAddrPort(address).Port() }

func realTempDir(t *testing.T) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestConnectGoesByWhoListens(t *testing.T) {
	dir := realTempDir(t)
	allowed, host := hostListener(t, "tcp", "127.0.0.1:0"), hostListener(t, "tcp", "127.0.0.1:0")
	hostSocket := hostListener(t, "unix", dir+"/host")
	c := newCaller(t, Config{Network: plan.Loopback, Writable: []string{dir}, Ports: NewPorts([]uint16{portOf(allowed)})})
	own := c.listen(t, "tcp", "127.0.0.1:0")

	for _, row := range []struct {
		network, address string
		want             error
	}{
		{"tcp", own.Addr().String(), nil},
		{"tcp", allowed, nil},
		{"tcp", host, unix.EACCES},
		{"tcp", host, unix.EACCES}, // and is not reported again
		{"unix", c.listen(t, "unix", dir+"/own").Addr().String(), nil},
		{"unix", hostSocket, unix.EACCES},
		{"unix", dir + "/missing", unix.ENOENT},
	} {
		wantError(t, row.address, c.dial(row.network, row.address), row.want)
	}
	c.wantReports(t, host, "unix:"+hostSocket)

	must(t, own.Close())
	wantError(t, "a port that the host took over", c.dial("tcp", hostListener(t, "tcp", own.Addr().String())), unix.EACCES)
}

func TestPeersReachEachOther(t *testing.T) {
	config := Config{Network: plan.Loopback, Peers: t.TempDir()}
	server := newCaller(t, config).listen(t, "tcp", "127.0.0.1:0").Addr().String()
	wantError(t, "a peer", newCaller(t, config).dial("tcp", server), nil)
	wantError(t, "a stranger", newCaller(t, Config{Network: plan.Loopback}).dial("tcp", server), unix.EACCES)
}

func TestNoListenerWithoutANetwork(t *testing.T) {
	c := newCaller(t, Config{Network: plan.None})
	wantError(t, "listen", c.do(func() error {
		_, err := net.Listen("tcp", "127.0.0.1:0")
		return err
	}), unix.EACCES)
	c.wantReports(t, "listen")
}

func TestMetadataChangesOnlyWhereWritable(t *testing.T) {
	changes := map[string]func(path string) error{
		"chmod":    func(path string) error { return os.Chmod(path, 0o604) },
		"chown":    func(path string) error { return os.Chown(path, os.Getuid(), os.Getgid()) },
		"times":    func(path string) error { return os.Chtimes(path, time.Unix(1, 0), time.Unix(1, 0)) },
		"truncate": func(path string) error { return os.Truncate(path, 1) },
	}
	inside, outside := realTempDir(t), realTempDir(t)
	for _, path := range []string{inside + "/file", inside + "/hidden", outside + "/file"} {
		must(t, os.WriteFile(path, []byte("text"), 0o600))
	}
	must(t, os.Symlink(outside+"/file", inside+"/link"))
	c := newCaller(t, Config{Writable: []string{inside}, Hidden: []string{inside + "/hidden"}})
	for name, change := range changes {
		wantError(t, name, c.do(func() error { return change(inside + "/file") }), nil)
		for _, path := range []string{inside + "/hidden", inside + "/link", outside + "/file"} {
			wantError(t, name+" "+path, c.do(func() error { return change(path) }), unix.EPERM)
		}
	}
	c.wantReports(t, inside+"/hidden", outside+"/file")
	if info, _ := os.Stat(inside + "/file"); info.Mode() != 0o604 || info.Size() != 1 {
		t.Errorf("the writable file has mode %v and size %d", info.Mode(), info.Size())
	}
	if info, _ := os.Stat(outside + "/file"); info.Mode() != 0o600 || info.Size() != 4 || info.ModTime().Unix() == 1 {
		t.Error("the file outside was changed")
	}
}

func TestOnlyReadHoldsUntilAFileMayChange(t *testing.T) {
	dir := realTempDir(t)
	path := dir + "/file"
	for name, change := range map[string]func() error{
		"write":    func() error { return os.WriteFile(path, nil, 0o600) },
		"truncate": func() error { return os.Truncate(path, 0) },
		"chmod":    func() error { return os.Chmod(path, 0o644) },
		"link":     func() error { return os.Link(path, path+".link") },
		"rename":   func() error { return os.Rename(path, path+".moved") },
		"remove":   func() error { return os.Remove(path) },
	} {
		must(t, os.WriteFile(path, []byte("text"), 0o600))
		c := newCaller(t, Config{Writable: []string{dir}, LandlockTruncate: true, Writing: func(bool) {}})
		must(t, c.do(func() error {
			_, err := os.ReadFile(path)
			return err
		}))
		before := c.onlyRead()
		must(t, c.do(change))
		if !before || c.onlyRead() {
			t.Errorf("only read: %v before %s, %v after", before, name, c.onlyRead())
		}
	}
	if newCaller(t, Config{}).onlyRead() {
		t.Error("a broker with no witness cannot know")
	}
}

// Spare workers go during a burst of witnessed calls, and must come back for the calls that need one.
func TestBurstsOfWitnessedCalls(t *testing.T) {
	dir := realTempDir(t)
	c := newCaller(t, Config{Writable: []string{dir}, Writing: func(bool) {}})
	for range 3 {
		for range 3 * passesAlone {
			must(t, c.do(func() error { return os.WriteFile(dir+"/file", nil, 0o600) }))
		}
		must(t, c.do(func() error { return os.Chmod(dir+"/file", 0o644) }))
	}
}

func TestWatchReportsPathsAndLetsCallsThrough(t *testing.T) {
	dir := realTempDir(t)
	c := newCaller(t, Config{Watch: true})
	must(t, c.do(func() error { return errors.Join(os.Mkdir(dir+"/a", 0o700), os.Rename(dir+"/a", dir+"/b")) }))
	c.wantReports(t, dir+"/a", dir+"/b")
}

func TestPathsThroughTheCallersOwnFiles(t *testing.T) {
	const here = unix.AT_FDCWD
	for given, want := range map[place]place{
		{here, "/dev/stdout", false}:          {1, "", false},
		{here, "/proc/self/fd/7", false}:      {7, "", false},
		{here, "/dev/fd/7/name", true}:        {7, "./name", true},
		{here, "/proc/self/cwd/name", false}:  {here, "./name", false},
		{here, "/proc/self/fd/7", true}:       {here, "/proc/self/fd/7", true},
		{here, "/proc/self/fd/-100/x", false}: {here, "/proc/self/fd/-100/x", false},
	} {
		if got := throughOwnFiles(given); got != want {
			t.Errorf("%v gives %v, want %v", given, got, want)
		}
	}
}
