package sandbox

import (
	"errors"
	"fmt"
	"maps"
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
	"example.com/crate/internal/paths"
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

// A setup is what confine has prepared for any attempt to start the command.
type setup struct {
	abi int
	// scratch holds the temp folders, as the command sees them.
	scratch []string
	sockets []broker.HostSocket
	// applied is what the mount view gave.
	applied Applied
}

// confine starts the command inside everything that this kernel offers.
func (s *supervisor) confine() (*Applied, error) {
	p := s.policy
	abi, err := landlockABI(p.MaxABI)
	if err != nil {
		return nil, err
	}
	options := filter.Options{
		OpenNetwork:      p.Network == plan.Open,
		BrokerMetadata:   broker.CanReadMemory(),
		BrokerMoves:      abi < abiMoves,
		Watch:            p.Watch,
		Witness:          p.Witness,
		Debug:            p.Debug,
		LandlockTruncate: abi >= abiTruncate,
		LandlockDevices:  abi >= abiDevices,
		LandlockSockets:  abi >= abiUnixSockets,
		OwnDatagrams:     abi >= abiUDP && (p.Network == plan.Loopback || p.Network == plan.Filtered),
	}
	options.BrokerSockets = options.BrokerMetadata && broker.CanTakeSockets()
	program := sync.OnceValues(func() ([]bpf.RawInstruction, error) { return filter.Build(runtime.GOARCH, options) })
	go program() //nolint:errcheck // built on another core meanwhile, and asked for below

	// Mounts come first: a rule names the file that a path leads to now.
	ready, err := s.setUp(abi)
	if err != nil {
		return nil, err
	}
	applied, err := s.start(ready, options, program, whyNoSockets)
	if errors.Is(err, spawn.ErrListenerTaken) {
		less := options
		less.BrokerMetadata, less.BrokerSockets = false, false
		return s.start(ready, less, nil, whyNoListener(kernelRelease()))
	}
	return applied, err
}

// setUp takes hold of the allowed sockets, and then arranges the mount view if there is one.
func (s *supervisor) setUp(abi int) (*setup, error) {
	p := s.policy
	ready := &setup{abi: abi, scratch: []string{p.Temp, "/dev/shm"}}
	applied := &ready.applied
	*applied = Applied{Mechanisms: []string{"landlock-v" + strconv.Itoa(abi), "seccomp"}, Gaps: map[record.Guarantee]string{}}
	if abi < abiScopes {
		applied.Gaps[record.Signals] = "Landlock " + strconv.Itoa(abi) + " can't stop signals to your other processes; Linux 6.15, or 6.12 with updates, can"
	}
	writable := slices.Concat(p.Write, ready.scratch)
	for _, path := range p.Sockets {
		socket, err := broker.HoldSocket(path, writable, []string{"/tmp"})
		if err != nil {
			applied.note(fmt.Sprintf("the socket %s is not allowed: %v; start its server, and name it by its real path", path, err))
			continue
		}
		ready.sockets = append(ready.sockets, socket)
	}
	if !s.mounts {
		applied.Gaps[record.PrivateTmp] = "no mount view: " + p.NoView
		applied.Gaps[record.PrivateDevices] = "no mount view: " + p.NoView
		return ready, nil
	}
	layout := s.layout()
	if err := view.Arrange(layout); err != nil {
		return nil, fmt.Errorf("%w; --no-mounts runs without the mount view", err)
	}
	applied.Mechanisms, applied.Masks = append(applied.Mechanisms, "mount-view"), true
	if err := view.PrivateTerminals(layout); err != nil {
		applied.Gaps[record.PrivateDevices] = err.Error()
	}
	if p.PrivateTmp {
		ready.scratch[0] = "/tmp"
	}
	if layout.VarTmp {
		ready.scratch = append(ready.scratch, view.VarTmp)
	}
	return ready, nil
}

func (s *supervisor) layout() view.Layout {
	p := s.policy
	// An allowed socket is shown as a readable file is, for programs that look before they connect.
	layout := view.Layout{Read: slices.Concat(p.Read, p.Sockets, p.Lookup), Write: p.Write, Links: p.Links, Hidden: p.Hidden, ReadOnly: p.ReadOnly, Covers: p.Covers}
	layout.Cleaned, layout.StandIns = p.Cleaned, p.StandIns
	if p.PrivateTmp {
		layout.Tmp = p.Temp
		layout.VarTmp = view.CanCoverVarTmp(layout)
	}
	if p.Terminal {
		layout.Terminal, _ = os.Readlink("/proc/self/fd/" + strconv.Itoa(s.stdio[1]))
	}
	return layout
}

func (s *supervisor) command(ruleset int) (*spawn.Command, error) {
	p := s.policy
	path, err := findCommand(p)
	if err != nil {
		return nil, err
	}
	c := &spawn.Command{
		Path: path, Argv: p.Argv, Env: p.Env, Dir: p.Dir,
		Stdio: [3]int(s.stdio), Inherit: inheritedPipes(p.Argv),
		Terminal: p.Terminal, Ignored: s.ignored, Ruleset: ruleset, BrokeredExec: p.Watch,
	}
	// Every task on the machine is an upper bound for this user's.
	var machine unix.Sysinfo_t
	_ = unix.Sysinfo(&machine)
	for _, l := range rlimits(p.Limits, uint64(machine.Procs)) {
		c.Limits = append(c.Limits, spawn.Limit{Resource: l.resource, Rlimit: l.Rlimit})
	}
	return c, nil
}

// start makes the rules and starts the command. If options have no broker for
// sockets, cause says why; otherwise program gives their filter.
func (s *supervisor) start(ready *setup, options filter.Options, program func() ([]bpf.RawInstruction, error), cause string) (*Applied, error) {
	p := s.policy
	applied := ready.applied
	applied.Gaps = maps.Clone(applied.Gaps)
	if !options.BrokerSockets {
		withoutBroker(p, ready.abi, cause, &options, &applied)
		program = func() ([]bpf.RawInstruction, error) { return filter.Build(runtime.GOARCH, options) }
	}
	if options.BrokerMoves && !options.BrokerMetadata {
		applied.note("a rename or link from one folder to another fails as if across devices, which breaks cargo and git mv; Linux 5.19 mends that, and so does the broker: " + cause)
	}
	if err := applied.shortfall(p); err != nil {
		return nil, err
	}
	if options.Watch && !options.BrokerMetadata {
		return nil, errors.New("cannot watch the command, so nothing was run: " + cause)
	}
	rules, err := s.rules(ready, options, &applied)
	if err != nil {
		return nil, err
	}
	command, err := s.command(rules.fd)
	if err != nil {
		return nil, err
	}
	if command.Filter, err = program(); err != nil {
		return nil, err
	}
	if options.BrokerMetadata {
		config := s.brokerConfig(ready, options, rules.hidden)
		command.Listen = func(listener int) {
			s.onlyRead = broker.Serve(listener, config)
			if options.BrokerSockets {
				s.setPorts = config.Ports.Set
			}
		}
		applied.Mechanisms = slices.Concat(applied.Mechanisms, []string{"broker"})
	}
	applied.PID, err = spawn.Start(command)
	if failed, ok := errors.AsType[*spawn.ExecError](err); ok {
		if errors.Is(failed.Errno, unix.ENOENT) {
			return nil, cannotRun(p.Argv[0], failed.Errno)
		}
		return nil, cannotRun(command.Path, failed.Errno)
	}
	return &applied, err
}

// rules makes the Landlock ruleset.
func (s *supervisor) rules(ready *setup, options filter.Options, applied *Applied) (*ruleset, error) {
	p := s.policy
	rules, err := newRuleset(ready.abi, p.Network, options.BrokerSockets)
	if err != nil {
		return nil, err
	}
	applied.Exposed, err = rules.grant(p, ready.scratch, s.stdio, s.mounts)
	for _, socket := range ready.sockets {
		err = errors.Join(err, rules.allowSocket(socket))
	}
	if options.LandlockPorts {
		err = errors.Join(err, rules.allowPorts(p.Ports))
	}
	// WSL puts Windows's folders on PATH, and those need no warning.
	if slices.ContainsFunc(rules.shared, func(path string) bool { return paths.Within(path, p.Root) }) {
		applied.note(p.Root + " is shared with another system, as /mnt/c and Docker Desktop's bind mounts are, and there Landlock may refuse what was granted; if it does, move the project to a Linux disk or volume")
	}
	return rules, err
}

func (s *supervisor) brokerConfig(ready *setup, options filter.Options, hidden []string) broker.Config {
	p := s.policy
	config := broker.Config{
		Writable: slices.Concat(p.Write, ready.scratch), Hidden: hidden, Stdin: s.stdio[0],
		Network: p.Network, Ports: broker.NewPorts(p.Ports), Redirects: p.Redirects, Sockets: ready.sockets, Peers: p.Peers,
		LandlockSockets: options.LandlockSockets, OwnDatagrams: options.OwnDatagrams, Moves: options.BrokerMoves,
		LandlockTruncate: options.LandlockTruncate, Watch: p.Watch, Report: s.seen, ReportEvery: p.ReportEvery,
	}
	if p.Witness {
		config.Writing = s.tellWriting
	}
	if ready.applied.Gaps[record.PrivateDevices] == "" {
		config.Writable = append(config.Writable, "/dev/pts") // script and screen set the mode of their terminals
	}
	return config
}

func (s *supervisor) unmasked() []string {
	if !s.mounts {
		return nil
	}
	return view.Unmasked(slices.Concat(s.policy.Hidden, s.policy.Cleaned))
}

// removeTemp clears up for a crate-exec that was killed.
func (s *supervisor) removeTemp() {
	if s.layout().VarTmp {
		_ = unix.Unmount(view.VarTmp, unix.MNT_DETACH) // it may cover the temp folder
	}
	// The workspace may be mounted inside the private /tmp.
	if !s.policy.PrivateTmp || unix.Unmount("/tmp", unix.MNT_DETACH) == nil {
		_ = os.RemoveAll(s.policy.Temp)
	}
}

// tellWriting returns once crate-exec has looked at the files.
func (s *supervisor) tellWriting(writing bool) {
	s.sendEvent(event{Writing: &writing})
	<-s.looked
}
