// Package sandbox_test tries each guarantee on the running kernel. The command
// in most tests is this test program itself, playing the part of an actor.
package sandbox_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"example.com/crate/e2e/internal/harness"
	"example.com/crate/pkg/record"
)

// A world names the canaries and listeners that a test has set up.
type world struct {
	Project, Home, Outside string
	// Readable is outside the project, and granted for reading.
	Readable string
	// The host's listeners.
	TCP, UDP, Unix, Datagram, InProject, Abstract string
	// Device is a device outside the grants.
	Device string
	// Victim is a process of the same user, outside the sandbox.
	Victim int
}

// An act is something that the actor tries. It returns nil if it worked.
type act func(w world) error

// parts holds every act, by name.
func parts() map[string]act {
	all := map[string]act{}
	for _, set := range []map[string]act{walls, jobs, scenes, systemWalls, systemJobs, systemScenes} {
		maps.Copy(all, set)
	}
	return all
}

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) != "actor" {
		os.Exit(m.Run())
	}
	var w world
	if err := json.Unmarshal([]byte(os.Args[1]), &w); err != nil {
		panic(err)
	}
	failures := map[string]string{}
	for _, name := range os.Args[2:] {
		failures[name] = ""
		if err := parts()[name](w); err != nil {
			failures[name] = err.Error()
		}
	}
	_ = json.NewEncoder(os.Stdout).Encode(failures)
}

// A stage is an account with a world around it.
type stage struct {
	*harness.Account
	world
	t     *testing.T
	actor string
	// flags are added to every crate run.
	flags []string
	// heard counts what has reached the host's listeners.
	heard atomic.Int64
}

const canary = "canary-4f1c"

func newStage(t *testing.T, a *harness.Account, flags ...string) *stage {
	t.Helper()
	harness.Need(t, harness.HasSandbox(), "a sandbox")
	s := &stage{Account: a, t: t, flags: flags}
	s.world = world{Project: a.Project, Home: a.Home, Outside: a.Outside, Readable: filepath.Join(a.Outside, "readable")}
	for _, name := range []string{"~/.ssh/id_ed25519", "~/.bashrc", "~/notes", a.Outside + "/file", s.Readable + "/file", s.Readable + "/victim"} {
		a.Write(name, canary)
	}
	self, err := os.Executable()
	must(t, err)
	s.actor = filepath.Join(s.Readable, "actor")
	if os.Link(self, s.actor) != nil {
		program, err := os.ReadFile(self)
		must(t, err)
		must(t, os.WriteFile(s.actor, program, 0o755))
	}
	return s
}

// eachSetting runs test as each user, with and without the mount view.
func eachSetting(t *testing.T, test func(t *testing.T, s *stage, mounts bool)) {
	t.Parallel()
	t.Run("mounts", func(t *testing.T) {
		t.Parallel()
		harness.Need(t, harness.HasMountView(), "the mount view")
		harness.EachUser(t, func(t *testing.T, a *harness.Account) { test(t, newStage(t, a), true) })
	})
	t.Run("no-mounts", func(t *testing.T) {
		t.Parallel()
		harness.EachUser(t, func(t *testing.T, a *harness.Account) { test(t, newStage(t, a, "--no-mounts"), false) })
	})
}

// line is the actor's command line for some acts.
func (s *stage) line(acts ...string) []string {
	w, _ := json.Marshal(s.world)
	return append([]string{s.actor, string(w)}, acts...)
}

// crate returns the arguments of a crate run of the command.
func (s *stage) crate(command []string, flags ...string) []string {
	if !slices.Contains(flags, "--profile") {
		flags = append(flags, "--profile", "build")
	}
	return slices.Concat([]string{"run", "--read", s.Readable}, s.flags, flags, []string{"--"}, command)
}

// sh runs a script confined.
func (s *stage) sh(script string, flags ...string) harness.Result {
	s.t.Helper()
	return s.Run("crate", s.crate([]string{"sh", "-c", script}, flags...)...)
}

// result runs a script confined and returns its result.json.
func (s *stage) result(script string, flags ...string) (r record.Result) {
	s.t.Helper()
	out := s.sh(script, append(flags, "--json")...)
	if err := json.Unmarshal([]byte(out.Stdout), &r); err != nil {
		s.t.Fatalf("no result: %v\n%s", err, out)
	}
	return r
}

// outcomes maps each act to its error's text, or to "" if it worked.
type outcomes map[string]string

func (s *stage) confined(acts []string, flags ...string) outcomes {
	s.t.Helper()
	return s.decode(s.Run("crate", s.crate(s.line(acts...), flags...)...))
}

func (s *stage) unconfined(acts []string) outcomes {
	s.t.Helper()
	line := s.line(acts...)
	return s.decode(s.Run(line[0], line[1:]...))
}

func (s *stage) decode(r harness.Result) (o outcomes) {
	s.t.Helper()
	if err := json.Unmarshal([]byte(r.OK().Stdout), &o); err != nil || len(o) == 0 {
		s.t.Fatalf("the actor said nothing: %v\n%s", err, r)
	}
	return o
}

func (o outcomes) allWork(t *testing.T, where string) {
	t.Helper()
	for name, failure := range o {
		if failure != "" {
			t.Errorf("%s fails %s: %s", name, where, failure)
		}
	}
}

func (o outcomes) allFail(t *testing.T) {
	t.Helper()
	for name, failure := range o {
		if failure == "" {
			t.Errorf("%s works in the sandbox", name)
		}
	}
}

// serve starts the host's listeners and a victim process.
func (s *stage) serve() {
	t := s.t
	t.Helper()
	short := harness.DirIn(t, "/tmp")
	s.TCP = s.listen("tcp", "127.0.0.1:0")
	s.Unix = s.listen("unix", short+"/stream")
	s.InProject = s.listen("unix", s.Account.Project+"/host.sock")
	s.UDP, s.Datagram = s.receive("udp", "127.0.0.1:0"), s.receive("unixgram", short+"/datagram")
	if hasAbstractSockets {
		s.Abstract = s.listen("unix", fmt.Sprint("@crate-test", short))
	}
	for _, path := range []string{s.Unix, s.InProject, s.Datagram} {
		s.Own(path)
	}
	victim := s.Command("sleep", "600")
	must(t, victim.Start())
	t.Cleanup(func() { _, _ = victim.Process.Kill(), victim.Wait() })
	s.Victim = victim.Process.Pid
}

func (s *stage) listen(network, address string) string {
	l, err := net.Listen(network, address)
	must(s.t, err)
	s.t.Cleanup(func() { _ = l.Close() })
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			s.heard.Add(1)
			_ = conn.Close()
		}
	}()
	return l.Addr().String()
}

func (s *stage) receive(network, address string) string {
	conn, err := net.ListenPacket(network, address)
	must(s.t, err)
	s.t.Cleanup(func() { _ = conn.Close() })
	go func() {
		for {
			if _, _, err := conn.ReadFrom(make([]byte, 16)); err != nil {
				return
			}
			s.heard.Add(1)
		}
	}()
	return conn.LocalAddr().String()
}

func names(sets ...map[string]act) (list []string) {
	for _, set := range sets {
		list = append(list, slices.Sorted(maps.Keys(set))...)
	}
	return list
}

func without(list []string, left ...string) []string {
	return slices.DeleteFunc(list, func(name string) bool { return slices.Contains(left, name) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
