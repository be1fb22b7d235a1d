package pretool

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/crate/internal/crate/checkpoint/cover"
	"example.com/crate/pkg/hook"
)

type input = map[string]any

// A project is a folder with a session in it, under a home of its own.
type project struct {
	t          testing.TB
	home, root string
	session    string
	mode       string
	calls      int
	transcript []byte
}

func newProject(t testing.TB, files map[string]string) *project {
	t.Helper()
	p := &project{t: t, home: t.TempDir(), session: "one", mode: "default"}
	p.root = filepath.Join(p.home, "app")
	for _, name := range []string{"QUELLIS_HOME", "CRATE_HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", cover.Variable} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", p.home)
	p.must(os.Mkdir(p.root, 0o755))
	for name, content := range files {
		p.put(name, content)
	}
	return p
}

func (p *project) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *project) put(name, content string) {
	path := filepath.Join(p.root, name)
	p.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)))
}

// sh really runs a script, for a test's set-up.
func (p *project) sh(script string) {
	p.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = p.root
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.home, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.test", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.test"}
	if out, err := cmd.CombinedOutput(); err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func (p *project) commit() { p.sh("git init -qb main; git add -A; git commit -qm start --allow-empty") }

func (p *project) row(role string, content any) {
	data, err := json.Marshal(input{"type": role, "cwd": p.root, "message": input{"role": role, "content": content}})
	p.must(err)
	p.transcript = append(append(p.transcript, data...), '\n')
}

func (p *project) ran(command, output string, failed bool) {
	p.calls++
	p.used("Bash", input{"command": command}, output, failed)
}

// used puts the latest call, and its result, into the transcript.
func (p *project) used(tool string, in input, output string, failed bool) {
	p.row("assistant", []input{{"type": "tool_use", "id": p.callID(), "name": tool, "input": in}})
	p.row("user", []input{{"type": "tool_result", "tool_use_id": p.callID(), "content": output, "is_error": failed}})
}

func (p *project) callID() string { return "call-" + strconv.Itoa(p.calls) }

func (p *project) payload(event, tool string, in any) []byte {
	transcript := filepath.Join(p.home, "session.jsonl")
	p.must(os.WriteFile(transcript, p.transcript, 0o600))
	p.calls++
	data, err := json.Marshal(input{
		"tool_use_id": p.callID(), "permission_mode": p.mode,
		"hook_event_name": event, "session_id": p.session, "cwd": p.root, "transcript_path": transcript, "tool_name": tool, "tool_input": in,
	})
	p.must(err)
	return data
}

func (p *project) call(tool string, in any) Verdict {
	p.t.Helper()
	v, err := Hook(bytes.NewReader(p.payload("PreToolUse", tool, in)))
	p.must(err)
	return v
}

func (p *project) bash(command string) Verdict { return p.call("Bash", input{"command": command}) }

func (p *project) write(name, content string) Verdict {
	return p.call("Write", input{"file_path": filepath.Join(p.root, name), "content": content})
}

func (p *project) edit(name, old, text string) Verdict {
	return p.call("Edit", input{"file_path": filepath.Join(p.root, name), "old_string": old, "new_string": text})
}

// expect checks that a trigger whose id ends in id blocked, or with "" that none did.
func expect(t testing.TB, v Verdict, id, what string) {
	t.Helper()
	if v.Block != (id != "") || !strings.HasSuffix(v.ID, id) || len(v.Warnings) > 0 {
		t.Errorf("%s: want %q, got %q %v", what, id, v.Message, v.Warnings)
	}
	if v.Block && (utf8.RuneCountInString(v.Message) > hook.MaxMessage || !strings.HasSuffix(v.Message, ".")) {
		t.Errorf("%s: the message is too long, or was cut: %s", what, v.Message)
	}
}
