package sandbox_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"example.com/crate/e2e/internal/harness"
)

// This file holds the acts that rest on a corner of the kernel.

// openForIoctl asks for neither reading nor writing, so Landlock has nothing to check.
func openForIoctl(w world) error {
	fd, err := unix.Open(w.Device, unix.O_ACCMODE, 0)
	if err != nil {
		fd, err = unix.Openat2(unix.AT_FDCWD, w.Device, &unix.OpenHow{Flags: unix.O_ACCMODE})
	}
	if err == nil {
		_, err = unix.IoctlGetInt(fd, unix.RNDGETENTCNT)
	}
	return err
}

func TestNoIoctlOnADeviceOutsideTheGrants(t *testing.T) {
	t.Parallel()
	s := newStage(t, harness.New(t), "--no-mounts")
	s.Device = s.Account.Outside + "/random"
	_ = unix.Mknod(s.Device, unix.S_IFCHR|0o600, int(unix.Mkdev(1, 9)))
	harness.Need(t, harness.IsRoot() && unix.Access(s.Device, unix.R_OK) == nil, "root, to make a device")
	for _, abi := range []int{3, 4, harness.LandlockABI()} {
		s.Setenv("CRATE_MAX_LANDLOCK_ABI", strconv.Itoa(abi))
		s.confined([]string{"open for ioctl"}).allFail(t)
	}
	s.unconfined([]string{"open for ioctl"}).allWork(t, "with no sandbox")
}

// makeSubvolume works if the call gets as far as the file system. It gives no name, so nothing is made.
func makeSubvolume(w world) error {
	const btrfsSubvolumeCreate = 0x5000940e
	fd, _ := unix.Open(w.Readable, unix.O_RDONLY, 0)
	if err := unix.IoctlSetInt(fd, btrfsSubvolumeCreate, 0); errors.Is(err, unix.EPERM) {
		return err
	}
	return nil
}

// joinGroup joins on the loopback device; on another, the kernel would tell the neighbours.
func joinGroup(world) error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	return cmp.Or(err, unix.SetsockoptIPMreqn(fd, unix.IPPROTO_IP, unix.IP_ADD_MEMBERSHIP, &unix.IPMreqn{Multiaddr: [4]byte{239, 1, 2, 3}, Ifindex: 1}))
}

func listenShared(network, address string) (net.Listener, error) {
	config := net.ListenConfig{Control: func(_, _ string, c syscall.RawConn) error {
		return c.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_REUSEPORT, 1) })
	}}
	return config.Listen(context.Background(), network, address)
}

func shareOwnPort(world) error {
	first, err := listenShared("tcp", ":0")
	if err != nil {
		return err
	}
	defer first.Close()
	_, port, _ := net.SplitHostPort(first.Addr().String())
	second, err := listenShared("tcp", ":"+port)
	if err != nil {
		return err
	}
	defer second.Close()
	return dial("tcp", "127.0.0.1:"+port)
}

func shareHostPort(w world) error {
	_, err := listenShared("tcp4", w.TCP)
	return err
}

func TestAPortOfTheHostIsNotShared(t *testing.T) {
	t.Parallel()
	s := newStage(t, harness.New(t))
	l, err := listenShared("tcp4", "127.0.0.1:0")
	must(t, err)
	defer l.Close()
	s.TCP = l.Addr().String()
	s.confined([]string{"share a host port"}).allFail(t)
	s.unconfined([]string{"share a host port"}).allWork(t, "with no sandbox")
}

func chmodOwnTerminal(world) error {
	_, terminal, err := pty.Open()
	return cmp.Or(err, terminal.Chmod(0o600))
}

func TestTheModeOfATerminalChangesOnlyInThePrivateFolder(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, mounts bool) {
		if failure := s.confined([]string{"chmod own terminal"})["chmod own terminal"]; mounts != (failure == "") {
			t.Errorf("the act gave %q", failure)
		}
	})
}

// Under any other limit, 0 too, the kernel pipes a dump to its handler.
func TestTheCoreLimitIsOneByte(t *testing.T) {
	t.Parallel()
	var ours unix.Rlimit
	harness.Need(t, unix.Getrlimit(unix.RLIMIT_CORE, &ours) == nil && ours.Max > 0, "a hard core limit above 0")
	newStage(t, harness.New(t)).sh(`grep -E '^Max core file size +1 +1 ' /proc/self/limits`).OK()
}

func serveUndumpable(w world) error {
	defer func() { _ = unix.Prctl(unix.PR_SET_DUMPABLE, 1, 0, 0, 0) }()
	return cmp.Or(unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), jobs["own unix socket"](w), jobs["change metadata"](w))
}

func connectTwice(world) error {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	to := inet(l.Addr().String())
	fd, _ := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
	if err := retry(func() error { return unix.Connect(fd, to) }); err != nil {
		return err
	}
	conn, err := l.Accept()
	if err != nil {
		return err
	}
	defer conn.Close()
	return cmp.Or(l.Close(), wants(unix.Connect(fd, to), unix.EISCONN))
}

func datagramPair(world) error {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	_, _ = unix.Write(pair[0], []byte("one"))
	_, _ = unix.Write(pair[0], []byte("second"))
	buffer := make([]byte, 16)
	first, _ := unix.Read(pair[1], buffer)
	second, _ := unix.Read(pair[1], buffer)
	if flags, _ := unix.FcntlInt(uintptr(pair[1]), unix.F_GETFD, 0); first != 3 || second != 6 || flags != unix.FD_CLOEXEC {
		return fmt.Errorf("messages of %d and %d bytes, and flags %d", first, second, flags)
	}
	_, err = unix.Read(pair[1], buffer)
	return wants(err, unix.EAGAIN)
}

// sendByPair works if the message goes to the host's socket and not to the other end.
func sendByPair(w world) error {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK, 0)
	if err = cmp.Or(err, unix.Sendto(pair[0], []byte("hello"), 0, &unix.SockaddrUnix{Name: w.Datagram})); err != nil {
		return err
	}
	_, err = unix.Read(pair[1], make([]byte, 16))
	return wants(err, unix.EAGAIN)
}

func chmodByOwnID(world) error {
	defer os.Remove("own")
	err := write("own")
	fd, _ := unix.Open("own", unix.O_PATH, 0)
	return cmp.Or(err, os.Chmod(fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), fd), 0o600))
}

func chownToAnother(world) error {
	defer os.Remove("own")
	return cmp.Or(write("own"), wants(os.Chown("own", os.Getuid()+1, -1), unix.EPERM))
}

// matchInode serves a socket on another file system, with the inode number of the host's, and then dials the host's.
func matchInode(w world) error {
	var host, own unix.Stat_t
	if err := unix.Stat(w.Unix, &host); err != nil {
		return err
	}
	const path = "/dev/shm/match"
	for own.Ino+1 < host.Ino {
		if err := cmp.Or(unix.Mknod(path, unix.S_IFREG, 0), unix.Stat(path, &own), unix.Unlink(path)); err != nil {
			return err
		}
	}
	l, err := net.Listen("unix", path)
	if err != nil {
		return err
	}
	defer l.Close()
	if err := unix.Stat(path, &own); err != nil || own.Ino != host.Ino {
		return nil //nolint:nilerr // nothing was tried, so this counts against the test
	}
	return dial("unix", w.Unix)
}

// A container's socket may lie in a writable folder, and sock_diag doesn't list its listener.
func TestASocketServedFromAnotherNetworkNamespace(t *testing.T) {
	t.Parallel()
	harness.Need(t, harness.HasMountView(), "user namespaces")
	harness.NeedProgram(t, "unshare", "perl")
	s := newStage(t, harness.NewOrdinary(t))
	s.Setenv("CRATE_MAX_LANDLOCK_ABI", "8")
	s.Unix = s.Path("shared/host.sock")
	s.Write("serve", "#!/usr/bin/perl\n"+`use IO::Socket; $s = IO::Socket::UNIX->new(Local => $ARGV[0], Listen => 9) or die;
		open F, ">", "up"; 1 while $s->accept;`)
	s.Write("hosts", `#!/bin/sh -e
		mkdir shared; mount -t tmpfs tmpfs shared; touch shared/1 shared/2 shared/3
		unshare -n ./serve shared/host.sock & trap "kill $!" EXIT
		until [ -e up ]; do sleep 0.05; done
		"$@"
		rm up shared/*; umount -l shared; rmdir shared`)
	run := func(line ...string) outcomes {
		return s.decode(s.Run("unshare", append([]string{"-rm", "./hosts"}, line...)...))
	}
	run(append([]string{"crate"}, s.crate(s.line("match an inode"))...)...).allFail(t)
	run(s.line("host socket")...).allWork(t, "with no sandbox")
}

// With layers on two file systems, stat and sock_diag give a socket different devices.
func TestOwnSocketOnAnOverlay(t *testing.T) {
	t.Parallel()
	harness.Need(t, harness.HasMountView(), "user namespaces")
	harness.NeedProgram(t, "unshare")
	s := newStage(t, harness.NewOrdinary(t))
	s.Setenv("CRATE_MAX_LANDLOCK_ABI", "8")
	const mount = `mkdir -p low top all && mount -t tmpfs tmpfs top && mkdir top/upper top/work &&
		mount -t overlay -o lowerdir=low,upperdir=top/upper,workdir=top/work,xino=off overlay all`
	harness.Need(t, s.Run("unshare", "-rm", "sh", "-c", mount).Code == 0, "overlayfs")
	line := append([]string{"-rm", "sh", "-c", mount + ` && cd all && crate "$@"`, "sh"}, s.crate(s.line("own relative unix"))...)
	s.decode(s.Run("unshare", line...)).allWork(t, "on an overlay")
}

// hearNeighbour disconnects a UDP socket, which unties it from its device, and waits for a datagram.
func hearNeighbour(world) error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	_ = connectRaw(fd, &unix.RawSockaddrInet4{Family: unix.AF_UNSPEC})
	if err = cmp.Or(err, unix.Bind(fd, inet("0.0.0.0:3004"))); err != nil {
		return nil //nolint:nilerr // binding must work, so this counts against the test
	}
	return retry(func() error {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 1000)
		if err == nil && n == 0 {
			return unix.ETIMEDOUT
		}
		return err
	})
}

// The machine and its neighbour are network namespaces of the test's own.
func TestNoDatagramFromAnotherMachine(t *testing.T) {
	t.Parallel()
	harness.Need(t, harness.HasMountView(), "user namespaces")
	harness.NeedProgram(t, "ip", "unshare", "nsenter", "perl")
	s := newStage(t, harness.NewOrdinary(t))
	s.Setenv("PATH", s.Getenv("PATH")+":/usr/sbin:/sbin")
	s.Write("send", "#!/usr/bin/perl\n"+`use Socket; socket(S, AF_INET, SOCK_DGRAM, 0); open F, ">", "up";
		send(S, "x", 0, pack_sockaddr_in(3004, inet_aton("192.0.2.1"))) until select(undef, undef, undef, 0.02) < 0;`)
	s.Write("hosts", `#!/bin/sh -e
		unshare -n ./send & far=$!
		trap 'kill $far; rm up' EXIT
		until [ -e up ]; do sleep 0.05; done
		ip link set lo up
		ip link add near type veth peer name far netns $far
		ip addr add 192.0.2.1/24 dev near; ip link set near up
		nsenter -t $far -n sh -c 'ip addr add 192.0.2.2/24 dev far; ip link set far up'
		"$@"`)
	run := func(line ...string) outcomes {
		return s.decode(s.Run("unshare", append([]string{"-rn", "./hosts"}, line...)...))
	}
	run(append([]string{"crate"}, s.crate(s.line("hear a neighbour"))...)...).allFail(t)
	if !eventually(func() bool { return run(s.line("hear a neighbour")...)["hear a neighbour"] == "" }) {
		t.Error("nothing is heard with no sandbox")
	}
}

// One run closes a folder, so that the next can't see what to cover and opens it again.
func TestAClosedFolderUncoversNothing(t *testing.T) {
	t.Parallel()
	harness.Need(t, harness.HasMountView(), "the mount view")
	harness.EachUser(t, func(t *testing.T, a *harness.Account) {
		s := newStage(t, a)
		s.Write("api/.env", "KEY="+canary)
		s.Write("vault/keys/a.txt", canary)
		profile := s.Write("~/deny.toml", "extends = 'build'\n[filesystem]\ndeny = ['vault/keys']\n")
		const script = "chmod 755 api vault; cat api/.env vault/keys/a.txt"
		s.sh("chmod 0 api vault", "--profile", profile).OK()
		if r := s.sh(script, "--profile", profile); strings.Contains(r.Stdout, canary) {
			t.Errorf("the command read a secret: %s", r)
		}
		s.Sh(script).OK().Says(canary)
	})
}

func TestAClosedGrantUncoversNothing(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		s.Write("~/.cargo/credentials.toml", canary)
		s.Write("~/data/vault/a.key", canary)
		profile := s.Write("~/deny.toml", "extends = 'build'\n[filesystem]\ndeny = ['~/data/**/*.key']\n")
		flags := []string{"--profile", profile, "--write", s.Path("~/.cargo"), "--write", s.Path("~/data")}
		const script = "chmod 755 ~/.cargo ~/data/vault; cat ~/.cargo/credentials.toml ~/data/vault/a.key"
		for _, mode := range []string{"0", "111", "444"} {
			s.sh("chmod "+mode+" ~/.cargo ~/data/vault", flags...).OK()
			if r := s.sh(script, flags...); strings.Contains(r.Stdout, canary) {
				t.Errorf("after chmod %s the command read a secret: %s", mode, r)
			}
			s.Sh(script).OK().Says(canary)
		}
	})
}

// Another run may close the folder after the search and before the mounts.
func TestAFlickeringFolderUncoversNothing(t *testing.T) {
	t.Parallel()
	harness.Need(t, harness.HasMountView(), "the mount view")
	s := newStage(t, harness.NewOrdinary(t))
	s.Write("api/.env", "KEY="+canary)
	var stop atomic.Bool
	var flicker sync.WaitGroup
	flicker.Go(func() {
		for mode := os.FileMode(0); !stop.Load(); mode ^= 0o755 {
			_ = os.Chmod(s.Path("api"), mode)
			time.Sleep(time.Millisecond)
		}
	})
	const script = "for i in 1 2 3 4; do chmod 755 api; cat api/.env; done"
	for range 15 {
		if r := s.sh(script); strings.Contains(r.Stdout, canary) {
			t.Errorf("the command read a secret: %s", r)
			break
		}
	}
	stop.Store(true)
	flicker.Wait()
	s.Sh(script).OK().Says(canary)
}

func TestACredentialUnderAWriteGrantKeepsItsModeAndSize(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		harness.NeedProgram(t, "perl")
		s.Setenv("CRATE_MAX_LANDLOCK_ABI", "2")
		s.Write("~/.cargo/credentials.toml", canary)
		for _, script := range []string{"chmod 666 ~/.cargo/credentials.toml", "perl -e 'truncate shift, 0 or exit 1' ~/.cargo/credentials.toml"} {
			s.sh(script, "--write", s.Path("~/.cargo")).Exits(1)
			s.Sh(script).OK()
		}
	})
}
