package testday

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crate/internal/text"
	"example.com/crate/pkg/pack"
	"example.com/crate/pkg/record"
)

// Home gives a test an empty home folder, in which the records then lie.
func Home(t testing.TB) string {
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", home)
	for _, name := range []string{"CRATE_HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(name, "")
	}
	return home
}

// Long is a day of so many steps. Each adds a line to one of 200 files, and tests follow every fifth.
func (a *Agent) Long(steps int) {
	var contents [200]string
	for i := range steps {
		n := i % len(contents)
		contents[n] += fmt.Sprintf("func Step%d(total int) int { return total + %d }\n", i, i)
		a.Edit(fmt.Sprintf("part%d/file%d.go", n%10, n), contents[n])
		if i%5 == 4 {
			a.Pass("go test ./...")
		}
		if i%100 == 0 {
			a.Refuse(fmt.Sprintf("host%d.example.com", i))
		}
	}
}

// Trick is text that would act in a terminal, in Markdown or on a page. Each kind of it holds the word PLANTED.
const Trick = "\x1b]0;PLANTED\x07\x1b[2J\u009b2J\r\u202ePLANTED\u2066 ` `` </details> <img src=x onerror=PLANTED()> @PLANTED [PLANTED](x)\n# PLANTED\xff"

// Tricky is a day on which the agent puts words wherever it can.
func (a *Agent) Tricky(words string) {
	name := strings.NewReplacer("/", "|", "\x00", "", "\xff", "").Replace(words)
	a.Edit("x"+name+".go", "</pre></code></style><script>PLANTED()</script>\n"+words+"\n")
	a.Edit("cart_test.go", "")
	a.Run.Audit(record.ToolCall{After: a.Checkpoint(""), Claimed: record.CallClaim{Checks: []record.Check{
		{Kind: pack.TestRun, Command: words, Outcome: "failed", Sign: words},
		{Kind: words, Command: words, Outcome: "failed"},
		{Kind: pack.TestRun, Command: "x", Outcome: words},
	}}})
	a.Claim(words)
	a.Block(words, words)
	for _, e := range []record.Event{
		record.Denial{Access: record.Read, Target: words, Reason: words},
		record.Denial{Access: record.Write, Target: words, Flag: "--write " + text.ShellWord(words)},
		record.NetworkDecision{Target: words, Allowed: true},
		record.CredentialUse{Kind: "git", Target: words, Action: record.UsePush, Allowed: true, Refs: []record.RefUpdate{{Name: words, New: words}}},
		record.CredentialUse{Kind: "gh", Action: record.UsePullRequest, Allowed: true, URL: words},
		record.CredentialUse{Kind: "gh", Action: record.UseChange, Detail: words, Reason: words},
		record.PutBack{Path: words, Change: "created"},
		record.Warning{Text: words},
		record.TurnEnded{Claimed: words},
	} {
		a.Run.Audit(e)
	}
}
