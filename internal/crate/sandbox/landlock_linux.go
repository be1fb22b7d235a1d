package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"example.com/crate/internal/crate/sandbox/broker"
	"example.com/crate/internal/paths"
	"example.com/crate/pkg/plan"
)

// The Landlock versions that brought what we use.
const (
	abiMoves       = 2
	abiTruncate    = 3
	abiPorts       = 4
	abiDevices     = 5
	abiScopes      = 6
	abiUnixSockets = 9
	abiUDP         = 10
)

const (
	readRights  = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSReadDir
	writeRights = readRights | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSRefer |
		ll.AccessFSRemoveDir | ll.AccessFSRemoveFile |
		ll.AccessFSMakeDir | ll.AccessFSMakeReg | ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeSym
	deviceRights = ll.AccessFSReadFile | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSIoctlDev
	// fileRights are those that make sense for something other than a folder.
	fileRights = deviceRights | ll.AccessFSExecute | ll.AccessFSResolveUnix
)

var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts"}

// landlockABI returns the version to use, or says how to get Landlock.
func landlockABI(limit int) (int, error) {
	abi, err := ll.LandlockGetABIVersion()
	switch {
	case errors.Is(err, unix.EOPNOTSUPP):
		return 0, errors.New("this kernel has Landlock switched off, so nothing was run; add landlock to the lsm= boot parameter and reboot")
	case err != nil:
		return 0, fmt.Errorf("no Landlock here (%w), so nothing was run; use Linux 5.13 or later with CONFIG_SECURITY_LANDLOCK and landlock in lsm=, and let a container make the landlock_* calls", err)
	}
	// go-landlock refuses scopes on kernels whose signal scope has a known fault.
	const signalScopeFixed = 1 << 1
	if fixed, err := ll.LandlockGetErrata(); abi >= abiScopes && (err != nil || fixed&signalScopeFixed == 0) {
		abi = abiScopes - 1
	}
	if limit > 0 {
		abi = min(abi, limit)
	}
	return abi, nil
}

// A ruleset starts with no right that this version of Landlock can take away.
type ruleset struct {
	fd      int
	handled uint64
	// hidden are the paths to leave out of every grant above them.
	hidden []string
	// shared lists the granted paths that lie in a folder shared with another system.
	shared []string
}

func newRuleset(abi int, network plan.NetworkMode, brokered bool) (*ruleset, error) {
	versions := []landlock.Config{
		landlock.V1, landlock.V2, landlock.V3, landlock.V4, landlock.V5,
		landlock.V6, landlock.V7, landlock.V8, landlock.V9, landlock.V10,
	}
	config := versions[min(abi, len(versions))-1]
	switch network {
	case plan.Open:
		config.HandledAccessNet = 0
	case plan.Loopback, plan.Filtered:
		// Binding reaches no one, and the broker guards listen. Only the broker connects.
		if brokered {
			config.HandledAccessNet &^= ll.AccessNetBindTCP | ll.AccessNetBindUDP
		}
	case plan.None:
	}
	fd, _, err := config.NewRulesetFD()
	if err != nil {
		return nil, fmt.Errorf("cannot use Landlock: %w", err)
	}
	return &ruleset{fd: fd, handled: uint64(config.HandledAccessFS)}, nil
}

// allow grants rights beneath path. A path that is missing or out of our own reach grants nothing.
func (r *ruleset) allow(path string, rights uint64, openFlags int) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC|openFlags, 0)
	if err != nil {
		return nil //nolint:nilerr // fewer rights, never more
	}
	var st unix.Stat_t
	err = unix.Fstat(fd, &st)
	if isShared(path, st.Dev) {
		// A rule is tied to an inode, which these file systems make anew unless someone holds it open.
		r.shared = append(r.shared, path)
	} else {
		defer func() { _ = unix.Close(fd) }()
	}
	if err != nil || st.Mode&unix.S_IFMT == unix.S_IFLNK {
		return err
	}
	if st.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	rights &= r.handled
	if rights == 0 {
		return nil
	}
	err = ll.LandlockAddPathBeneathRule(r.fd, &ll.PathBeneathAttr{ParentFd: fd, AllowedAccess: rights}, 0)
	if err != nil && !errors.Is(err, unix.EBADFD) { // a pipe or socket needs no rule
		return fmt.Errorf("cannot grant %s: %w", path, err)
	}
	return nil
}

// allowPorts lets the command serve and reach these TCP ports, at any address.
func (r *ruleset) allowPorts(ports []uint16) error {
	for _, port := range ports {
		rule := ll.NetPortAttr{AllowedAccess: ll.AccessNetBindTCP | ll.AccessNetConnectTCP, Port: uint64(port)}
		if err := ll.LandlockAddNetPortRule(r.fd, &rule, 0); err != nil {
			return fmt.Errorf("cannot allow port %d: %w", port, err)
		}
	}
	return nil
}

// allowSocket covers what the broker doesn't: datagram sockets, and runs that have no broker.
func (r *ruleset) allowSocket(s broker.HostSocket) error {
	fd, err := s.Open()
	if err != nil {
		return nil //nolint:nilerr // fewer rights, never more
	}
	defer func() { _ = unix.Close(fd) }()
	return r.allow("/proc/self/fd/"+strconv.Itoa(fd), ll.AccessFSResolveUnix, 0)
}

// allowExceptHidden grants path less the hidden paths. Landlock can't subtract, so a
// folder above a hidden path is granted entry by entry.
func (r *ruleset) allowExceptHidden(path string, rights uint64, openFlags int) error {
	if paths.WithinAny(path, r.hidden) {
		return nil
	}
	if !slices.ContainsFunc(r.hidden, func(h string) bool { return paths.Within(h, path) }) {
		return r.allow(path, rights, openFlags)
	}
	entries, _ := os.ReadDir(path)
	for _, e := range entries {
		if err := r.allowExceptHidden(filepath.Join(path, e.Name()), rights, unix.O_NOFOLLOW); err != nil {
			return err
		}
	}
	return r.allow(path, ll.AccessFSReadDir, openFlags)
}

// grant adds the policy's paths and returns the hidden ones that Landlock
// can't hide: a build must be able to make files beside them.
func (r *ruleset) grant(p *Policy, scratch []string, stdio []int, masked bool) (exposed []string, err error) {
	for _, h := range p.Hidden {
		if paths.WithinAny(h, p.Write) && (masked || paths.Within(h, p.Root)) {
			exposed = append(exposed, h)
		} else {
			r.hidden = append(r.hidden, h)
		}
	}
	for _, path := range p.Read {
		if len(r.hidden) > 0 {
			if resolved, err := filepath.EvalSymlinks(path); err == nil {
				path = resolved
			}
		}
		err = errors.Join(err, r.allowExceptHidden(path, readRights, 0))
	}
	for _, path := range p.Lookup {
		err = errors.Join(err, r.allow(path, ll.AccessFSReadFile, unix.O_NOFOLLOW))
	}
	for _, path := range p.Write {
		rights := uint64(writeRights)
		if paths.Within(path, "/dev") {
			rights |= deviceRights
		}
		err = errors.Join(err, r.allowExceptHidden(path, rights, unix.O_NOFOLLOW))
	}
	for _, path := range scratch {
		err = errors.Join(err, r.allow(path, writeRights, 0))
	}
	for _, path := range devices {
		err = errors.Join(err, r.allow(path, deviceRights|ll.AccessFSReadDir, 0))
	}
	if masked && p.Terminal {
		// The terminal is not in the view's /dev/pts, so ttyname lists /dev to find it.
		err = errors.Join(err, r.allow("/dev", ll.AccessFSReadDir, 0))
	}
	// Landlock keeps other processes' memory, environment and files in /proc out of reach.
	err = errors.Join(err, r.allow("/proc", ll.AccessFSReadFile|ll.AccessFSReadDir, 0))
	// /dev/stdin and its kin open the file anew.
	for i, rights := range []uint64{ll.AccessFSReadFile, deviceRights, deviceRights} {
		if mode, _ := unix.FcntlInt(uintptr(stdio[i]), unix.F_GETFL, 0); i > 0 || mode&unix.O_ACCMODE != unix.O_WRONLY {
			err = errors.Join(err, r.allow("/proc/self/fd/"+strconv.Itoa(stdio[i]), rights, 0))
		}
	}
	if masked {
		exposed = nil
	}
	return exposed, err
}
