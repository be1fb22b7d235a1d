package broker

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// notification is struct seccomp_notif.
type notification struct {
	id     uint64
	tid    uint32
	_      uint32
	number int32
	_      uint32
	_      uint64
	args   [6]uint64
}

// response is struct seccomp_notif_resp.
type response struct {
	id    uint64
	value int64
	errno int32
	flags uint32
}

// errContinue is the answer that leaves a call to the kernel, and so to Landlock.
var errContinue = errors.New("continue")

// A call is one system call that waits for its answer.
type call struct {
	notification
	listener int
	// result is what the call returns if it succeeds.
	result int
	// held are our descriptors, to close before the caller goes on.
	held []int
}

func ioctl(fd int, request uintptr, argument unsafe.Pointer) error {
	_, err := ioctlResult(fd, request, argument)
	return err
}

func ioctlResult(fd int, request uintptr, argument unsafe.Pointer) (int, error) {
	for {
		n, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(argument))
		if errno != unix.EINTR {
			return int(n), asError(errno)
		}
	}
}

func asError(errno unix.Errno) error {
	if errno != 0 {
		return errno
	}
	return nil
}

func (c *call) release() {
	for _, fd := range c.held {
		_ = unix.Close(fd)
	}
}

func (c *call) reply(err error) {
	r := response{id: c.id}
	switch errno, ok := errors.AsType[unix.Errno](err); {
	case err == nil:
		r.value = int64(c.result)
	case errors.Is(err, errContinue):
		r.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	case ok:
		r.errno = -int32(errno)
	default:
		r.errno = -int32(unix.EPERM)
	}
	_ = ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&r)) // fails if the caller has died
}

// waiting fails if the caller has gone. What was read by its id may then be another process's.
func (c *call) waiting() error {
	return ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&c.id))
}

// hold has a new descriptor closed when the call is answered.
func (c *call) hold(fd int, err error) (int, error) {
	if err == nil {
		c.held = append(c.held, fd)
	}
	return fd, err
}

// int returns an argument as the kernel reads an int.
func (c *call) int(n int) int { return int(int32(c.args[n])) }

func (c *call) proc(name string) string { return "/proc/" + strconv.Itoa(int(c.tid)) + "/" + name }

// status returns a field of the caller's /proc status.
func (c *call) status(key string) string {
	text, _ := os.ReadFile(c.proc("status"))
	_, rest, _ := bytes.Cut(text, []byte("\n"+key+":\t"))
	value, _, _ := bytes.Cut(rest, []byte("\n"))
	return string(value)
}

// readSome copies the caller's memory up to the first page that is not mapped.
func (c *call) readSome(address uint64, into []byte) (int, error) {
	if len(into) == 0 {
		return 0, nil
	}
	local := []unix.Iovec{{Base: &into[0], Len: uint64(len(into))}}
	return unix.ProcessVMReadv(int(c.tid), local, []unix.RemoteIovec{{Base: uintptr(address), Len: len(into)}}, 0)
}

func (c *call) read(address uint64, into []byte) error {
	n, err := c.readSome(address, into)
	if err == nil && n < len(into) {
		return unix.EFAULT
	}
	return err
}

// write goes through a descriptor, which unlike an id can't come to mean another process.
func (c *call) write(address uint64, data []byte) error {
	memory, err := c.hold(unix.Open(c.proc("mem"), unix.O_WRONLY|unix.O_CLOEXEC, 0))
	if err != nil {
		return err
	}
	if err := c.waiting(); err != nil {
		return err
	}
	if n, _ := unix.Pwrite(memory, data, int64(address)); n != len(data) {
		return unix.EFAULT
	}
	return nil
}

// text copies a C string.
func (c *call) text(address uint64) (string, error) {
	for _, size := range []int{256, unix.PathMax} {
		buffer := make([]byte, size)
		n, err := c.readSome(address, buffer)
		if err != nil {
			return "", err
		}
		if end := bytes.IndexByte(buffer[:n], 0); end >= 0 {
			return string(buffer[:end]), nil
		}
		if n < size {
			return "", unix.EFAULT
		}
	}
	return "", unix.ENAMETOOLONG
}

// take returns our own descriptor for the open file that the caller has as fd.
func (c *call) take(fd int) (int, error) {
	const pidfdThread = unix.O_EXCL
	pidfd, err := c.hold(unix.PidfdOpen(int(c.tid), pidfdThread))
	if err != nil {
		// Before Linux 6.9 only a whole process has a pidfd.
		leader, _ := strconv.Atoi(c.status("Tgid"))
		if pidfd, err = c.hold(unix.PidfdOpen(leader, 0)); err != nil {
			return -1, err
		}
	}
	return c.hold(unix.PidfdGetfd(pidfd, fd, 0))
}

// give installs our socket in the caller, to close on exec if kind says so, and returns its number there.
func (c *call) give(fd, kind int) (int, error) {
	request := struct { // struct seccomp_notif_addfd
		id                             uint64
		flags, source, target, fdFlags uint32
	}{id: c.id, source: uint32(fd), fdFlags: uint32(kind & unix.SOCK_CLOEXEC)}
	return ioctlResult(c.listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&request))
}
