package harness_test

import (
	"testing"

	"example.com/crate/e2e/internal/harness"
)

func TestAccountsOwnTheirFiles(t *testing.T) {
	harness.EachUser(t, func(t *testing.T, a *harness.Account) {
		a.Write("~/a/b", "one\n")
		a.Sh(`echo two >> ~/a/b && touch ~/a/c made && git init -q && git add . && git commit -qm x`).OK()
		if got := a.Read("~/a/b"); got != "one\ntwo\n" {
			t.Errorf("file holds %q", got)
		}
		if root := a.Run("id", "-u").Stdout == "0\n"; root != a.IsRoot() {
			t.Errorf("runs as root: %v, want %v", root, a.IsRoot())
		}
		a.Sh(`no-such-program`).Exits(127)
		a.Sh(`kill -TERM $$`).Exits(143)
	})
}

func TestTerminal(t *testing.T) {
	a := harness.NewOrdinary(t)
	term := a.Terminal(a.Command("sh", "-c", `echo name?; read n; stty size; echo "hi $n"; exit 3`))
	term.Expect("name?")
	term.Resize(30, 100)
	term.Type("you\n")
	term.Wait().Exits(3).Says("30 100", "hi you")
}
