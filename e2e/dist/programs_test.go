package main

import (
	"slices"
	"strings"
	"testing"

	"example.com/crate/e2e/internal/harness"
	"example.com/crate/internal/shell"
)

// The guard must find the command behind each flag of the tools that run one.
func TestGuardKnowsOurFlags(t *testing.T) {
	launchers := map[string]command{}
	for _, name := range []string{"crate", "crate-exec", "crate-scrub"} {
		tool, err := describe(harness.Bin(t), name)
		if err != nil {
			t.Fatal(err)
		}
		for _, sub := range tool.subcommands {
			if slices.Contains([]string{"run", "learn", "agent"}, sub.name) {
				launchers[name+" "+sub.name] = sub
			}
		}
		if len(tool.subcommands) == 0 {
			launchers[name] = tool
		}
	}
	for name, launcher := range launchers {
		if len(launcher.flags) == 0 {
			t.Errorf("%s --help lists no flags", name)
		}
		for _, f := range launcher.flags {
			script, advice := name+" --"+f.long+" make all", "remove --"+f.long+" from"
			if f.value != "" {
				script, advice = name+" --"+f.long+" value -- make all", "add --"+f.long+" to"
			}
			commands, err := shell.Parse(script, "/")
			if err != nil || strings.Join(commands[0].Args, " ") != "make all" {
				t.Errorf("the guard misreads %q; %s `valued` of %q in internal/shell/programs.toml, then run go generate ./internal/shell",
					script, advice, name)
			}
		}
	}
}
