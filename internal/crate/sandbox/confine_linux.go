package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"example.com/crate/internal/crate/sandbox/broker"
	"example.com/crate/internal/crate/sandbox/filter"
	"example.com/crate/internal/crate/sandbox/spawn"
	"example.com/crate/internal/crate/sandbox/view"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

func executable() (string, error) { return "/proc/self/exe", nil }

func viewAttr() (*syscall.SysProcAttr, error) { return view.Attr(), nil }

func whyNoView(err error) string { return view.WhyRefused(err) }

// prepare does what needs no policy.
func (s *supervisor) prepare() error {
	signal.Ignore(syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGPIPE)
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("cannot adopt orphans: %w", err)
	}
	if s.mounts {
		return view.Enter()
	}
	return nil
}

// confine starts the command inside everything that this kernel offers.
func (s *supervisor) confine() (*Applied, error) {
	p := s.policy
	abi, err := landlockABI(p.MaxABI)
	if err != nil {
		return nil, err
	}
	applied := &Applied{Mechanisms: []string{"landlock-v" + strconv.Itoa(abi), "seccomp"}, Gaps: map[record.Guarantee]string{}}
	if abi < abiScopes {
		applied.Gaps[record.Signals] = "Landlock " + strconv.Itoa(abi) + " can't stop signals to your other processes; Linux 6.15, or 6.12 with updates, can"
	}

	options := filter.Options{
		OpenNetwork:      p.Network == plan.Open,
		BrokerMetadata:   broker.CanReadMemory(),
		Watch:            p.Watch,
		LandlockTruncate: abi >= abiTruncate,
		LandlockDevices:  abi >= abiDevices,
		LandlockSockets:  abi >= abiUnixSockets,
	}
	options.BrokerSockets = options.BrokerMetadata && broker.CanTakeSockets()
	program := sync.OnceValues(func() ([]bpf.RawInstruction, error) { return filter.Build(runtime.GOARCH, options) })
	go program() //nolint:errcheck // built on another core meanwhile, and asked for below

	// Mounts come first: a rule names the file that a path leads to now.
	scratch := []string{p.Temp, "/dev/shm"}
	if s.mounts {
		if err := s.arrangeView(applied); err != nil {
			return nil, fmt.Errorf("%w; --no-mounts runs without the mount view", err)
		}
		if p.PrivateTmp {
			scratch[0] = "/tmp"
		}
	} else {
		applied.Gaps[record.PrivateTmp] = "no mount view: " + p.NoView
		applied.Gaps[record.PrivateDevices] = "no mount view: " + p.NoView
	}
	rules, err := newRuleset(abi, p.Network)
	if err != nil {
		return nil, err
	}
	if applied.Exposed, err = rules.grant(p, scratch, s.stdio, s.mounts); err != nil {
		return nil, err
	}

	command, err := s.command(rules.fd)
	if err != nil {
		return nil, err
	}
	noteBroker(applied, options, "an outer sandbox, a container or Yama refuses pidfd_getfd; Docker needs --cap-add SYS_PTRACE, and kernel.yama.ptrace_scope must be 0 or 1")
	serve := broker.Config{
		Writable: slices.Concat(p.Write, scratch), Hidden: rules.hidden, Stdin: s.stdio[0],
		Network: p.Network, Ports: p.Ports, Peers: p.Peers,
		LandlockSockets: options.LandlockSockets, Watch: p.Watch, Report: s.seen,
	}
	if applied.Gaps[record.PrivateDevices] == "" {
		serve.Writable = append(serve.Writable, "/dev/pts") // script and screen set the mode of their terminals
	}
	if command.Filter, err = program(); err == nil {
		err = s.start(applied, command, options, serve)
	}
	if errors.Is(err, spawn.ErrListenerTaken) {
		options.BrokerMetadata, options.BrokerSockets = false, false
		noteBroker(applied, options, "an outer sandbox or container holds the one seccomp listener; run outside it")
		if command.Filter, err = filter.Build(runtime.GOARCH, options); err == nil {
			err = s.start(applied, command, options, serve)
		}
	}
	if failed, ok := errors.AsType[*spawn.ExecError](err); ok {
		if errors.Is(failed.Errno, unix.ENOENT) {
			return nil, cannotRun(p.Argv[0], failed.Errno)
		}
		return nil, cannotRun(command.Path, failed.Errno)
	}
	return applied, err
}

func (s *supervisor) arrangeView(applied *Applied) error {
	p := s.policy
	layout := view.Layout{Read: p.Read, Write: p.Write, Links: p.Links, Hidden: p.Hidden, ReadOnly: p.ReadOnly}
	if p.PrivateTmp {
		layout.Tmp = p.Temp
	}
	if p.Terminal {
		layout.Terminal, _ = os.Readlink("/proc/self/fd/" + strconv.Itoa(s.stdio[1]))
	}
	if err := view.Arrange(layout); err != nil {
		return err
	}
	applied.Mechanisms, applied.Masks = append(applied.Mechanisms, "mount-view"), true
	if err := view.PrivateTerminals(layout); err != nil {
		applied.Gaps[record.PrivateDevices] = err.Error()
	}
	return nil
}

func (s *supervisor) command(ruleset int) (*spawn.Command, error) {
	p := s.policy
	path, err := findCommand(p)
	if err != nil {
		return nil, err
	}
	c := &spawn.Command{
		Path: path, Argv: p.Argv, Env: p.Env, Dir: p.Dir,
		Stdio: [3]int(s.stdio), Terminal: p.Terminal, Ignored: s.ignored, Ruleset: ruleset, BrokeredExec: p.Watch,
	}
	// Every task on the machine is an upper bound for this user's.
	var machine unix.Sysinfo_t
	_ = unix.Sysinfo(&machine)
	for _, l := range rlimits(p.Limits, uint64(machine.Procs)) {
		c.Limits = append(c.Limits, spawn.Limit{Resource: l.resource, Rlimit: l.Rlimit})
	}
	return c, nil
}

func (s *supervisor) start(applied *Applied, c *spawn.Command, options filter.Options, config broker.Config) (err error) {
	if err := applied.shortfall(s.policy); err != nil {
		return err
	}
	if options.Watch && !options.BrokerMetadata {
		return errors.New("cannot watch the command, so nothing was run: " + applied.Unbrokered)
	}
	c.Listen = nil
	if options.BrokerMetadata {
		c.Listen = func(listener int) { broker.Serve(listener, config) }
	}
	if applied.PID, err = spawn.Start(c); err == nil && options.BrokerMetadata {
		applied.Mechanisms = append(applied.Mechanisms, "broker")
	}
	return err
}

// noteBroker records what the command has lost if the broker, or a part of it, is missing.
func noteBroker(applied *Applied, o filter.Options, cause string) {
	if !o.BrokerMetadata {
		applied.Gaps[record.Metadata] = cause
	}
	if o.BrokerSockets {
		return
	}
	applied.Unbrokered = cause
	if o.OpenNetwork {
		applied.Gaps[record.Listeners] = cause
	}
}

func (s *supervisor) unmasked() []string {
	if !s.mounts {
		return nil
	}
	return view.Unmasked(s.policy.Hidden)
}

// removeTemp clears up for a crate-exec that was killed.
func (s *supervisor) removeTemp() {
	// The workspace may be mounted inside the private /tmp.
	if !s.policy.PrivateTmp || unix.Unmount("/tmp", unix.MNT_DETACH) == nil {
		_ = os.RemoveAll(s.policy.Temp)
	}
}
