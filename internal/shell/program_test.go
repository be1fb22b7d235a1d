package shell

import (
	"strings"
	"testing"

	"example.com/crate/internal/compiled"
	"example.com/crate/internal/config"
)

func TestCompiled(t *testing.T) {
	var file struct {
		Programs []Program `toml:"program"`
	}
	if err := config.DecodeFile("programs.toml", &file); err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for _, p := range file.Programs {
		if err := p.Check(); err != nil {
			t.Errorf("%v: %v", p.Names, err)
		}
		for _, name := range p.Names {
			if seen[name] {
				t.Errorf("%q has two entries, and only the first is read", name)
			}
			seen[name] = true
		}
	}
	compiled.Check(t, "compiled.go", "programs.toml", "builtIn", file.Programs)
}

func TestAddedPrograms(t *testing.T) {
	added := []Program{
		{Names: []string{"task in"}, Valued: "--as", Runs: &Wrapper{Operands: 1}},
		{Names: []string{"render"}, Valued: "--to", Inert: "--check", Writes: &Writer{How: "replace", Options: "--to", Default: "out"}},
		{Names: []string{"nice"}},
	}
	for script, want := range map[string]string{
		"task in --as me web ls -l":   "ls -l",
		"task out web ls":             "task out web ls",
		"sh -c 'render --to a b'":     "render --to a b > /p/a",
		"task in web sudo render":     "render > /p/out",
		"render --check":              "render --check",
		"nice ls":                     "nice ls",
		"vercel -t x env pull":        "vercel -t x env pull > /p/.env.local",
		"crate run --label x -- ls a": "ls a",
	} {
		commands, err := Parse(script, "/p", added...)
		if err != nil || len(commands) != 1 {
			t.Fatalf("%s: %v, %v", script, commands, err)
		}
		parts := []string{commands[0].String()}
		for _, w := range commands[0].Writes {
			parts = append(parts, w.Path)
		}
		if got := strings.Join(parts, " > "); got != want {
			t.Errorf("%s: got %s, want %s", script, got, want)
		}
	}
}
