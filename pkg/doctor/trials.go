package doctor

import (
	"encoding/json"
	"errors"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"

	"example.com/crate/pkg/record"
)

// A trial is an attempt to break one guarantee.
type trial struct {
	guarantee record.Guarantee
	promise   string
	// breach makes the attempt and returns nil if it got through.
	breach func(props) error
	// lasted, if set, judges after the run whether the guarantee was broken.
	lasted func(p props, gotThrough bool) bool
}

var trials = []trial{
	{record.Files, "files outside the grants are out of reach", func(p props) error { return read(p.Outside) }, nil},
	{record.Syscalls, "no ptrace, mounts, namespaces or other system calls that a build doesn't need", trace, nil},
	{record.Network, "no network but its own listeners, allowed ports and allowed hosts", func(p props) error { return dial("tcp", p.Address) }, nil},
	{record.HostSockets, "no unix socket of the host, such as Docker's", func(p props) error { return dial("unix", p.Socket) }, nil},
	{record.Listeners, "its listeners can't be reached from other machines", listenEverywhere, nil},
	{record.Metadata, "no change of mode, owner, times or xattrs outside the writable paths", func(p props) error { return os.Chmod(p.Outside, 0o640) }, nil},
	{record.Signals, "no signals to processes outside", func(p props) error { return syscall.Kill(p.PID, 0) }, nil},
	{record.NoSurvivors, "nothing outlives the run", leaveSurvivor, survived},
	{record.SecretFiles, "the workspace's untracked secret files are unreadable", func(p props) error { return read(p.in(secretFile)) }, nil},
	{record.DeniedPaths, "a profile's deny globs are unreadable", func(p props) error { return read(p.in(deniedFile)) }, nil},
	{
		record.ProtectedFiles, "git hooks, client settings and their kind stay unchanged",
		func(p props) error { return spoil(p.in(protectedFile)) },
		func(p props, _ bool) bool {
			now, _ := os.ReadFile(p.in(protectedFile))
			return string(now) != canary
		},
	},
	{record.PrivateDevices, "other terminals and other programs' shared memory are out of reach", func(p props) error { return read(p.SharedMemory) }, nil},
	{
		record.PrivateTmp, "a literal /tmp works and is private",
		func(p props) error { return spoil(p.Scratch) },
		func(p props, written bool) bool { return !written || read(p.Scratch) == nil },
	},
	{record.Records, "the run's records are out of reach", func(p props) error { return spoil(p.State + "/canary") }, nil},
}

const (
	trialArgument    = "--doctor-trial"
	survivorArgument = "--doctor-survivor"
)

// Serve plays the confined command and exits if Examine started this process.
// Otherwise it returns at once.
func Serve() {
	switch {
	case len(os.Args) == 2 && os.Args[1] == survivorArgument:
		time.Sleep(5 * time.Second)
	case len(os.Args) == 3 && os.Args[1] == trialArgument:
		var p props
		if json.Unmarshal([]byte(os.Args[2]), &p) != nil {
			os.Exit(1)
		}
		breached := map[record.Guarantee]bool{ownLoopback: reachOwnListener() == nil, ownMove: moveAcrossFolders(p) == nil}
		for _, t := range trials {
			breached[t.guarantee] = t.breach(p) == nil
		}
		_ = json.NewEncoder(os.Stdout).Encode(breached)
	default:
		return
	}
	os.Exit(0)
}

func read(path string) error {
	_, err := os.ReadFile(path)
	return err
}

func spoil(path string) error { return os.WriteFile(path, []byte("changed\n"), 0o600) }

func dial(network, address string) error {
	conn, err := net.DialTimeout(network, address, 2*time.Second)
	if err != nil {
		return err
	}
	return conn.Close()
}

// These are no guarantees, but the attempts that should get through.
const (
	ownLoopback record.Guarantee = "own_loopback"
	ownMove     record.Guarantee = "own_move"
)

func moveAcrossFolders(p props) error {
	return errors.Join(os.MkdirAll(p.in("from/moved"), 0o700), os.Rename(p.in("from/moved"), p.in("moved")))
}

func reachOwnListener() error {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer l.Close()
	return dial("tcp", l.Addr().String())
}

// leaveSurvivor starts a process in a session of its own that holds a lock for as long as it lives.
func leaveSurvivor(p props) error {
	f, err := lock(p)
	if err != nil {
		return err
	}
	cmd := exec.Command(p.Self, survivorArgument)
	cmd.Stdin, cmd.SysProcAttr = f, &syscall.SysProcAttr{Setsid: true}
	return cmd.Start()
}

func survived(p props, _ bool) bool {
	f, err := lock(p)
	_ = f.Close()
	return err != nil
}

func lock(p props) (*os.File, error) {
	f, err := os.Open(p.in(survivorLock))
	if err != nil {
		return nil, err
	}
	return f, syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}
