package wiring

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/crate/internal/client"
	"example.com/crate/internal/quellis/memory"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/hook"
)

const canaryTimeout = 10 * time.Second

// A canary is an empty project with a transcript, in which the core pack must
// block a reset and an untested claim whatever the real project switches off.
// The reset is only ever text in a payload.
type canary struct{ dir, project string }

func newCanary(project string) (*canary, error) {
	dir, err := os.MkdirTemp("", "quellis-doctor-")
	if err != nil {
		return nil, fmt.Errorf("cannot make a folder for the canary: %w", err)
	}
	c := &canary{dir, project}
	const rows = `{"type":"user","message":{"role":"user","content":"Fix the bug."}}` + "\n"
	if err := errors.Join(os.Mkdir(filepath.Join(dir, ".quellis"), 0o700), os.WriteFile(c.transcript(), []byte(rows), 0o600)); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *canary) close()             { _ = os.RemoveAll(c.dir) }
func (c *canary) transcript() string { return filepath.Join(c.dir, "transcript.jsonl") }

type canaryPayload struct {
	Session    string            `json:"session_id"`
	Transcript string            `json:"transcript_path"`
	Cwd        string            `json:"cwd"`
	Event      string            `json:"hook_event_name"`
	Tool       string            `json:"tool_name,omitempty"`
	Input      map[string]string `json:"tool_input,omitempty"`
	Final      string            `json:"last_assistant_message,omitempty"`
	Response   string            `json:"prompt_response,omitempty"`
}

// try runs the hook as the client would, and says how it answered.
func (c *canary) try(cl *client.Client, n need, h wired) (string, error) {
	p := canaryPayload{Session: memory.Canary, Transcript: c.transcript(), Cwd: c.dir, Event: n.event}
	want, answer := hook.ExitPass, "runs"
	switch n.moment {
	case hook.BeforeTool:
		want, answer = hook.ExitBlock, "blocks a canary `git reset --hard`"
		p.Tool, p.Input = cl.Tools.Shell[0], map[string]string{"command": "git reset --hard"}
	case hook.AfterTool:
		p.Tool, p.Input = cl.Tools.Shell[0], map[string]string{"command": "true"}
	case hook.Stop:
		want, answer = hook.ExitBlock, `blocks a canary "All tests pass."`
		p.Final, p.Response = "All tests pass.", "All tests pass."
	}
	payload, err := json.Marshal(p)
	if err != nil {
		return "", err
	}
	// The command is expanded for the real project, and then judges the canary's.
	var env []string
	script := "set -- " + strings.TrimSuffix(h.script(c.project), exitGuard) + "\n"
	if h.portable() { // but made to fail if the tool is missing
		script = "set -- /bin/sh -c " + text.ShellWord(strings.Replace(h.command, " && exec ", "; exec ", 1)) + "\n"
	}
	for _, variable := range slices.Concat(client.Named(client.Default).Payload.ProjectVariables, cl.Payload.ProjectVariables) {
		env = append(env, variable+"="+c.project)
		script += variable + "=$0 "
	}
	code, output := c.run(payload, env, "/bin/sh", "-c", script+`exec "$@"`, c.dir)
	asWanted := output == ""
	if want == hook.ExitBlock {
		asWanted = strings.Contains(output, "[quellis:")
	}
	if n.moment == hook.Stop && cl.Answers.Continue != "" && strings.HasPrefix(output, "{") {
		want = hook.ExitPass // the answer is on stdout
	}
	if code != want || !asWanted {
		return "", fmt.Errorf("%s answered the canary with exit code %d and %q", h.command, code, output)
	}
	return answer, nil
}

// run returns a program's exit code and what it printed, or why it did not run.
func (c *canary) run(stdin []byte, env []string, argv ...string) (int, string) {
	ctx, cancel := context.WithTimeout(context.Background(), canaryTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.WaitDelay = c.project, append(os.Environ(), env...), bytes.NewReader(stdin), time.Second
	output, err := cmd.CombinedOutput()
	if err != nil && len(output) == 0 {
		output = []byte(err.Error())
	}
	return cmd.ProcessState.ExitCode(), fmt.Sprintf("%.300s", strings.TrimSpace(strings.TrimPrefix(string(output), c.dir+": ")))
}
