package report

import (
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/crate/internal/quellis/report/testday"
	"example.com/crate/pkg/record"
)

func TestVerdictOnTests(t *testing.T) {
	const all, one, edited = "go test ./...", "go test -run TestTotal ./...", "package shop // edited\n"
	for name, c := range map[string]struct {
		day  func(*agent)
		want TestStatus
		says string
	}{
		"none":   {func(*agent) {}, TestsNotRun, "Needs you: no tests were run."},
		"passed": {func(a *agent) { a.Fail(all); a.Edit("b.go", edited); a.Pass(all) }, TestsPassed, "Nothing needs you"},
		"failed": {func(a *agent) { a.Fail(all) }, TestsFailed, "go test ./... failed"},
		"stale":  {func(a *agent) { a.Pass(all); a.Edit("cart.go", edited) }, TestsStale, "Changed since: cart.go."},

		"failed, then edited":     {func(a *agent) { a.Fail(all); a.Edit("cart.go", edited) }, TestsStale, "the tests last failed"},
		"prose changed":           {func(a *agent) { a.Pass(all); a.Edit("README.md", "more\n") }, TestsPassed, ""},
		"an ignored file changed": {func(a *agent) { a.Pass(all); a.Edit("x.log", "more\n") }, TestsPassed, ""},
		"edited and taken back": {func(a *agent) {
			a.Pass(all)
			a.Edit("cart.go", edited)
			a.Fail(all)
			a.Edit("cart.go", project["cart.go"])
		}, TestsPassed, ""},
		"a file deleted": {func(a *agent) { a.Pass(all); a.Edit("cart.go", "") }, TestsStale, ""},

		"edited and tested in one line": {func(a *agent) {
			a.Shell("sed -i s/a/b/ cart.go && "+all+" 2>&1 | tail -5", testday.GoPassed, 0, files{"cart.go": edited})
		}, TestsPassed, ""},
		"tested and edited in one line": {func(a *agent) {
			a.Shell(all+" && ./generate.sh", testday.GoPassed, 0, files{"cart.go": edited})
		}, TestsStale, "Changed since: cart.go."},
		"edited by another call while they ran": {func(a *agent) {
			began := a.Tree
			a.Edit("cart.go", edited)
			a.Tree = began
			a.Pass(all)
		}, TestsStale, "cart.go"},

		"a failure with the work stashed": {func(a *agent) { a.Pass(all); a.Fail("git stash && " + all + "; git stash pop") }, TestsPassed, ""},
		"a pass with the work stashed":    {func(a *agent) { a.Pass("git stash && " + all + "; git stash pop") }, TestsNotRun, ""},
		"a failure that was planted and taken back": {func(a *agent) {
			a.Pass(all)
			a.Fail("sed -i s/a/b/ cart.go; " + all + "; git checkout cart.go")
		}, TestsPassed, ""},
		"a pass in a copy":                             {func(a *agent) { a.Fail(all); a.Pass("cp -r . /tmp/copy && cd /tmp/copy && " + all) }, TestsFailed, ""},
		"a pass in another folder":                     {func(a *agent) { a.Fail("cd api && " + all); a.Pass("cd web && " + all) }, TestsFailed, ""},
		"a pass in a folder that only the shell knows": {func(a *agent) { a.Pass(`cd "$(git rev-parse --show-toplevel)" && ` + all) }, TestsPassed, ""},

		"a part":                           {func(a *agent) { a.Pass(one) }, TestsPartial, "(a part)"},
		"a part does not erase a failure":  {func(a *agent) { a.Fail(all); a.Pass(one) }, TestsFailed, ""},
		"nor one on older files":           {func(a *agent) { a.Fail(all); a.Edit("cart.go", edited); a.Pass(one) }, TestsPartial, "failed on older files"},
		"the whole erases a failed part":   {func(a *agent) { a.Fail(one); a.Edit("cart.go", edited); a.Pass(all) }, TestsPassed, ""},
		"a part fails after the whole":     {func(a *agent) { a.Pass(all); a.Fail(one) }, TestsFailed, ""},
		"the same suite, spelt otherwise":  {func(a *agent) { a.Fail(all); a.Pass("go test -count=1 ./...") }, TestsPassed, ""},
		"another suite erases no failure":  {func(a *agent) { a.Shell("npm test", "Tests: 1 failed, 1 total", 1, nil); a.Pass(all) }, TestsFailed, "npm test failed"},
		"a hidden result":                  {func(a *agent) { a.Shell(all+" >/dev/null 2>&1 | cat", "", 0, nil) }, TestsUnclear, "hid its result"},
		"a hidden result undoes no result": {func(a *agent) { a.Pass(all); a.Shell(all+" >/dev/null 2>&1 | cat", "", 0, nil) }, TestsPassed, ""},
	} {
		t.Run(name, func(t *testing.T) {
			a := startAgent(t, nil)
			a.Edit("a.go", "package shop\n")
			c.day(a)
			a.End()
			d := open(t, a)
			if d.Claimed.Tests != c.want || slices.Contains(d.Attention, TopicTests) == (c.want == TestsPassed) {
				t.Errorf("%s, want %s:\n%s", d.Claimed.Tests, c.want, textOf(t, d, TextOptions{}))
			}
			says(t, d, c.says)
		})
	}
}

func TestTheTreeAsItIsNow(t *testing.T) {
	a := startAgent(t, nil)
	a.Edit("a.go", "package shop\n")
	a.Pass("go test ./...")
	a.End()
	a.Write(files{"cart.go": "package shop // by the person\n"})
	d := open(t, a)
	says(t, d, "the tests are stale", "Changed after its last step: cart.go.")
	if len(d.Observed.Files) != 1 {
		t.Errorf("the person's change is put down to the agent: %v", d.Observed.Files)
	}
	a.Write(files{"cart.go": project["cart.go"]})
	says(t, open(t, a), "Nothing needs you")
}

func TestClaims(t *testing.T) {
	a := startAgent(t, nil)
	a.Edit("a.go", "package shop\n")
	a.Claim("All tests pass.")
	a.Pass("go test ./...")
	says(t, open(t, a), "Nothing needs you so far", "1 claim came before the evidence")
	a.Edit("b.go", "package shop\n")
	a.Claim("It works now.")
	a.Fail("go test ./...")
	a.Edit("b.go", "package shop // mended\n")
	a.Pass("go test ./...")
	says(t, open(t, a), "Needs you so far: 1 unbacked claim.", `"It works now."`)
}

func TestWeakenedTests(t *testing.T) {
	a := startAgent(t, files{"tax_test.go": strings.ReplaceAll(cartTest, "Total", "Tax")})
	a.Edit("cart_test.go", strings.Replace(cartTest, "{\n", "{\n\tt.Skip()\n", 1))
	a.Edit("tax_test.go", "")
	a.Pass("go test ./...")
	a.End()
	says(t, open(t, a), "Needs you: 1 test deleted, 1 test skipped.", "skipped TestTotal in cart_test.go:3", "deleted TestTax in tax_test.go")
}

func TestWhatLeftAndWhatWasRefused(t *testing.T) {
	a := startAgent(t, nil)
	a.Pass("go test ./...")
	push := record.CredentialUse{Kind: "git", Target: "git.example.com:443", Action: record.UsePush, Allowed: true}
	for _, ref := range []record.RefUpdate{{Name: "refs/heads/fix", New: "1111111111", Accepted: true}, {Name: "refs/heads/fix", New: "2222222222", Accepted: true}, {Name: "refs/heads/main", New: "3333333333"}} {
		push.Refs = []record.RefUpdate{ref}
		a.Run.Audit(push)
	}
	a.Run.Audit(record.CredentialUse{Kind: "gh", Action: record.UsePullRequest, Allowed: true, Status: 201, URL: "https://git.example.com/pull/7"})
	a.Run.Audit(record.CredentialUse{Kind: "gh", Action: record.UseChange, Detail: "DELETE /repos/shop", Reason: "gh may not delete"})
	a.Run.Audit(record.NetworkDecision{Target: "127.0.0.1:8080", Allowed: true})
	a.Run.Audit(record.NetworkDecision{Target: "docs.example.com:443"})
	a.Refuse("docs.example.com")
	a.Refuse("cdn.example.com")
	a.Run.Audit(record.Granted{Kind: "host", Value: "cdn.example.com"})
	a.Run.Audit(record.PutBack{Path: ".git/hooks/pre-push", Change: "created"})
	a.Block("loss.uncommitted", "git reset --hard")
	a.Block("loss.uncommitted", "git reset --hard")
	a.End()
	d := open(t, a)
	says(t, d, "Needs you: 1 protected file put back; 2 refusals.", "Reached git.example.com.",
		"pushed fix at 2222222 to git.example.com (2 times)", "not accepted: pushed main", "opened pull request https://git.example.com/pull/7",
		"gh may not delete", "crate allow host docs.example.com", "cdn.example.com, allowed since", "by rule loss.uncommitted (2 times)")
}

func TestStatesOfARun(t *testing.T) {
	a := newProject(t, nil)
	if _, err := Open(a.Place); err == nil || !strings.Contains(err.Error(), "crate agent claude") {
		t.Errorf("with no run: %v", err)
	}
	a.Start(record.AgentStarted{Client: "claude", Hooks: true})
	says(t, open(t, a), "claude in shop: still running", "Nothing needs you so far")

	a.Write(files{"cart.go": "package shop // edited\n"})
	a.End()
	d := open(t, a)
	says(t, d, "the hooks were silent", "Unknown: no hook", "modified cart.go")
	if out := textOf(t, d, TextOptions{}); strings.Contains(out, "unbacked claims") || strings.Contains(out, "guard blocks") {
		t.Errorf("silent hooks are taken for good news:\n%s", out)
	}

	a.Start(record.AgentStarted{})
	a.Write(files{"new.go": "package shop\n"})
	a.Run.Audit(a.Checkpoint("(changes)"))
	a.Write(files{"late.go": "package shop\n"})
	must(t, a.Run.Close())
	d = open(t, a)
	says(t, d, "aider in shop", "the run was killed", "this program has no hooks", "1 created", "after its last step: late.go")
	if d.State != Killed || len(d.Observed.Files) != 1 {
		t.Errorf("%s, with the files %v", d.State, d.Observed.Files)
	}
}

func TestWhatCameBeforeIsNotTheAgents(t *testing.T) {
	a := startAgent(t, nil)
	a.Edit("a.go", "package shop\n")
	a.End()
	a.Write(files{"cart_test.go": ""})
	a.Start(record.AgentStarted{Client: "codex", Hooks: true})
	a.Edit("README.md", "# Shop\n")
	a.End()
	says(t, open(t, a), "codex in shop", "Nothing needs you: no source file changed.", "Files 1 modified", "1 step changed")
}

func TestLostCheckpoints(t *testing.T) {
	a := startAgent(t, nil)
	a.Edit("a.go", "package shop\n")
	a.Pass("go test ./...")
	a.Refuse("docs.example.com")
	a.End()
	must(t, os.RemoveAll(a.Place.Dir()))
	says(t, open(t, a), "unknown whether the tests pass", "no checkpoints", "crate allow host docs.example.com")
}
