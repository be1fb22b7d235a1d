package compat

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"

	"example.com/crate/e2e/internal/harness"
)

// testAPI fails for each change to pkg/ that could break a program's build.
func (r release) testAPI(t *testing.T) {
	before, after := publicAPI(t, r.source), publicAPI(t, harness.Root(t))
	for _, change := range apidiff.ModuleChanges(before, after).Changes {
		if !change.Compatible {
			t.Error(change.Message)
		}
	}
}

func publicAPI(t *testing.T, root string) *apidiff.Module {
	t.Helper()
	config := &packages.Config{
		Dir: root, Mode: packages.NeedName | packages.NeedTypes | packages.NeedImports,
		Env: append(os.Environ(), "GOWORK=off", "CGO_ENABLED=0"),
	}
	all, err := packages.Load(config, "./pkg/...")
	if err != nil || len(all) == 0 || packages.PrintErrors(all) > 0 {
		t.Fatalf("load %s: %v", root, err)
	}
	module := &apidiff.Module{Path: "example.com/crate"}
	for _, p := range all {
		if !strings.Contains(p.PkgPath, "/internal/") {
			module.Packages = append(module.Packages, p.Types)
		}
	}
	return module
}

var longFlag = regexp.MustCompile(`--[a-z][a-z-]+`)

// testFlags fails for each flag that the release's help names and today's doesn't.
func (r release) testFlags(t *testing.T) {
	a := harness.New(t)
	commands := []string{"crate-diff snapshot", "crate-diff compare"}
	for word := range strings.FieldsSeq("run plan doctor learn log show apply undo restore prune") {
		commands = append(commands, "crate "+word)
	}
	programs, err := filepath.Glob(r.bin + "/*-*")
	if err != nil || len(programs) == 0 {
		t.Fatalf("no tools in %s: %v", r.bin, err)
	}
	for _, program := range programs {
		commands = append(commands, filepath.Base(program))
	}
	for _, command := range commands {
		today := longFlag.FindAllString(a.Sh(command+" --help").OK().Stdout, -1)
		for _, flag := range longFlag.FindAllString(r.sh(a, command+" --help").OK().Stdout, -1) {
			if !slices.Contains(today, flag) {
				t.Errorf("%s has lost %s", command, flag)
			}
		}
	}
}
