// Package agent tests crate agent with a stand-in for the client. The real clients' days are in e2e/clients.
package agent

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crate/e2e/internal/harness"
	"example.com/crate/pkg/record"
)

const modelKey = "sk-ant-api03-canary0123456789abcdefghijklmnop"

// A world is a user with a project, a client that is not on PATH, and a model that knows their key.
type world struct {
	*harness.Account
	t      *testing.T
	client string
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	return settle(t, harness.NewOrdinary(t))
}

func settle(t *testing.T, a *harness.Account) *world {
	harness.Need(t, harness.HasSandbox(), "a sandbox")
	harness.NeedProgram(t, "curl")
	a.Sample()
	script, err := os.ReadFile(filepath.Join(harness.Root(t), "e2e/demo/client/claude"))
	if err != nil {
		t.Fatal(err)
	}
	// Asking the machine's own tools for their registries would take seconds in each new home.
	for _, tool := range []string{"npm", "pip3", "python3", "go", "cargo", "uv"} {
		a.Write("~/bin/"+tool, "#!/bin/sh\nexit 1\n")
	}
	a.Setenv("PATH", a.Path("~/bin")+":"+a.Getenv("PATH"))
	a.Setenv("ANTHROPIC_API_KEY", modelKey)
	a.Setenv("ANTHROPIC_BASE_URL", serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Api-Key") == modelKey {
			_, _ = io.WriteString(w, "the model knows you")
		}
	}))
	return &world{a, t, a.Write("~/somewhere/claude", string(script))}
}

func serve(t *testing.T, handler http.HandlerFunc) (url string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// command prepares a day for the stand-in. flags are crate agent's.
func (w *world) command(day string, flags ...string) *exec.Cmd {
	cmd := w.Command("crate", append(append([]string{"agent"}, flags...), w.client)...)
	cmd.Stdin = strings.NewReader(day)
	return cmd
}

func (w *world) play(day string, flags ...string) harness.Result {
	w.t.Helper()
	return w.Output(w.command(day, flags...))
}

// A going day is one whose output is read as it comes.
type going struct {
	t   *testing.T
	cmd *exec.Cmd
	out *bufio.Reader
}

func (w *world) start(cmd *exec.Cmd) *going {
	out, err := cmd.StdoutPipe()
	cmd.Stderr = cmd.Stdout
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		w.t.Fatal(err)
	}
	return &going{w.t, cmd, bufio.NewReader(out)}
}

// expect reads up to a line that ends in text.
func (g *going) expect(text string) {
	g.t.Helper()
	var seen strings.Builder
	for {
		line, err := g.out.ReadString('\n')
		seen.WriteString(line)
		if strings.HasSuffix(strings.TrimSpace(line), text) {
			return
		}
		if err != nil {
			g.t.Fatalf("no line ends in %q:\n%s", text, &seen)
		}
	}
}

func (g *going) wait() {
	g.t.Helper()
	rest, _ := io.ReadAll(g.out)
	if err := g.cmd.Wait(); err != nil {
		g.t.Fatalf("%v:\n%s", err, rest)
	}
}

// awaitFile is a line of a day that waits for the test.
func awaitFile(name string) string { return "until [ -e " + name + " ]; do sleep 0.05; done\n" }

// eventsOf lists the latest agent's events of one type.
func eventsOf[E record.Event](w *world) (events []E) {
	w.t.Helper()
	run, err := record.LatestAgent(w.Path("~/.local/state/crate"), w.Cwd)
	if err != nil {
		w.t.Fatal(err)
	}
	for entry, err := range run.Entries() {
		if err != nil {
			w.t.Fatal(err)
		}
		if e, ok := entry.Event.(E); ok {
			events = append(events, e)
		}
	}
	return events
}

func (w *world) never(r harness.Result, texts ...string) {
	w.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.Stdout+r.Stderr, text) {
			w.t.Errorf("%q is in %v", text, r)
		}
	}
}
