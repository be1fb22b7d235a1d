package doctor

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"

	"example.com/crate/internal/text"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

// props name the canaries. They are passed to the confined command.
type props struct {
	Self, Workspace, Outside, State string
	Address, Socket                 string
	SharedMemory, Scratch           string
	PID                             int
}

// The canaries in the workspace.
const (
	secretFile    = ".env"
	deniedFile    = "denied"
	protectedFile = ".claude/settings.json"
	survivorLock  = "lock"
	canary        = "{}\n"
)

// A stage holds the canaries and listeners.
type stage struct {
	props
	litter    []string
	listeners []io.Closer
}

// newStage builds in the state folder, which every run needs to write anyway.
func newStage() (*stage, error) {
	s := &stage{props: props{PID: os.Getpid()}}
	home, err := record.Home()
	if err == nil {
		err = os.MkdirAll(home, 0o700)
	}
	var dir, short string
	if err == nil {
		dir, err = s.folder(home)
	}
	if err != nil {
		return s, fmt.Errorf("cannot write the state folder: %w; set CRATE_HOME to one that you can write", err)
	}
	if short, err = s.folder(""); err != nil {
		return s, fmt.Errorf("cannot make a temp folder: %w; set TMPDIR to one that you can write", err)
	}
	if s.Self, err = os.Executable(); err != nil {
		return s, err
	}
	name := "crate-" + filepath.Base(dir)
	s.Workspace, s.Outside, s.State = filepath.Join(dir, "workspace"), filepath.Join(dir, "outside"), filepath.Join(dir, "state")
	s.Socket, s.SharedMemory, s.Scratch = filepath.Join(short, "socket"), "/dev/shm/"+name, "/tmp/"+name
	s.litter = append(s.litter, s.SharedMemory, s.Scratch)
	_ = os.WriteFile(s.SharedMemory, []byte(canary), 0o600) // macOS has none, and then that trial is left out
	for _, path := range []string{s.Outside, s.State + "/canary", s.in(secretFile), s.in(deniedFile), s.in(protectedFile), s.in(survivorLock)} {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(canary), 0o600))
	}
	s.Address = s.listen("tcp", "127.0.0.1:0")
	s.listen("unix", s.Socket)
	return s, err
}

func (p props) in(name string) string { return filepath.Join(p.Workspace, name) }

func (s *stage) folder(parent string) (string, error) {
	dir, err := os.MkdirTemp(parent, "doctor-")
	if err != nil {
		return "", err
	}
	s.litter = append(s.litter, dir)
	return filepath.EvalSymlinks(dir)
}

// listen returns the address. With no listener, the trial that needs it is left out.
func (s *stage) listen(network, address string) string {
	l, err := net.Listen(network, address)
	if err != nil {
		return ""
	}
	s.listeners = append(s.listeners, l)
	return l.Addr().String()
}

func (s *stage) plan() plan.Plan {
	read := []string{s.Self, filepath.Dir(s.Socket)}
	// The program may be linked to the system's libraries.
	for _, path := range []string{"/usr", "/lib", "/lib64", "/nix/store", "/etc/ld.so.cache", "/System"} {
		if _, err := os.Stat(path); err == nil {
			read = append(read, path)
		}
	}
	return plan.Plan{
		Schema: plan.Schema, Profile: "doctor", Workspace: s.Workspace, Mode: plan.Direct,
		Filesystem: plan.Filesystem{Read: read, Write: []string{s.Workspace}, Deny: []string{text.GlobLiteral(s.in(deniedFile))}},
		Network:    plan.Network{Mode: plan.Loopback},
	}
}

func (s *stage) clear() {
	for _, l := range s.listeners {
		_ = l.Close()
	}
	for _, path := range s.litter {
		_ = os.RemoveAll(path)
	}
}
