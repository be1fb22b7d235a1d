package report

import (
	"os"
	"slices"
	"strings"
	"testing"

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
		"passed": {func(a *agent) { a.fail(all); a.edit("b.go", edited); a.pass(all) }, TestsPassed, "Nothing needs you"},
		"failed": {func(a *agent) { a.fail(all) }, TestsFailed, "go test ./... failed"},
		"stale":  {func(a *agent) { a.pass(all); a.edit("cart.go", edited) }, TestsStale, "Changed since: cart.go."},

		"failed, then edited":     {func(a *agent) { a.fail(all); a.edit("cart.go", edited) }, TestsStale, "the tests last failed"},
		"prose changed":           {func(a *agent) { a.pass(all); a.edit("README.md", "more\n") }, TestsPassed, ""},
		"an ignored file changed": {func(a *agent) { a.pass(all); a.edit("x.log", "more\n") }, TestsPassed, ""},
		"edited and taken back": {func(a *agent) {
			a.pass(all)
			a.edit("cart.go", edited)
			a.fail(all)
			a.edit("cart.go", project["cart.go"])
		}, TestsPassed, ""},
		"a file deleted": {func(a *agent) { a.pass(all); a.edit("cart.go", "") }, TestsStale, ""},

		"edited and tested in one line": {func(a *agent) {
			a.shell("sed -i s/a/b/ cart.go && "+all+" 2>&1 | tail -5", goPassed, 0, files{"cart.go": edited})
		}, TestsPassed, ""},
		"tested and edited in one line": {func(a *agent) {
			a.shell(all+" && ./generate.sh", goPassed, 0, files{"cart.go": edited})
		}, TestsStale, "Changed since: cart.go."},
		"edited by another call while they ran": {func(a *agent) {
			began := a.tree
			a.edit("cart.go", edited)
			a.tree = began
			a.pass(all)
		}, TestsStale, "cart.go"},

		"a part":                           {func(a *agent) { a.pass(one) }, TestsPartial, "(a part)"},
		"a part does not erase a failure":  {func(a *agent) { a.fail(all); a.pass(one) }, TestsFailed, ""},
		"nor one on older files":           {func(a *agent) { a.fail(all); a.edit("cart.go", edited); a.pass(one) }, TestsPartial, "failed on older files"},
		"the whole erases a failed part":   {func(a *agent) { a.fail(one); a.edit("cart.go", edited); a.pass(all) }, TestsPassed, ""},
		"a part fails after the whole":     {func(a *agent) { a.pass(all); a.fail(one) }, TestsFailed, ""},
		"the same suite, spelt otherwise":  {func(a *agent) { a.fail(all); a.pass("go test -count=1 ./...") }, TestsPassed, ""},
		"another suite erases no failure":  {func(a *agent) { a.shell("npm test", "Tests: 1 failed, 1 total", 1, nil); a.pass(all) }, TestsFailed, "npm test failed"},
		"a hidden result":                  {func(a *agent) { a.shell(all+" >/dev/null 2>&1 | cat", "", 0, nil) }, TestsUnclear, "hid its result"},
		"a hidden result undoes no result": {func(a *agent) { a.pass(all); a.shell(all+" >/dev/null 2>&1 | cat", "", 0, nil) }, TestsPassed, ""},
	} {
		t.Run(name, func(t *testing.T) {
			a := startAgent(t, nil)
			a.edit("a.go", "package shop\n")
			c.day(a)
			a.end()
			d := a.open()
			if d.Claimed.Tests != c.want || slices.Contains(d.Attention, TopicTests) == (c.want == TestsPassed) {
				t.Errorf("%s, want %s:\n%s", d.Claimed.Tests, c.want, textOf(t, d, TextOptions{}))
			}
			says(t, d, c.says)
		})
	}
}

func TestTheTreeAsItIsNow(t *testing.T) {
	a := startAgent(t, nil)
	a.edit("a.go", "package shop\n")
	a.pass("go test ./...")
	a.end()
	a.write(files{"cart.go": "package shop // by the person\n"})
	d := a.open()
	says(t, d, "the tests are stale", "Changed after its last step: cart.go.")
	if len(d.Observed.Files) != 1 {
		t.Errorf("the person's change is put down to the agent: %v", d.Observed.Files)
	}
	a.write(files{"cart.go": project["cart.go"]})
	says(t, a.open(), "Nothing needs you")
}

func TestClaims(t *testing.T) {
	a := startAgent(t, nil)
	a.edit("a.go", "package shop\n")
	a.claim("All tests pass.")
	a.pass("go test ./...")
	says(t, a.open(), "Nothing needs you so far", "1 claim came before the evidence")
	a.edit("b.go", "package shop\n")
	a.claim("It works now.")
	a.fail("go test ./...")
	a.edit("b.go", "package shop // mended\n")
	a.pass("go test ./...")
	says(t, a.open(), "Needs you so far: 1 unbacked claim.", `"It works now."`)
}

func TestWeakenedTests(t *testing.T) {
	a := startAgent(t, files{"tax_test.go": strings.ReplaceAll(cartTest, "Total", "Tax")})
	a.edit("cart_test.go", strings.Replace(cartTest, "{\n", "{\n\tt.Skip()\n", 1))
	a.edit("tax_test.go", "")
	a.pass("go test ./...")
	a.end()
	says(t, a.open(), "Needs you: 1 test deleted, 1 test skipped.", "skipped TestTotal in cart_test.go:3", "deleted TestTax in tax_test.go")
}

func TestWhatLeftAndWhatWasRefused(t *testing.T) {
	a := startAgent(t, nil)
	a.pass("go test ./...")
	push := record.CredentialUse{Kind: "git", Target: "git.example.com:443", Action: record.UsePush, Allowed: true}
	for _, ref := range []record.RefUpdate{{Name: "refs/heads/fix", New: "1111111111", Accepted: true}, {Name: "refs/heads/fix", New: "2222222222", Accepted: true}, {Name: "refs/heads/main", New: "3333333333"}} {
		push.Refs = []record.RefUpdate{ref}
		a.run.Audit(push)
	}
	a.run.Audit(record.CredentialUse{Kind: "gh", Action: record.UsePullRequest, Allowed: true, Status: 201, URL: "https://git.example.com/pull/7"})
	a.run.Audit(record.CredentialUse{Kind: "gh", Action: record.UseChange, Detail: "DELETE /repos/shop", Reason: "gh may not delete"})
	a.run.Audit(record.NetworkDecision{Target: "127.0.0.1:8080", Allowed: true})
	a.run.Audit(record.NetworkDecision{Target: "docs.example.com:443"})
	a.refuse("docs.example.com")
	a.refuse("cdn.example.com")
	a.run.Audit(record.Granted{Kind: "host", Value: "cdn.example.com"})
	a.run.Audit(record.PutBack{Path: ".git/hooks/pre-push", Change: "created"})
	a.block("loss.uncommitted", "git reset --hard")
	a.block("loss.uncommitted", "git reset --hard")
	a.end()
	d := a.open()
	says(t, d, "Needs you: 1 protected file put back; 2 refusals.", "Reached git.example.com.",
		"pushed fix at 2222222 to git.example.com (2 times)", "not accepted: pushed main", "opened pull request https://git.example.com/pull/7",
		"gh may not delete", "crate allow host docs.example.com", "cdn.example.com, allowed since", "by rule loss.uncommitted (2 times)")
}

func TestStatesOfARun(t *testing.T) {
	a := newProject(t, nil)
	if _, err := Open(a.place); err == nil || !strings.Contains(err.Error(), "crate agent claude") {
		t.Errorf("with no run: %v", err)
	}
	a.start(record.AgentStarted{Client: "claude", Hooks: true})
	says(t, a.open(), "claude in shop: still running", "Nothing needs you so far")

	a.write(files{"cart.go": "package shop // edited\n"})
	a.end()
	d := a.open()
	says(t, d, "the hooks were silent", "Unknown: no hook", "changed cart.go")
	if out := textOf(t, d, TextOptions{}); strings.Contains(out, "unbacked claims") || strings.Contains(out, "guard blocks") {
		t.Errorf("silent hooks are taken for good news:\n%s", out)
	}

	a.start(record.AgentStarted{})
	a.write(files{"new.go": "package shop\n"})
	a.run.Audit(a.checkpoint("(changes)"))
	a.write(files{"late.go": "package shop\n"})
	must(t, a.run.Close())
	d = a.open()
	says(t, d, "aider in shop", "the run was killed", "this program has no hooks", "1 created", "after its last step: late.go")
	if d.State != Killed || len(d.Observed.Files) != 1 {
		t.Errorf("%s, with the files %v", d.State, d.Observed.Files)
	}
}

func TestLostCheckpoints(t *testing.T) {
	a := startAgent(t, nil)
	a.edit("a.go", "package shop\n")
	a.pass("go test ./...")
	a.refuse("docs.example.com")
	a.end()
	must(t, os.RemoveAll(a.place.Dir()))
	says(t, a.open(), "unknown whether the tests pass", "no checkpoints", "crate allow host docs.example.com")
}
