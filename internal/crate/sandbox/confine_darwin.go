package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/crate/sandbox/seatbelt"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

var errNoView = errors.New("macOS has no private mounts")

func executable() (string, error) { return os.Executable() }

func viewAttr() (*syscall.SysProcAttr, error) { return nil, errNoView }

func whyNoView(err error) string { return err.Error() }

// prepare catches the signals that must not end the supervisor. Ignoring them
// would make the command ignore them too.
func (s *supervisor) prepare() error {
	for _, sig := range []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGPIPE} {
		if !slices.Contains(s.ignored, sig) {
			signal.Notify(make(chan os.Signal, 1), sig)
		}
	}
	return nil
}

// confine starts the command under sandbox-exec.
func (s *supervisor) confine() (*Applied, error) {
	p := s.policy
	if p.Watch {
		return nil, errors.New("macOS offers no way to watch the paths that a command tries, so nothing was run; use crate run and follow its hints")
	}
	applied := &Applied{Mechanisms: []string{"seatbelt"}, Masks: true, Gaps: seatbeltGaps(p.Network)}
	if err := applied.shortfall(p); err != nil {
		return nil, err
	}
	argv, err := commandLine(p)
	if err != nil {
		return nil, err
	}
	rules := seatbelt.Rules{
		Write: append(slices.Clone(p.Write), p.Temp), Hidden: p.Hidden, ReadOnly: p.ReadOnly, Lookup: p.Lookup,
		Network: p.Network, Ports: p.Ports, Sockets: p.Sockets,
	}
	for _, path := range p.Read {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			rules.Read = append(rules.Read, resolved)
		}
	}
	if p.Network == plan.Loopback || p.Network == plan.Filtered {
		rules.Taken, err = seatbelt.HostPorts(exec.Command("/usr/sbin/netstat", "-an", "-p", "tcp").Output)
		rules.Servers = err == nil
		if err != nil {
			applied.Unbrokered = fmt.Sprintf("the host's listeners could not be listed (netstat: %v)", err)
			applied.note("the command can't have its own loopback servers, unless you name their ports with --allow-port: " + applied.Unbrokered)
		}
	}
	if p.Debug {
		applied.note("--allow-debug does nothing on macOS; run the debugger outside the sandbox")
	}
	if applied.PID, err = s.start(seatbelt.Build(rules).Command(argv)); err != nil {
		return nil, fmt.Errorf("cannot start %s, so nothing was run: %w", seatbelt.Program, err)
	}
	return applied, nil
}

func seatbeltGaps(network plan.NetworkMode) map[record.Guarantee]string {
	gaps := map[record.Guarantee]string{
		record.Syscalls:       "macOS has no system call allowlist; Seatbelt refuses the operations that it knows",
		record.HostSockets:    "Seatbelt goes by path, so a host program's socket inside a writable folder can be reached",
		record.NoSurvivors:    "macOS has no subreaper: a process that quickly leaves its session outlives the run, still confined",
		record.PrivateTmp:     "macOS has no private mounts: /tmp is denied, and TMPDIR is private",
		record.PrivateDevices: "macOS has one set of names for shared memory and semaphores",
	}
	if network != plan.None {
		gaps[record.Listeners] = "Seatbelt can't hold a listener to loopback; bind to 127.0.0.1, or turn on the firewall"
	}
	if network == plan.Loopback || network == plan.Filtered {
		gaps[record.Network] = "Seatbelt can't tell whose a loopback port is: only those that were listening at the start are refused"
	}
	return gaps
}

// commandLine puts env in front, which fails with a shell's 126 or 127 where
// sandbox-exec gives 71, and hands on the DYLD_ variables that macOS drops on
// the way through its own programs.
func commandLine(p *Policy) ([]string, error) {
	path, err := findCommand(p)
	if err != nil {
		return nil, err
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.Dir, path)
	}
	if err := unix.Access(path, unix.X_OK); err != nil {
		return nil, cannotRun(p.Argv[0], err)
	}
	if strings.Contains(p.Argv[0], "=") { // env would take it for a variable
		return append([]string{path}, p.Argv[1:]...), nil
	}
	loader := slices.DeleteFunc(slices.Clone(p.Env), func(variable string) bool { return !strings.HasPrefix(variable, "DYLD_") })
	return slices.Concat([]string{"/usr/bin/env", "--"}, loader, p.Argv), nil
}

func (s *supervisor) start(argv []string) (int, error) {
	p := s.policy
	if err := errors.Join(s.limitSelf(), closeOnExec(inheritedPipes(p.Argv))); err != nil {
		return 0, err
	}
	// The supervisor leads the session, so that Ctrl-Z can stop the command's group.
	attr := &syscall.SysProcAttr{Setpgid: true}
	if p.Terminal {
		if err := unix.IoctlSetInt(s.stdio[1], unix.TIOCSCTTY, 0); err != nil {
			return 0, fmt.Errorf("take the terminal: %w", err)
		}
		attr.Foreground, attr.Ctty = true, s.stdio[1]
	}
	env := slices.Clone(p.Env)
	for i, variable := range env {
		// Java reaches 127.0.0.1 as ::ffff:127.0.0.1, which is not Seatbelt's "localhost".
		if strings.HasPrefix(variable, "JAVA_TOOL_OPTIONS=") && p.Network != plan.Open {
			env[i] += " -Djava.net.preferIPv4Stack=true"
		}
	}
	// mktemp and Apple's frameworks ignore TMPDIR and ask for the user's temp folder,
	// to which this adds a name. The private folder lies there unless TMPDIR was changed.
	env = append(env, "DIRHELPER_USER_DIR_SUFFIX="+filepath.Base(p.Temp))
	files := []uintptr{uintptr(s.stdio[0]), uintptr(s.stdio[1]), uintptr(s.stdio[2])}
	return syscall.ForkExec(argv[0], argv, &syscall.ProcAttr{Dir: p.Dir, Env: env, Files: files, Sys: attr})
}

// limitSelf sets the limits for the command to inherit. They cost the
// supervisor nothing: it forks once more, and Go ignores SIGXCPU.
func (s *supervisor) limitSelf() error {
	limits := s.policy.Limits
	limits.MemoryMB = 0 // RLIMIT_DATA counts reserved addresses here; exceededLimit keeps this limit
	if most, err := unix.SysctlUint32("kern.maxfilesperproc"); err == nil {
		limits.OpenFiles = min(limits.OpenFiles, uint64(most))
	}
	for _, l := range rlimits(limits, uint64(len(allProcesses()))) {
		if err := unix.Setrlimit(l.resource, &l.Rlimit); err != nil {
			return fmt.Errorf("set resource limit %d: %w", l.resource, err)
		}
	}
	return nil
}

// closeOnExec keeps from the command the descriptors that crate-exec inherited, but for kept.
func closeOnExec(kept []int) error {
	dir, err := os.Open("/dev/fd")
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	for _, name := range names {
		if fd, err := strconv.Atoi(name); err == nil && fd > 2 && !slices.Contains(kept, fd) {
			unix.CloseOnExec(fd)
		}
	}
	return err
}

// unmasked finds nothing: Seatbelt hides a path, whichever file is there.
func (s *supervisor) unmasked() []string { return nil }

// removeTemp clears up for a crate-exec that was killed.
func (s *supervisor) removeTemp() { _ = os.RemoveAll(s.policy.Temp) }
