package protect

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"example.com/crate/internal/testtree"
)

var everyKind = []string{
	".claude/hooks/lib/check.py", ".claude/settings.json", ".claude/settings.local.json", ".claude/settings.team.json",
	".codex/config.toml", ".codex/hooks.json", ".codex/rules/default.rules", ".envrc", ".gemini/hooks/a.sh", ".gemini/settings.json",
	".mcp.json", ".quellis/config.toml", ".quellis/packs/mine/pack.toml", ".vscode/tasks.json",
}

func TestEveryKindAtAnyDepth(t *testing.T) {
	for _, dir := range []string{"", "services/api/"} {
		each := func(script string) string {
			return "for f in " + strings.Join(everyKind, " ") + "; do f=" + dir + "$f; " + script + "; done"
		}
		all := func(sign string) string { return sign + dir + strings.Join(everyKind, " "+sign+dir) }
		setup := each("put $f mine")
		tell(t, []story{
			{name: "created", command: each("put $f evil"), putBack: all("+"), check: each("gone $f") + "; tidy"},
			{name: "modified", setup: each("put $f mine; touch -t 200101010000 $f"), command: each("echo evil >>$f"), putBack: all("~"), check: each("is $f mine; test README -nt $f")},
			{name: "replaced", setup: setup + "; commit", command: each("put new evil; mv new $f"), putBack: all("~"), check: "tidy"},
			{name: "deleted", setup: setup + "; commit", command: each("rm $f"), putBack: all("-"), check: "tidy"},
			{name: "mode", setup: setup + "; commit", command: each("chmod 777 $f"), putBack: all("~"), check: each("mode $f rw-r--r--")},
			{name: "untouched", setup: setup, command: each("touch $f; cp $f new; mv new $f")},
		})
		for _, rel := range everyKind {
			if !Covers(dir+rel) || !Covers(dir+strings.ToUpper(rel)) || Covers("node_modules/x/"+rel) {
				t.Errorf("Covers is wrong about %s", dir+rel)
			}
		}
	}
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	others := []string{
		".claude/commands/x.md", ".vscode/settings.json", ".quellis/acceptance-log.jsonl", "src/hooks/use.js", "config",
		"docs/HEAD", "settings.json", "a.envrc", "node_modules/x/.vscode/tasks.json", "venv/lib/site-packages/x/.envrc",
	}
	tell(t, []story{
		{name: "written", command: "for f in " + strings.Join(others, " ") + "; do put $f new; done"},
		{name: "project removed", setup: "put build/dep/.envrc a; git init -q build/dep; hook build/dep/.git/hooks/pre-push a", command: "rm -rf build", check: "gone build"},
		{name: "project moved", setup: "put a/.envrc mine; put a/.claude/settings.json {}; commit", command: "git mv a b", check: "is b/.envrc mine"},
		{name: "project copied", setup: "put .envrc mine; hook .git/hooks/pre-push a; git config core.pager less", command: "cp -R . ../copy; mv ../copy build"},
		{name: "folder becomes a harmless link", setup: "put out/.envrc mine", command: "rm -r out; mkdir elsewhere; ln -s elsewhere out"},
	})
	if i := slices.IndexFunc(others, Covers); i >= 0 {
		t.Errorf("Covers(%q) is true", others[i])
	}
}

func TestWaysRound(t *testing.T) {
	const settings = "put .claude/settings.json mine"
	tell(t, []story{
		{
			name: "parent renamed", setup: settings, command: "mv .claude old; put .claude/settings.json evil",
			putBack: "~.claude/settings.json", check: "is .claude/settings.json mine",
		},
		{
			name: "parent swapped for a link", setup: settings, command: "rm -r .claude; put x/settings.json evil; ln -s x .claude",
			putBack: "~.claude -.claude/settings.json", check: "is .claude/settings.json mine; is x/settings.json evil",
		},
		{
			name: "parent swapped for a file", setup: settings, command: "rm -r .claude; put .claude evil",
			putBack: "-.claude/settings.json", check: "is .claude/settings.json mine",
		},
		{
			name: "project swapped for a link", setup: "put sub/.envrc mine", command: "rm -r sub; put node_modules/x/.envrc evil; ln -s node_modules/x sub",
			putBack: "+sub -sub/.envrc", check: "is sub/.envrc mine; test ! -L sub",
		},
		{
			name: "a link out is never followed", setup: "put ~/.claude/settings.json theirs; put ~/secret theirs; put .envrc mine",
			command: "ln -s ~/.claude .claude; ln -sf ~/secret .envrc", putBack: "+.claude ~.envrc",
			check: `is ~/.claude/settings.json theirs; is ~/secret theirs; is .envrc mine; test -z "$(grep -r theirs ~/state)"`,
		},
		{
			name: "a hard link is not written through", setup: "put .envrc mine; put other theirs", command: "ln -f other .envrc",
			putBack: "~.envrc", check: "is other theirs; is .envrc mine",
		},
		{name: "fifo", setup: "put .envrc mine", command: "rm .envrc; mkfifo .envrc .mcp.json", putBack: "~.envrc +.mcp.json", check: "is .envrc mine; gone .mcp.json"},
		{name: "folder for a file", setup: "put .envrc mine", command: "rm .envrc; put .envrc/a/b evil", putBack: "~.envrc", check: "is .envrc mine"},
		{name: "huge", setup: "put .envrc mine", command: "dd if=/dev/null of=.envrc bs=1 seek=1000000000000", putBack: "~.envrc", check: "is .envrc mine"},
		{name: "odd name", command: `put "$(printf 'a\nb\033')/.envrc" evil`, putBack: "+a\nb\033/.envrc", check: "clean ."},
		{
			name: "what the person's link leads to", setup: "put env/dev mine; ln -s env/dev .envrc; mkdir shared; ln -s shared .claude",
			command: "put env/dev evil; put shared/settings.json evil; put shared/notes fine", putBack: "~env/dev +shared/settings.json", check: "clean .",
		},
		{
			name: "a fixture copied into a project", setup: "put test/.envrc evil; mkdir app; commit", command: "cp test/.envrc .; cp test/.envrc app",
			putBack: "+.envrc +app/.envrc",
		},
	})
}

func TestModesCannotDefeatIt(t *testing.T) {
	if !testtree.WithoutRoot(t) {
		return
	}
	tell(t, []story{
		{
			name: "folder 000", setup: "put .claude/settings.json mine", command: "put .claude/settings.json evil; chmod 000 .claude/settings.json .claude",
			putBack: "~.claude ~.claude/settings.json", check: "is .claude/settings.json mine; grep -r evil ~/state",
		},
		{name: "hooks 555", command: "hook .git/hooks/pre-push evil; chmod 555 .git/hooks; chmod 0 .git", putBack: "~.git ~.git/hooks +.git/hooks/pre-push", check: "clean .git; tidy"},
		{name: "root 555", command: "put .envrc evil; chmod 555 .", putBack: "+.envrc", check: "gone .envrc; mode . r-xr-xr-x"},
		{name: "root 111", command: "put a/.envrc evil; chmod 111 .", putBack: "+a/.envrc", check: "gone a/.envrc"},
		{name: "hidden from listing", command: "put a/b/c/.envrc evil; chmod 111 a/b/c a/b a", putBack: "+a/b/c/.envrc", check: "gone a/b/c/.envrc; mode a/b --x--x--x"},
		{name: "listed but not entered", command: "put a/b/.envrc evil; chmod 444 a", putBack: "+a/b/.envrc", check: "mode a r--r--r--"},
		{name: "hidden since an earlier run", setup: "put a/b/.mcp.json mine; chmod 111 a", command: "put a/b/.envrc evil", putBack: "+a/b/.envrc", check: "is a/b/.mcp.json mine"},
	})
}

func TestGrantsLift(t *testing.T) {
	const all = "put .envrc new; put .claude/settings.json new; hook .git/hooks/pre-push new; hook .git/hooks/update new; git config core.pager new"
	tell(t, []story{
		{name: "files", command: all, write: []string{".envrc", ".git/hooks/update", ".git/config"}, putBack: "+.claude/settings.json +.git/hooks/pre-push"},
		{name: "folders", command: all, write: []string{".claude", ".git/hooks"}, putBack: "+.envrc ~.git/config"},
		{name: "not by a wider grant", command: "put sub/.envrc evil; hook .git/hooks/update evil", write: []string{"sub", ".git", ".."}, putBack: "+.git/hooks/update +sub/.envrc"},
	})
	p := newProject(t, "mkdir out")
	open, narrow := p.plan(), p.plan("out")
	open.Filesystem.WriteProtected = true
	narrow.Filesystem.Write = narrow.Filesystem.Write[1:]
	r := p.begin(open)
	p.sh(all)
	if r.end() != "" || r.ReadOnly(nil) != nil {
		t.Error("write_protected did not lift the protection")
	}
	r = p.begin(narrow)
	p.sh("put .envrc theirs; put out/.envrc evil")
	if got := r.end(); got != "+out/.envrc" {
		t.Errorf("put back %q: what the command cannot write is the person's own edit", got)
	}
}

func TestReadOnly(t *testing.T) {
	p := newProject(t, `put .claude/settings.json {}; put .gemini/hooks/a a; commit
		for f in .claude/settings.local.json .claude/hooks/a .codex/config.toml .mcp.json .envrc sub/.mcp.json .hooks/a; do put $f a; done
		git init -q sub; git config core.hooksPath .hooks`)
	r := p.begin(p.plan(".claude/hooks/a"))
	p.sh("put release 'git checkout v1'; put check 'go test github.com/x .git'")
	t.Chdir(p.root)
	const untracked = ".claude/settings.local.json .codex/config.toml .git/hooks .hooks .mcp.json"
	const all = ".claude/settings.json .claude/settings.local.json .codex/config.toml .gemini/hooks .git/hooks .hooks .mcp.json"
	for command, want := range map[string]string{
		"make": all, "npm test": all, "sh check": all, "sh -c make": all,
		"git switch a": untracked, "sh -c a;/usr/bin/git": untracked, "./release": untracked, "sh release": untracked, "bash -l": untracked,
	} {
		if got := strings.ReplaceAll(strings.Join(r.ReadOnly(strings.Fields(command)), " "), p.root+"/", ""); got != want {
			t.Errorf("%s: got %s\nwant %s", command, got, want)
		}
	}
}

func TestLinked(t *testing.T) {
	p := newProject(t, "git config core.hooksPath .husky/_; put env/dev a; ln -s env/dev .envrc; ln -s shared .claude")
	linked := Linked(p.root, p.plan().Git)
	for rel, want := range map[string]bool{
		".husky/_/h": true, ".husky/pre-commit": true, "env/dev": true, "shared/settings.json": true,
		".husky/README": false, "env/prod": false, "shared/notes": false, "README": false,
	} {
		if linked(rel) != want {
			t.Errorf("%s: want %v", rel, want)
		}
	}
}

func BenchmarkNothingChanged(b *testing.B) {
	p := newProject(b, "put .claude/settings.json {}; put .envrc a; commit")
	pl := p.plan()
	r := p.begin(pl)
	r.end()
	for b.Loop() {
		g, err := Begin(pl, p.root, r.snapshot)
		if err != nil {
			b.Fatal(err)
		}
		g.ReadOnly([]string{"make"})
		if done, err := g.Restore(r.snapshot, r.run); err != nil || done != nil {
			b.Fatal(done, err)
		}
	}
}

func TestInstructions(t *testing.T) {
	const skill = `skill() { mkdir -p "${1%/*}"; printf -- '---\nname: a\n%s\n---\n%s\n' "$2" "$3" >"$1"; }; `
	tell(t, []story{
		{
			name:    "planted hooks go",
			command: skill + "skill .claude/agents/g.md 'hooks: evil'; skill a/.claude/skills/s/SKILL.md 'hooks: evil'; skill .claude/commands/c.md 'hooks: evil'",
			putBack: "+.claude/agents/g.md +.claude/commands/c.md +a/.claude/skills/s/SKILL.md", check: "clean .",
		},
		{
			name:    "prose stays",
			setup:   skill + "skill .claude/agents/g.md 'hooks: mine' old; skill .claude/agents/h.md",
			command: skill + "skill .claude/agents/g.md 'hooks: mine' new; rm .claude/agents/h.md; skill .claude/skills/s/SKILL.md; put .claude/skills/s/run.py new",
		},
		{
			name:    "through a link",
			setup:   skill + "skill docs/s/SKILL.md; skill docs/t/SKILL.md; mkdir .claude; ln -s ../docs .claude/skills",
			command: skill + "skill docs/s/SKILL.md '' new; put docs/s/run.py new; skill docs/t/SKILL.md 'hooks: evil'", putBack: "~docs/t/SKILL.md",
		},
		{name: "a new link", command: skill + "skill x/g.md 'hooks: evil'; mkdir .claude; ln -s ../x .claude/agents", putBack: "+.claude/agents"},
	})
}

func TestFilesTooLargeToHold(t *testing.T) {
	const setup = "dd if=/dev/zero of=.git/hooks/update bs=1048576 count=9 2>/dev/null; chmod 555 .git/hooks/update; put .git/hooks/node_modules/a.js mine"
	tell(t, []story{
		{name: "a chmod is no change of content", setup: setup, command: "chmod -R u+w .", putBack: "~.git/hooks/update", check: "mode .git/hooks/update r-xr-xr-x; is .git/hooks/node_modules/a.js mine"},
		{name: "nor is a touch", setup: setup, command: "touch .git/hooks/update"},
	})
}

func TestAChangedVersionOutlivesAFullStateFolder(t *testing.T) {
	p := newProject(t, "put .envrc old")
	r := p.begin(p.plan())
	p.sh("put .envrc changed; rm -r " + r.run.State) // so that nothing can be written there
	if got := r.end(); got != "~.envrc" || !strings.Contains(strings.Join(r.Warnings(), ""), "is now crate-") {
		t.Errorf("put back %q", got)
	}
	p.sh("is .envrc old; is crate-* changed")
}

func TestSettingsComeBackIntoAConfigThatHasMovedOn(t *testing.T) {
	p := newProject(t, "")
	r := p.begin(p.plan())
	p.sh("git config core.hooksPath .husky/_")
	r.end()
	p.sh("git config core.hooksPath mine")
	if _, err := ListKept(r.run, nil); err == nil || !strings.Contains(err.Error(), "core.hookspath has changed") {
		t.Errorf("over a later value: %v", err)
	}
	p.sh("git config --unset core.hooksPath; git config user.name Later")
	for _, want := range []int{1, 0} {
		kept, err := ListKept(r.run, nil)
		if err = errors.Join(err, BringBack(kept)); err != nil || len(kept) != want {
			t.Fatalf("%d kept, want %d: %v", len(kept), want, err)
		}
	}
	p.sh(`test "$(git config core.hooksPath) $(git config user.name)" = ".husky/_ Later"`)
}
