package report

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crate/internal/quellis/report/testday"
	"example.com/crate/pkg/record"
)

type (
	agent = testday.Agent
	files = testday.Files
)

const cartTest = "package shop\n\nfunc TestTotal(t *testing.T) {\n\tif Total() != 3 {\n\t\tt.Fatal(\"wrong\")\n\t}\n}\n"

var project = files{"go.mod": "module shop\n", "cart.go": "package shop\n", "cart_test.go": cartTest, "README.md": "# shop\n", ".gitignore": ".env\n*.log\n"}

func newProject(t testing.TB, more files) *agent {
	a := testday.New(filepath.Join(testday.Home(t), "shop"), project, func(err error) { must(t, err) })
	a.Write(more)
	t.Cleanup(a.Close)
	return a
}

func startAgent(t testing.TB, more files) *agent {
	return newProject(t, more).Start(record.AgentStarted{Client: "claude", Hooks: true})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, a *agent) *Day {
	t.Helper()
	d, err := Open(a.Place)
	must(t, err)
	t.Cleanup(d.Close)
	return d
}

func textOf(t testing.TB, d *Day, o TextOptions) string {
	var b bytes.Buffer
	must(t, d.WriteText(&b, o))
	return b.String()
}

// says fails unless the report on a terminal has each phrase, however it is wrapped.
func says(t testing.TB, d *Day, phrases ...string) {
	t.Helper()
	out := textOf(t, d, TextOptions{})
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(out), " "), phrase) {
			t.Errorf("no %q in:\n%s", phrase, out)
		}
	}
}
