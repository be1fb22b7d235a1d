package exposure

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	top := Real(t.TempDir())
	project, home := filepath.Join(top, "my app"), filepath.Join(top, "home")
	for name, content := range map[string]string{
		"my app/lint.sh":                "",
		"my app/.venv/bin/ruff":         "",
		"my app/.claude/hooks/note.sh":  "#!/bin/sh\n. \"$(dirname \"$0\")/lib.sh\"; jq . >> ~/log",
		"my app/.claude/hooks/style.sh": "#!/usr/bin/env bash\nnpx prettier --write .",
		"home/notify.py":                "",
		"home/relay":                    "#!/bin/sh\nexec \"$CLAUDE_PROJECT_DIR/lint.sh\"",
		"home/loop":                     "#!/bin/sh\n~/loop",
	} {
		path := filepath.Join(top, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{home + "/inward": project + "/lint.sh", project + "/outward": "/bin/sh"} {
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("HOME", home)
	t.Setenv("CLAUDE_PROJECT_DIR", project)
	t.Setenv("PATH", project+"/.venv/bin:/usr/bin:/bin")

	for script, want := range map[string]string{
		`jq -r .tool_name >> ~/log`:                    "",
		`echo "$CLAUDE_PROJECT_DIR" >> "$HOME/log"`:    "",
		`python3 ~/notify.py --loud`:                   "",
		`"$CLAUDE_PROJECT_DIR"/.claude/hooks/note.sh`:  "",
		`git status --short`:                           "",
		`~/loop`:                                       "",
		`./lint.sh`:                                    "lint.sh",
		`./not-there-yet`:                              "not-there-yet",
		`bash "${CLAUDE_PROJECT_DIR}/lint.sh"`:         "lint.sh",
		`true && timeout 5 node server.js`:             "server.js",
		`cd .venv && . bin/activate`:                   "activate",
		`awk -f lint.sh`:                               "lint.sh",
		`date >> hook.log`:                             "hook.log",
		`ruff check`:                                   "ruff",
		`make lint`:                                    "make",
		`npx -y some-server`:                           "npx",
		`jq -r .path | xargs prettier --write`:         "prettier",
		`python3 -c 'import json'`:                     "python3",
		`python3 -m server`:                            "python3",
		`git commit -am wip`:                           "git",
		`"$(git rev-parse --show-toplevel)/lint.sh"`:   "lint.sh",
		`"$CLAUDE_PROJECT_DIR"/.claude/hooks/style.sh`: "npx",
		`"$CLAUDE_PROJECT_DIR"/.claude/hooks/../../x`:  "x",
		`~/relay`:                            "lint.sh",
		`~/inward`:                           "inward",
		`./outward`:                          "outward",
		`.venv/bin/python3 ~/notify.py`:      "python3",
		`.venv/bin/bash -c date`:             "bash",
		`"$CLAUDE_PROJECT_DIR/bin/env" date`: "env",
		`/usr/bin/env date`:                  "",
		`if`:                                 "cannot be parsed",
	} {
		got := In(project).Check(script, project, os.Environ()).Exposed
		if (got == "") != (want == "") || !strings.HasSuffix(got, want) {
			t.Errorf("%s: exposed %q, want %q", script, got, want)
		}
	}
	if got := In(project).SafePath(os.Getenv("PATH") + "::bin"); got != "/usr/bin:/bin" {
		t.Errorf("SafePath = %s", got)
	}
}
