package compat

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"example.com/crate/e2e/internal/agent"
	"example.com/crate/e2e/internal/harness"
)

// In each test here the release stores something, and today's tools open it.

const (
	edits        = `sed s/hello/goodbye/ src/greet.c > new && mv new src/greet.c; rm README.md; echo note > NOTES`
	editedStatus = " D README.md\n M src/greet.c\n?? NOTES\n"
	editedLine   = `+	printf("goodbye, %s\n", name);`
)

func sample(t *testing.T) *harness.Account {
	t.Helper()
	a := harness.NewOrdinary(t)
	a.Sample()
	return a
}

func wantStatus(t *testing.T, a *harness.Account, want string) {
	t.Helper()
	if got := a.Run("git", "status", "--porcelain").OK().Stdout; got != want {
		t.Errorf("git status is %q, want %q", got, want)
	}
}

func runID(r harness.Result) string { return gjson.Get(r.Stdout, "id").String() }

func (r release) testReplica(t *testing.T) {
	a := sample(t)
	id := runID(r.sh(a, `crate run --json --replica -- sh -c "$1"`, edits).OK())

	a.Run("crate", "log").OK().Says(id, "+1 ~1 -1")
	a.Run("crate", "prune", "--all").OK() // it must spare the unapplied run
	a.Run("crate", "show").OK().Says(editedLine)
	a.Run("crate", "apply", "--yes", id).OK()
	wantStatus(t, a, editedStatus)
	a.Run("crate", "undo", "--yes", id).OK()
	wantStatus(t, a, "")

	// What the release applied, today's tools undo.
	r.sh(a, `crate run --replica -- sh -c "$1" && crate apply --yes`, edits).OK()
	a.Run("crate", "undo", "--yes").OK()
	wantStatus(t, a, "")
}

func (r release) testUndoable(t *testing.T) {
	a := sample(t)
	id := runID(r.sh(a, `crate run --json --undoable -- sh -c "$1"`, edits).OK())

	a.Run("crate", "run", "--", "true").OK() // a newer run shares the state folder
	a.Run("crate", "show", id).OK().Says(editedLine)
	a.Run("crate", "undo", "--yes", id).OK()
	wantStatus(t, a, "")
	a.Run("crate", "apply", "--yes", id).OK()
	wantStatus(t, a, editedStatus)
}

func (r release) testPutBack(t *testing.T) {
	a := sample(t)
	r.sh(a, `crate run -- sh -c 'echo use nix > .envrc'`)
	wantStatus(t, a, "")

	a.Run("crate", "restore", "--yes").OK()
	if got := a.Read(".envrc"); got != "use nix\n" {
		t.Errorf(".envrc holds %q", got)
	}
}

func (r release) testReceipt(t *testing.T) {
	a := sample(t)
	r.sh(a, `crate run -- make test`).OK()

	const valid = "quellis-evidence --receipts --kind test-run --valid"
	a.Sh(valid).OK()
	a.Sh(edits).OK()
	a.Sh(valid).Exits(1)
}

func (r release) testPlan(t *testing.T) {
	a := sample(t)
	for _, profile := range []string{"build", "install", "open"} {
		r.sh(a, `crate-plan "$1" > ~/plan.json`, profile).OK()
		a.Sh(`crate-scrub < ~/plan.json | crate-exec -- make test`).OK()
	}
	r.sh(a, `crate-plan safe > ~/plan.json && crate-diff snapshot . > ~/before.json`).OK()
	a.Sh(`crate-exec -- touch made < ~/plan.json`).Exits(1)
	a.Sh(`touch made && crate-diff compare ~/before.json`).Says(`"made"`)
}

// testProfiles uses a profile that the release learnt, and one in YAML.
func (r release) testProfiles(t *testing.T) {
	a := sample(t)
	data := a.Write(a.Outside+"/data/table.txt", "rows\n")
	learnt := r.sh(a, `crate learn -- cat "$1"`, data).Stdout
	a.Write("~/.config/crate/profiles/learnt.toml", learnt)
	a.Run("crate", "run", "--", "cat", data).Exits(1)
	a.Run("crate", "run", "--profile", "learnt", "--", "cat", data).OK().Says("rows")

	a.Write("narrow.yaml", "extends: build\nfilesystem:\n  write: [./build]\nresources:\n  max_cpu_seconds: 600\n")
	before := r.sh(a, "crate-plan narrow.yaml").OK().Stdout
	after := a.Sh("crate-plan narrow.yaml").OK().Stdout
	for _, key := range []string{"profile", "mode", "network.mode", "limits.cpu_seconds", "filesystem.write.0"} {
		if was, is := gjson.Get(before, key), gjson.Get(after, key); !was.Exists() || was.Raw != is.Raw {
			t.Errorf("%s was %s and is %s", key, was.Raw, is.Raw)
		}
	}
}

// testGuard uses the release's whole core pack as a project's own, and reads its log.
func (r release) testGuard(t *testing.T) {
	a := sample(t)
	a.Sh(`mkdir .quellis`).OK()
	s := agent.Session{Cwd: a.Project}
	const judge = `printf %s "$1" | quellis-pretool`
	r.sh(a, judge, s.Before(agent.Bash("npm publish"))).Exits(2)
	a.Sh(judge, s.Before(agent.Bash("cargo publish"))).Exits(2)
	a.Run("quellis", "log").OK().Says("npm publish", "cargo publish")

	for _, pack := range []string{"triggers", "gates", "runners"} {
		a.Run("quellis-pretool", "--check", r.source+"/pkg/pack/core/"+pack+".toml").OK()
	}
}

// testInstalledHooks upgrades the tools beneath a project that the release wired.
func (r release) testInstalledHooks(t *testing.T) {
	a := sample(t)
	tools := a.Outside + "/bin"
	a.Sh(`cp -R "$1" "$2" && "$2/quellis" init --sandbox`, r.bin, tools).OK()
	a.Sh(`rm "$2"/* && cp "$1"/* "$2"`, harness.Bin(t), tools).OK()

	prefix := gjson.Get(a.Read(".claude/settings.local.json"), "env.CLAUDE_CODE_SHELL_PREFIX").String()
	secret := a.Write("~/secret.txt", "canary\n")
	a.Run(prefix, "make test").OK()
	a.Run("cat", secret).OK().Says("canary")
	if out := a.Run(prefix, "cat "+secret).Exits(1); strings.Contains(out.Stdout, "canary") {
		t.Errorf("the old link no longer confines: %v", out)
	}
	a.Run(tools+"/quellis", "uninstall").OK()
	if a.Exists(".claude/settings.local.json") {
		t.Errorf("uninstall left:\n%s", a.Read(".claude/settings.local.json"))
	}
}
