package report_test

import (
	"strings"
	"testing"

	"example.com/crate/e2e/internal/harness"
)

func TestCommand(t *testing.T) {
	harness.Need(t, harness.HasSandbox(), "a sandbox")
	a := harness.NewOrdinary(t)
	a.Sample()
	expect := func(script string, phrases ...string) {
		t.Helper()
		out := a.Sh("{ " + script + "\n} 2>&1; echo exit $?").OK().Stdout
		for _, phrase := range phrases {
			if !strings.Contains(strings.Join(strings.Fields(out), " "), phrase) {
				t.Errorf("%s: no %q in:\n%s", script, phrase, out)
			}
		}
	}
	expect("crate report", "no agent has run", "crate agent claude", "exit 1")
	expect("crate agent -- sh -c 'echo >> src/main.c; echo x > .envrc'", "exit 0")
	expect("cd src && crate report", "this program has no hooks", "1 protected file put back", "modified src/main.c +1", "exit 0")
	expect("crate report --markdown", "`src/main.c`", "exit 0")
	expect("crate report --html ~/day.html && cat ~/day.html", `<section id="timeline">`, "exit 0")
	expect("crate report --html README.md", "not an earlier report", "exit 1")
	expect("crate report --html ''", "exit 1")
	expect("crate report --json --markdown", "exit 2")

	const waiting = `crate agent -- sh -c 'touch src/new.c; sleep 600' >/dev/null 2>&1 &
until [ -e src/new.c ] || ! kill -0 $!; do sleep 0.05; done
crate report; kill -9 $!; wait $!
until crate report --json | grep -q '"state": "killed"'; do sleep 0.1; done
crate report`
	expect(waiting, "still running", "the run was killed", "src/new.c", "exit 0")
}
