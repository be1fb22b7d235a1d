package client

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.com/crate/internal/compiled"
	"example.com/crate/internal/config"
)

func TestCompiledMatchesData(t *testing.T) {
	files, _ := filepath.Glob("data/*.toml")
	var read []*Client
	for _, file := range files {
		c := &Client{Name: strings.TrimSuffix(filepath.Base(file), ".toml")}
		if err := config.DecodeFile(file, c); err != nil {
			t.Fatal(err)
		}
		read = append(read, c)
	}
	compiled.Check(t, "compiled.go", "data/*.toml", "clients", read)
}

func TestDataIsWhole(t *testing.T) {
	for _, c := range Guarded() {
		for key, list := range map[string][]string{
			"programs": c.Programs, "user_folders": c.UserFolders, "hosts": c.Hosts, "tools.shell": c.Tools.Shell,
			"events.session_start": c.Events.SessionStart, "events.before_tool": c.Events.BeforeTool, "events.stop": c.Events.Stop,
		} {
			if len(list) == 0 {
				t.Errorf("%s.toml has no %s", c.Name, key)
			}
		}
	}
	// The sandbox finds these files by their first name.
	form := regexp.MustCompile(`^([\w.-]+|\.[\w.-]+/[\w.*-]+)$`)
	for _, c := range All() {
		for _, f := range c.Files {
			for _, path := range f.Paths {
				if !form.MatchString(path) {
					t.Errorf("%s.toml: the sandbox cannot protect a path such as %q", c.Name, path)
				}
			}
		}
	}
}

func TestUserFolder(t *testing.T) {
	t.Setenv("HOME", "/home/a")
	c := Client{UserFolders: []string{"$MOVED/.x", "~/.x"}}
	for moved, want := range map[string]string{"": "/home/a/.x", "/else": "/else/.x"} {
		t.Setenv("MOVED", moved)
		if got := c.UserFolder(); got != want {
			t.Errorf("MOVED=%s: got %s, want %s", moved, got, want)
		}
	}
}

func TestPick(t *testing.T) {
	picked, err := Pick([]string{"gemini", "claude", "gemini"})
	if err != nil || len(picked) != 2 || picked[0].Name != "claude" || picked[1].Name != "gemini" {
		t.Errorf("got %v, %v", picked, err)
	}
	for _, name := range []string{"", "other", "clod"} {
		if _, err := Pick([]string{name}); err == nil || !strings.Contains(err.Error(), "use claude, codex") {
			t.Errorf("%q: got %v", name, err)
		}
	}
}

// What differs between clients belongs in their data files. Code that names
// one is code that the next client would have to find and change.
func TestFewFilesNameAClient(t *testing.T) {
	const root, most = "../..", 10
	name := regexp.MustCompile(`(?i)codex|gemini`)
	var naming []string
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		if name.Match(source) && !strings.HasPrefix(string(source), "// Code generated") {
			naming = append(naming, path)
		}
		return err
	})
	if err != nil || len(naming) == 0 || len(naming) > most {
		t.Errorf("%d files name Codex or Gemini, and %d may (%v):\n%s", len(naming), most, err, strings.Join(naming, "\n"))
	}
}
