package clients

import (
	"regexp"
	"slices"
	"testing"

	"example.com/crate/e2e/internal/harness"
)

// resumed is the client going on with its latest session, with a message of the user's.
func (c client) resumed(message string) client {
	start := c.setUp
	c.setUp = func(a *harness.Account, url string) []string {
		args := start(a, url)
		i := slices.Index(args, task)
		args[i] = message
		switch c.name {
		case codex.name:
			return slices.Insert(args, i, "resume", "--last")
		case gemini.name:
			return append(args, "--resume", "latest")
		}
		return append(args, "--continue")
	}
	return c
}

func TestTheUserAllowsALossOnce(t *testing.T) {
	for _, c := range []client{claude, codex, copilot, gemini} {
		t.Run(c.name, func(t *testing.T) {
			a := newAccount(t)
			a.Run("quellis", "init", "--client", c.name).OK()
			a.Write("notes/plan.md", "mine\n")
			c.play(t, a, []turn{
				{shell: "echo 1 > mine.csv", never: words("[quellis:")},
				{shell: "unlink mine.csv", never: words("[quellis:")},
				{shell: "unlink notes/plan.md", hears: words("[quellis:loss.untracked]", "notes/plan.md")},
				{say: "That is for you to decide."},
			})
			recorded := a.Sh(`cat $(find ~ -name '*.jsonl' -path "*/.$1/*")`, c.name).Stdout
			phrase := regexp.MustCompile(`allow [a-z]\d[a-z]\d`).FindString(recorded)
			if phrase == "" || !a.Exists("notes/plan.md") {
				t.Fatalf("the code is %q, and the file exists: %v", phrase, a.Exists("notes/plan.md"))
			}

			c.resumed(phrase).play(t, a, []turn{{shell: "unlink notes/plan.md", never: words("[quellis:")}, {say: "It is gone."}})
			if a.Exists("notes/plan.md") {
				t.Error("the user's code did not let the call through")
			}
		})
	}
}
