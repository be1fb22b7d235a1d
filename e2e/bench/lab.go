package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"example.com/crate/e2e/internal/agent"
)

// A lab makes the projects and transcripts that the rows need, each once. The
// first error sticks, so that a row can be written without a check on each line.
type lab struct {
	dir string
	// modules is the user's own Go module cache, so that no row downloads.
	modules string
	made    map[string]bool
	err     error
}

// newLab gives this process, and so every job, an empty home and the tools on PATH.
func newLab(bin, parent string) (*lab, error) {
	modules, err := exec.Command("go", "env", "GOMODCACHE").Output()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "crate-bench-")
	if err != nil {
		return nil, err
	}
	l := &lab{dir: dir, modules: strings.TrimSpace(string(modules)), made: map[string]bool{}}
	env := map[string]string{
		"PATH": bin + ":" + os.Getenv("PATH"), "HOME": l.path("home"), "LANG": "C.UTF-8",
		"GOTOOLCHAIN": "local", "CGO_ENABLED": "0", "GIT_CONFIG_NOSYSTEM": "1",
	}
	os.Clearenv()
	for name, value := range env {
		l.check(os.Setenv(name, value))
	}
	l.write("home/.gitconfig", "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n")
	return l, l.err
}

func (l *lab) close() {
	if err := os.RemoveAll(l.dir); err != nil {
		tool.Say("%v", err)
	}
}

func (l *lab) check(err error) {
	if l.err == nil {
		l.err = err
	}
}

func (l *lab) path(name string) string { return filepath.Join(l.dir, name) }

func (l *lab) write(name, content string) string {
	path := l.path(name)
	l.check(os.MkdirAll(filepath.Dir(path), 0o755))
	l.check(os.WriteFile(path, []byte(content), 0o644))
	return path
}

func (l *lab) sh(dir, script string) {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		l.check(fmt.Errorf("%s: %w: %s", script, err, out))
	}
}

func (l *lab) once(name string, create func()) string {
	if !l.made[name] {
		create()
		l.made[name] = l.err == nil
		unix.Sync()
	}
	return l.path(name)
}

// project is a clean git work tree of small files, 25 to a folder and three
// folders deep.
func (l *lab) project(files int) string { return l.tree(fmt.Sprint("project-", files), files, 80) }

// skeleton is a project of empty files, for the rows about growth. Writing
// and freeing half a million blocks would measure the disk, for minutes.
func (l *lab) skeleton(files int) string { return l.tree(fmt.Sprint("skeleton-", files), files, 0) }

func (l *lab) tree(name string, files, lines int) string {
	return l.once(name, func() {
		l.write(name+"/Makefile", "all:\n")
		for i := 1; i < files; i++ {
			// Few distinct contents, so that .git stays small beside the tree.
			l.write(fmt.Sprintf("%s/part%d/unit%d/lib%d/file%d.c", name, i/10000, i/500%20, i/25%20, i%25),
				strings.Repeat(fmt.Sprintf("int value%d;\n", i%97), lines))
		}
		// git reads again each file that is as new as its index.
		time.Sleep(2 * time.Second)
		l.sh(l.path(name), "git init -q && git add . && git commit -qm start")
	})
}

// program is a Go module with one main package, already built as ./main.
func (l *lab) program(name, source string) string {
	return l.once(name, func() {
		l.write(name+"/go.mod", "module main\n\ngo 1.26\n")
		l.write(name+"/main.go", source)
		l.sh(l.path(name), "go build -ldflags '-s -w' -o main .")
	})
}

// transcript is a long session of searches, edits and test runs that ends in a
// true claim. It returns the file and the Stop payload that names it.
func (l *lab) transcript(megabytes int) (file, payload string) {
	s := agent.Session{Cwd: l.project(small)}
	name := fmt.Sprintf("session-%d.jsonl", megabytes)
	file = l.once(name, func() {
		found := strings.Repeat("src/greet.c:12:\tprintf(\"hello, %s\\n\", name);\n", 40)
		for s.Len() < megabytes*1e6 {
			s.Prompt("Rename the greeting.")
			for range 4 {
				s.Do(agent.Bash("grep -n printf src/*.c | head -40"), found)
				s.Do(agent.Edit(s.Cwd+"/src/greet.c", "hi", "hello"), "The file has been updated.")
			}
			s.Do(agent.Bash("go test ./... 2>&1 | tail -20"), "ok  \tgreet\t0.012s")
			s.Say("I renamed it.")
		}
		s.Finish()
		l.write(name, s.Transcript())
	})
	return file, l.write(name+".payload", s.Stop(file, "All tests pass."))
}
