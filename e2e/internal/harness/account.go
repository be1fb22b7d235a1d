package harness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// OrdinaryID is the user and group that root's tests drop to. It is not 65534,
// which is also how an unmapped id looks inside a user namespace.
const OrdinaryID = 4242

// patience ends a command that hangs. It is far beyond any honest run, a cold build included.
const patience = 15 * time.Minute

func ordinary() *syscall.Credential {
	return &syscall.Credential{Uid: OrdinaryID, Gid: OrdinaryID}
}

// An Account is a user with an empty home folder and an empty project.
type Account struct {
	// Home, Project and Outside are sibling folders. No profile grants Outside.
	Home, Project, Outside string
	// Cwd is where commands start: Project, until a test changes it.
	Cwd string
	// Env is the whole environment of commands; a later entry wins.
	Env []string

	t    testing.TB
	base string
	user *syscall.Credential
}

// New returns an account for the user who runs the tests.
func New(t testing.TB) *Account {
	t.Helper()
	return newAccount(t, nil)
}

// NewOrdinary returns an account that is not root, whoever runs the tests.
func NewOrdinary(t testing.TB) *Account {
	t.Helper()
	if IsRoot() {
		return newAccount(t, ordinary())
	}
	return newAccount(t, nil)
}

// EachUser runs test in parallel subtests: as an ordinary user and, when the
// tests run as root, as root.
func EachUser(t *testing.T, test func(*testing.T, *Account)) {
	t.Helper()
	t.Run("user", func(t *testing.T) { t.Parallel(); test(t, NewOrdinary(t)) })
	if IsRoot() {
		t.Run("root", func(t *testing.T) { t.Parallel(); test(t, New(t)) })
	}
}

func newAccount(t testing.TB, user *syscall.Credential) *Account {
	t.Helper()
	base := Dir(t)
	a := &Account{
		Home: filepath.Join(base, "home"), Project: filepath.Join(base, "project"), Outside: filepath.Join(base, "outside"),
		t: t, base: base, user: user,
	}
	a.Cwd = a.Project
	a.Env = environment(Bin(t), a.Home, user != nil)
	for _, dir := range []string{a.Home, a.Project, a.Outside} {
		must(t, os.Mkdir(dir, 0o755))
	}
	a.Own(base)
	return a
}

// IsRoot reports whether the account's commands run as root.
func (a *Account) IsRoot() bool { return IsRoot() && a.user == nil }

// Setenv sets a variable for later commands.
func (a *Account) Setenv(name, value string) { a.Env = append(a.Env, name+"="+value) }

// Getenv returns a variable as commands see it.
func (a *Account) Getenv(name string) string {
	for _, entry := range slices.Backward(a.Env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Path resolves a name that is absolute, starts with ~/ or is relative to Project.
func (a *Account) Path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(a.Home, rest)
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(a.Project, name)
}

// Write makes a file and its folders as the account's own, and returns its
// path. A file that starts with #! is executable.
func (a *Account) Write(name, content string) string {
	a.t.Helper()
	path := a.Path(name)
	must(a.t, os.MkdirAll(filepath.Dir(path), 0o755))
	mode := fs.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	// A parallel test's fork would hold the open file, and running it would give ETXTBSY.
	syscall.ForkLock.RLock()
	err := os.WriteFile(path, []byte(content), mode)
	syscall.ForkLock.RUnlock()
	must(a.t, err)
	if a.user != nil {
		must(a.t, os.Lchown(path, OrdinaryID, OrdinaryID))
		for dir := filepath.Dir(path); strings.HasPrefix(dir, a.base); dir = filepath.Dir(dir) {
			must(a.t, os.Lchown(dir, OrdinaryID, OrdinaryID))
		}
	}
	return path
}

// Read returns a file's content.
func (a *Account) Read(name string) string {
	a.t.Helper()
	data, err := os.ReadFile(a.Path(name))
	must(a.t, err)
	return string(data)
}

// Exists reports whether anything, even a dangling link, has that name.
func (a *Account) Exists(name string) bool {
	_, err := os.Lstat(a.Path(name))
	return err == nil
}

// Own gives the account a tree that the test made by other means than Write.
func (a *Account) Own(name string) {
	a.t.Helper()
	if a.user == nil {
		return
	}
	must(a.t, filepath.WalkDir(a.Path(name), func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, OrdinaryID, OrdinaryID)
	}))
}

// Command prepares a program from the account's PATH. It is killed when the
// test ends.
func (a *Account) Command(name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(a.t.Context(), patience)
	a.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, a.find(name), args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = a.Cwd, slices.Clone(a.Env), 30*time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: a.user}
	return cmd
}

func (a *Account) find(name string) string {
	if strings.Contains(name, "/") {
		return name
	}
	for _, dir := range filepath.SplitList(a.Getenv("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path
		}
	}
	return name
}

// Run runs a program to its end.
func (a *Account) Run(name string, args ...string) Result {
	a.t.Helper()
	return a.Output(a.Command(name, args...))
}

// Sh runs a script with sh -c; args are $1 and on.
func (a *Account) Sh(script string, args ...string) Result {
	a.t.Helper()
	return a.Run("sh", append([]string{"-c", script, "sh"}, args...)...)
}

// Output runs a prepared command, perhaps with Stdin set, to its end.
func (a *Account) Output(cmd *exec.Cmd) Result {
	a.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	code, err := ExitCode(cmd.Run())
	r := Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: code, t: a.t, args: cmd.Args}
	if err != nil {
		a.t.Fatalf("%v\n%v", err, r)
	}
	return r
}

// ExitCode reads the error of a finished command as a shell would: 128+n for a
// signal. Any other error is returned.
func ExitCode(err error) (int, error) {
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return 0, err
	}
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return exit.ExitCode(), nil
}

// A Result is what a command printed and how it ended.
type Result struct {
	Stdout, Stderr string
	Code           int

	t    testing.TB
	args []string
}

func (r Result) String() string {
	return fmt.Sprintf("%q exited %d\nstdout:\n%s\nstderr:\n%s", r.args, r.Code, r.Stdout, r.Stderr)
}

// OK ends the test unless the command exited 0.
func (r Result) OK() Result {
	r.t.Helper()
	return r.Exits(0)
}

// Exits ends the test unless the command exited with code.
func (r Result) Exits(code int) Result {
	r.t.Helper()
	if r.Code != code {
		r.t.Fatalf("want exit %d: %v", code, r)
	}
	return r
}

// Says fails the test unless each text is on stdout or stderr.
func (r Result) Says(texts ...string) Result {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.Stdout, text) && !strings.Contains(r.Stderr, text) {
			r.t.Errorf("want %q in the output: %v", text, r)
		}
	}
	return r
}
