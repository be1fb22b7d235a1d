package prefix

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crate/internal/crate/session/exposure"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/workspace"
)

func TestMayLeave(t *testing.T) {
	for _, c := range []struct{ command, cwd, config, refusal string }{
		{command: "git push -u origin HEAD:main", config: "[remote \"origin\"]\nurl = git@host.test:a/b\n[branch \"m\"]\nremote = origin"},
		{command: "cd ROOT/docs && git push origin docs | tail -1", config: "[remote \"origin\"]\nurl = /srv/app.git"},
		{command: "git push --receive-pack=id", refusal: "does not list the option --receive-pack"},
		{command: "git push --exec id", refusal: "does not list"},
		{command: "git push bare.git", refusal: "can change"},
		{command: "git push bare", refusal: "can change"},
		{command: "git push --repo=nested", refusal: "can change"},
		{command: "git push file://ROOT/nested", refusal: "can change"},
		{command: "git push b*", refusal: "wildcard"},
		{command: "git push", cwd: "nested", refusal: "a repository of its own"},
		{command: "cd ROOT/bare.git; git push", refusal: "a repository of its own"},
		{command: "cd ROOT/docs; git push", cwd: "nested", refusal: "a repository of its own"},
		{command: "cd nested && git push", refusal: "changes folder"},
		{command: "cd / && git push", refusal: "outside the workspace"},
		{command: "./deploy", refusal: "not a program outside"},
		{command: "git push x", config: "[remote \"x\"]\npushurl = ./bare", refusal: "remote.x.pushurl"},
		{command: "git push x", config: "[remote \"x\"]\nurl = file://ROOT/bare.git", refusal: "remote.x.url"},
		{command: "git push", config: "[remote]\npushDefault = nested", refusal: "remote.pushdefault"},
		{command: "git push", config: "[url \"./bare\"]\ninsteadOf = https://", refusal: "insteadof"},
	} {
		root := exposure.Real(t.TempDir())
		expand := strings.NewReplacer("ROOT", root).Replace
		for name, content := range map[string]string{".git/config": c.config, "docs/a": "", "bare.git/HEAD": "", "nested/.git/HEAD": "", "deploy": ""} {
			must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
			must(t, os.WriteFile(filepath.Join(root, name), []byte(expand(content)+"\n"), 0o700))
		}
		git := &plan.Git{Dir: root + "/.git", CommonDir: root + "/.git"}
		l := &launcher{cwd: filepath.Join(root, c.cwd), workspace: workspace.Workspace{Root: root, Git: git}, rules: loadTestRules(t)}
		t.Chdir(l.cwd)
		err := l.mayLeave(plainSteps(expand(c.command)), exposure.In(root))
		if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s: got %v, want %q", c.command, err, c.refusal)
		}
	}
}
