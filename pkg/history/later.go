package history

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/paths"
	"example.com/crate/pkg/record"
)

const (
	// pruner is the name under which a program runs itself to prune.
	pruner = "crate-prune"
	// interval is the least time between two prunings that nobody asked for.
	interval = time.Hour
)

// PruneLater starts a pruner that outlives this program, if one is due. Mostly
// it costs one system call. writable holds the paths that the confined command
// could change. The program's main must begin with Serve.
func PruneLater(writable []string) error {
	home, err := record.Home()
	if err != nil {
		return err
	}
	stamp, now := filepath.Join(home, stampFile), time.Now()
	info, err := os.Lstat(stamp)
	if errors.Is(err, fs.ErrNotExist) {
		return os.WriteFile(stamp, nil, 0o600) // a new state folder has nothing old
	}
	if err != nil || now.Sub(info.ModTime()).Abs() < interval {
		return err
	}
	// The pruner has no one to tell of a bad setting, so it is checked here.
	_, err = NewPolicy("", "")
	if err = cmp.Or(os.Chtimes(stamp, now, now), err); err != nil {
		return err
	}
	// The command may have replaced the file that this program came from.
	self := "/proc/self/exe"
	if runtime.GOOS != "linux" {
		if self, err = os.Executable(); err == nil {
			self, err = filepath.EvalSymlinks(self)
		}
		if err != nil || paths.WithinAny(self, writable) {
			return err
		}
	}
	child, err := os.StartProcess(self, []string{pruner}, &os.ProcAttr{
		Dir: "/",
		Env: []string{"CRATE_HOME=" + home, ageVar + "=" + os.Getenv(ageVar), sizeVar + "=" + os.Getenv(sizeVar)},
		// With no streams, it keeps nobody's pipe open.
		Files: make([]*os.File, 3),
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		return err
	}
	return child.Release()
}

// Serve prunes and exits if PruneLater started this process, and otherwise returns at once.
func Serve() {
	if len(os.Args) != 1 || os.Args[0] != pruner {
		return
	}
	closeInherited()
	runtime.LockOSThread() // on Linux, priority belongs to the thread
	_ = syscall.Setpriority(syscall.PRIO_PROCESS, 0, 19)
	p, err := NewPolicy("", "")
	if err == nil {
		p.unasked = true
		_, err = Prune(os.Getenv("CRATE_HOME"), p)
	}
	if err != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

// closeInherited drops the caller's other descriptors, such as a pipe on which
// make waits. The runtime's own are all marked close-on-exec.
func closeInherited() {
	for fd := 3; fd < 1024; fd++ {
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			_ = unix.Close(fd)
		}
	}
}
