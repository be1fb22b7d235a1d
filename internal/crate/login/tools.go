package login

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"example.com/crate/internal/config"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/text"
)

// patience allows for a keychain's dialog, or a touch of a hardware key.
const patience = time.Minute

// Tools runs the user's own programs outside the sandbox: away from the
// project, with no terminal, and never from a folder that a command can write.
type Tools struct {
	environ, path, writable []string
}

// NewTools takes the user's own environment, and what a command can write.
func NewTools(environ, writable []string) Tools {
	t := Tools{writable: writable}
	for _, dir := range filepath.SplitList(Getenv(environ, "PATH")) {
		if t.safe(dir) {
			t.path = append(t.path, dir)
		}
	}
	for _, entry := range environ {
		switch name, value, _ := strings.Cut(entry, "="); name {
		case "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "PWD", "PYTHONPATH", "NODE_PATH", "NODE_OPTIONS":
			// These lead git into the project, or an interpreter to its code.
		case "HOME", "SSH_AUTH_SOCK", "PATH":
			t.environ = append(t.environ, entry)
		default:
			t.environ = append(t.environ, name+"="+t.withoutWritable(name, value))
		}
	}
	return t.with("PATH="+strings.Join(t.path, ":"), "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=0")
}

// safe reports whether no command can change what a path leads to.
func (t Tools) safe(path string) bool {
	if !filepath.IsAbs(path) {
		return false
	}
	to := paths.NewResolver(t.writable...).Resolve(path)
	return !to.Tainted && !paths.WithinAny(to.Path, t.writable)
}

// withoutWritable gives a variable's value less what a command can write. Too
// many variables name a program, a library or a settings file to list them.
func (t Tools) withoutWritable(name, value string) string {
	if strings.HasPrefix(name, "GIT_CONFIG_KEY_") || !t.namesWritable(value) { // git stops at an empty key
		return value
	}
	if !strings.HasSuffix(name, "PATH") && !strings.HasSuffix(name, "_DIRS") && name != "SSL_CERT_DIR" {
		return ""
	}
	return strings.Join(slices.DeleteFunc(filepath.SplitList(value), t.namesWritable), ":")
}

// namesWritable reports whether a path, a list of paths or a command line names something that a command can change.
func (t Tools) namesWritable(line string) bool {
	// A path may hold spaces, and the user's may be quoted.
	for _, breaks := range []string{":", `"'`, "\"' \t\n!=:;,&|()<>`"} {
		for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(breaks, r) }) {
			word = inHome(strings.NewReplacer("$HOME/", "~/", "${HOME}/", "~/").Replace(word))
			if filepath.IsAbs(word) && !paths.Within(word, "/dev") && !t.safe(word) {
				return true
			}
		}
	}
	return false
}

// Getenv gives a variable as the user's programs see it.
func (t Tools) Getenv(name string) string { return Getenv(t.environ, name) }

// with gives Tools that have more variables.
func (t Tools) with(variables ...string) Tools {
	t.environ = slices.Concat(t.environ, variables)
	return t
}

// Command prepares a program. It ends with ctx, and so does all that it started.
func (t Tools) Command(ctx context.Context, argv ...string) *exec.Cmd {
	cmd := &exec.Cmd{Args: argv, Err: fmt.Errorf("%s is not installed, or only where the command can write", argv[0])}
	candidates := argv[:1]
	if !strings.Contains(argv[0], "/") {
		candidates = nil
		for _, dir := range t.path {
			candidates = append(candidates, filepath.Join(dir, argv[0]))
		}
	}
	for _, path := range candidates {
		if _, err := exec.LookPath(path); err == nil && t.safe(path) {
			cmd = exec.CommandContext(ctx, path, argv[1:]...)
			cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
			break
		}
	}
	cmd.Dir, cmd.Env, cmd.WaitDelay = "/", t.environ, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// output runs a program to its end. An error has the last line of its complaint.
func (t Tools) output(input string, argv ...string) (string, error) {
	return t.outputUntil(context.Background(), input, argv...)
}

func (t Tools) outputUntil(ctx context.Context, input string, argv ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cmd := t.Command(ctx, argv...)
	if cmd.Err != nil {
		return "", cmd.Err
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	err := cmd.Run()
	// A helper may leave a daemon behind that holds its output open.
	if cmd.ProcessState != nil && cmd.ProcessState.Success() {
		return stdout.String(), nil
	}
	complaint := strings.TrimSpace(stderr.String())
	return "", fmt.Errorf("%s: %w: %s", argv[0], err, text.Shorten(complaint[strings.LastIndexByte(complaint, '\n')+1:], 200))
}

// secret runs a program that prints one on its first line.
func (t Tools) secret(variables []string, argv ...string) (Secret, error) {
	out, err := t.with(variables...).output("", argv...)
	line, _, _ := strings.Cut(out, "\n")
	return Secret{Value: strings.TrimSpace(line)}, err
}

// Key runs a shell line of the user's that prints a key.
func (t Tools) Key(line string) (string, error) {
	if t.namesWritable(line) {
		return "", errors.New("it names a file that a sandboxed command can write; move that outside the project")
	}
	secret, err := t.secret(nil, "/bin/sh", "-c", line)
	return secret.Value, err
}

// A file is one of a tool's settings files.
type file struct{ path, text string }

// read gives those of the files that exist and that no command can have written.
func (f *finder) read(templates ...string) (files []file) {
	f.reading.Lock()
	defer f.reading.Unlock()
	for _, path := range f.expand.Paths(templates...) {
		data, err := config.ReadFile(path)
		if err != nil || slices.ContainsFunc(files, func(read file) bool { return read.path == path }) {
			continue
		}
		if f.Tools.safe(path) {
			files = append(files, file{path, string(data)})
		}
	}
	return files
}

// trust adds a file of certificates that the user's own settings name.
func (f *finder) trust(path string) {
	f.reading.Lock()
	defer f.reading.Unlock()
	path = inHome(path)
	switch {
	case path == "" || slices.Contains(f.Authorities, path):
	case f.Tools.safe(path):
		f.Authorities = append(f.Authorities, path)
	default:
		f.warn("the certificates in %s are not trusted with a login, since the command could change them; move the file", path)
	}
}

func inHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(paths.Home(), rest)
	}
	return path
}
