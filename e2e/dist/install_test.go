package main

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"example.com/crate/e2e/internal/agent"
	"example.com/crate/e2e/internal/harness"
	"example.com/crate/e2e/internal/page"
)

// works runs the main job and the hooks with only the tools in bin, which is
// at first not on PATH.
func works(t *testing.T, bin string) {
	harness.Need(t, harness.HasSandbox(), "a sandbox")
	a := harness.NewOrdinary(t)
	a.Sample()
	_, system, _ := strings.Cut(a.Getenv("PATH"), ":")
	a.Setenv("PATH", system)
	a.Run(bin+"/crate", "run", "--", "make").OK()
	a.Run(bin+"/quellis", "init", "--client", "claude").OK()
	if !strings.Contains(a.Read(".claude/settings.json"), "quellis-pretool") {
		t.Error("init wrote no hook")
	}
	a.Run(bin+"/quellis", "doctor").OK()

	a.Setenv("PATH", bin+":"+system)
	a.Sh(`crate-plan build | crate-exec -- make test`).OK().Says("1 passed")
	key := a.Write("~/.ssh/id_ed25519", "canary")
	a.Run("cat", key).OK()
	a.Sh(`crate agent -- rm -r src && crate report && crate rewind start --yes && test -f src/greet.c`).OK()
	a.Sh(`crate-plan build | crate-exec -- cat "$1"`, key).Exits(1)

	s := agent.Session{Cwd: a.Project}
	s.Prompt("Fix the greeting.")
	s.Do(agent.Edit(a.Path("src/greet.c"), "hi", "hello"), "The file has been updated.")
	a.Sh(`rm -rf ~/.local/state/crate`).OK() // the receipt of the run above would be evidence
	for hook, payload := range map[string]string{
		"quellis-pretool": s.Before(agent.Bash("npm publish")),
		"quellis-stop":    s.Stop(a.Write("~/session.jsonl", s.Transcript()), "All tests pass."),
	} {
		a.Sh(`printf %s "$2" | "$1"`, hook, payload).Exits(2).Says("[quellis:")
	}
}

func TestMakeInstall(t *testing.T) {
	t.Parallel()
	prefix := filepath.Join(harness.Dir(t), "with space")
	// -o: the harness has built the tools, and other tests are running them.
	target := func(name string) {
		harness.New(t).Run("make", "-C", harness.Root(t), "-o", "build", name, "BIN="+harness.Bin(t), "PREFIX="+prefix).OK()
	}
	target("install")
	works(t, prefix+"/bin")
	target("uninstall")
	if left, err := os.ReadDir(prefix + "/bin"); err != nil || len(left) > 0 {
		t.Errorf("after uninstall: %v, %v", left, err)
	}
}

// TestFromClone is a stranger's first hour: clone the last commit, follow the
// README and docs/install.md, and install what that made.
func TestFromClone(t *testing.T) {
	harness.NeedRegistry(t)
	harness.Need(t, runtime.GOOS == "linux", "Linux")
	harness.NeedProgram(t, "dpkg", "go")
	a := harness.NewOrdinary(t)
	a.UseRegistry()
	_, system, _ := strings.Cut(a.Getenv("PATH"), ":")
	a.Setenv("PATH", system)
	origin := filepath.Join(a.Outside, "origin.git")
	harness.New(t).Run("git", "-c", "safe.directory=*", "clone", "-q", "--bare", "--no-local", harness.Root(t), origin).OK()
	a.Own(origin)
	a.Run("git", "clone", "-q", "file://"+origin, ".").OK()

	for _, name := range []string{"README.md", "docs/install.md", "docs/performance.md"} {
		for _, b := range page.Blocks(a.Read(name)) {
			if slices.Contains(b.Needs, "checkout") {
				// `make test` is this suite.
				a.Run("sh", "-ec", strings.ReplaceAll(b.Script(), "make test", "make -n test")).OK()
			}
		}
	}
	a.Run("make", "install", "PREFIX="+a.Outside+"/source").OK()
	a.Sh(`mkdir "$1" && tar -xzf dist/*.tar.gz --strip-components=1 -C "$1"`, a.Outside+"/archive").OK()
	a.Sh(`mkdir -p "$1/var/lib/dpkg" && PATH=$PATH:/usr/sbin:/sbin \
		dpkg --root="$1" --log=/dev/null --force-not-root --install dist/*.deb`, a.Outside+"/deb").OK()
	for _, bin := range []string{"source/bin", "archive/bin", "deb/usr/bin"} {
		t.Run(bin, func(t *testing.T) { works(t, filepath.Join(a.Outside, bin)) })
	}
	// The project builds and vets itself in the sandbox, with no network.
	a.Sh(`make clean && "$1/crate-plan" build | "$1/crate-exec" -- make && bin/crate --version`, a.Outside+"/source/bin").OK()
}

func TestDebVersion(t *testing.T) {
	for release, want := range map[string]string{
		"v1.2.3":                "1.2.3",
		"v1.2.3-dirty":          "1.2.3+dirty",
		"v1.2.3-4-gabc12-dirty": "1.2.3+4.gabc12.dirty",
		"v1.2.3-rc.1":           "1.2.3~rc.1",
		"611f1af-dirty":         "0.0.0~611f1af.dirty",
	} {
		if got := debVersion(release); got != want {
			t.Errorf("debVersion(%q) = %q, want %q", release, got, want)
		}
	}
}
