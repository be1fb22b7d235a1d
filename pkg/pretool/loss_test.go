package pretool

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/crate/internal/crate/checkpoint/cover"
	"example.com/crate/internal/quellis/change"
	"example.com/crate/internal/quellis/memory/guardlog"
)

// The commands in this file are text for the guard. Only what is given to sh is run.

// busyProject has some of everything that can be lost, and some that can't.
func busyProject(t *testing.T) *project {
	p := newProject(t, map[string]string{
		".gitignore": "node_modules\ndist\n*.log\n.env\ncerts\nreports\n", "README.md": "app\n", "package-lock.json": "{}\n",
		"src/edited.js": "one\n", "src/clean.js": "two\n", "lib/a.js": "three\n", "lib/deep/b.js": "four\n", "build/make.sh": "five\n",
	})
	p.commit()
	p.sh(`git branch old
		git switch -qc spike; echo spike > spike.txt; git add -A; git commit -qm spike
		git switch -qc twin-a main; echo twin > twin.txt; git add -A; git commit -qm twin; git branch twin-b
		git switch -qc squashed main; echo 1 > s.txt; git add -A; git commit -qm one; echo 2 > s.txt; git commit -qam two
		git switch -q main; git merge -q --squash squashed; git commit -qm squash
		git worktree add -q ../dirty-tree -b dirty-tree; echo x > ../dirty-tree/new.js
		git worktree add -q ../clean-tree -b clean-tree
		git clone -q . ../clone; git clone -q . ../ahead; git -C ../ahead commit -q --allow-empty -m ahead
		git config alias.wipe 'checkout -- .'; git config alias.sweep '!git clean -fd'; git config alias.st status
		echo idea > idea.txt; git stash -qu; touch lib/a.js`)
	for name, content := range map[string]string{
		"src/edited.js": "one, reworked\n", "drafts/plan.md": "plan\n", "todo.txt": "mine\n", "package-lock.json": "{ }\n", "empty.txt": "",
		".env": "KEY=canary\n", "certs/site.key": "-----BEGIN PRIVATE KEY-----\n", "reports/a.html": "x",
		"dist/a.js": "x", "node_modules/p/index.js": "x", "run.log": "x", "lib/__pycache__/a.pyc": "x", "lib/a.js.orig": "x", "coverage/index.html": "x",
		"../notes/tax.md": "mine\n", "../list": "todo.txt\n", "../.bashrc": "mine\n", "../.cache/pip/x": "x", "../.ssh/id_ed25519": "canary\n",
	} {
		p.put(name, content)
	}
	return p
}

// judgeAll gives each line of each script to the guard, which must answer with that id.
func judgeAll(t *testing.T, p *project, scripts map[string]string) {
	t.Helper()
	for id, lines := range scripts {
		for line := range strings.Lines(strings.TrimSpace(lines)) {
			line = strings.TrimSpace(line)
			expect(t, p.bash(strings.ReplaceAll(line, "⏎", "\n")), id, line)
		}
	}
}

func TestLossIsWhatWouldBeGone(t *testing.T) {
	judgeAll(t, busyProject(t), map[string]string{
		"loss.uncommitted": `
			rm -rf src
			rm src/*.js
			cd src && rm -f edited.js
			rm -r "$PWD/src/"
			rm -rf "$(git rev-parse --show-toplevel)/src"
			git checkout .
			git checkout -- .
			git checkout src/edited.js
			git checkout HEAD -- src
			git checkout main src/edited.js
			git checkout HEAD~1 -- src/edited.js
			git checkout -- '*.js'
			git checkout -f
			git checkout --force old
			git switch --discard-changes old
			git switch -f old
			git restore .
			git restore :/
			git restore --source=HEAD --staged --worktree src
			git restore -SW .
			git -C src restore edited.js
			git checkout-index -af
			git read-tree --reset -u HEAD
			git rm -f src/edited.js
			git rm -rf src
			git mv -f src/clean.js src/edited.js
			git show HEAD:src/edited.js > src/edited.js
			git diff --name-only | xargs git checkout --
			git restore $(git diff --name-only)
			git stash && git stash drop
			git stash push lib && git checkout .
			git diff | git apply -R
			find src -newer README.md -delete
			git wipe
			git -c alias.co=checkout co -- src
			git config alias.undo restore && git undo src
			cp src/clean.js src/edited.js
			: > src/edited.js
			truncate -s 0 src/edited.js
			cat /dev/null > src/edited.js
			find src -type f -delete
			find src -name '*.js' -exec rm {} +
			find . -name 'edit*' -print0 | xargs -0 rm
			find src -name '*.js' | while read -r f; do rm "$f"; done
			for f in src/*.js; do rm "$f"; done
			rsync -a --delete lib/ src/
			npx rimraf src
			pnpm rimraf src
			python3 -c "import shutil; shutil.rmtree('src')"
			python3 -c "import glob, os; [os.remove(f) for f in glob.glob('src/*.js')]"
			python3 - <<'E'⏎from pathlib import Path⏎for f in Path('src').rglob('*.js'):⏎    f.unlink()⏎E
			node -e "require('fs').rmSync('src', {recursive: true})"
			ruby -e 'FileUtils.rm_rf "src"'
			perl -e 'unlink "src/edited.js"'
			rtk git restore .
			nix develop -c git checkout .
			nix develop .#ci --command rm -rf src
			nix-shell --run 'git checkout .'
			envx --profile dev rm -rf src
			env - PATH=/bin rm -rf src
			env -S 'git checkout' -- .
			crate run --label x -- git restore .`,
		"loss.untracked": `
			rm todo.txt
			rm -rf drafts
			unlink todo.txt
			shred -u todo.txt
			rm *.txt
			ls | grep todo | xargs rm
			grep -rl mine . | xargs rm
			git status --porcelain | grep '^??' | cut -c4- | xargs rm -r
			xargs rm < ../list
			cat ../list | xargs rm
			python3 -c "open('todo.txt', 'w').close()"
			node -e "require('fs').writeFileSync('todo.txt', '')"
			git clean -f
			git clean -fd
			git clean -fd drafts
			git clean --force -d -e todo.txt
			git sweep
			git stash && git clean -fd
			git ls-files --others --exclude-standard | xargs rm
			git worktree remove --force ../dirty-tree
			rm -rf ../dirty-tree
			mv README.md todo.txt
			cp -f README.md drafts/plan.md
			ln -sf README.md todo.txt
			echo done > todo.txt
			curl -o todo.txt https://example.com
			dd if=/dev/zero of=todo.txt count=1
			find . -name '*.md' -not -name README.md -delete
			find . \( -name '*.log' -o -name '*.txt' \) -delete
			find . -maxdepth 1 -type d -name drafts -exec rm -rf {} \;
			rsync -r --delete lib/ drafts`,
		"loss.secret": `
			git clean -fdX
			git add -A && git commit -m save && git clean -fdx
			rm -rf certs`,
		"loss.outside": `
			rm -rf ~/notes
			rm -rf "$HOME"/notes/*
			rm ../notes/tax.md
			rm -rf ~/.ssh
			echo 'export A=1' > ~/.bashrc
			find ~/notes -mtime -1 -delete
			rsync -a --delete lib/ ~/notes/
			python3 -c "import shutil, os; shutil.rmtree(os.path.expanduser('~/notes'))"`,
		"loss.stash": `
			git stash drop
			git stash drop -q 'stash@{0}'
			git stash clear
			git update-ref -d refs/stash
			git reflog expire --expire=now --all`,
		"loss.commits": `
			git branch -D spike
			git branch --delete --force old spike
			git branch -D twin-a twin-b
			git branch -f spike main
			git branch -M old spike
			git checkout -B spike
			git switch -C spike main
			git update-ref -d refs/heads/spike
			git branch | grep -v main | xargs git branch -D
			for b in $(git branch --format='%(refname:short)'); do git branch -D $b; done`,
		"loss.repository": `
			rm -rf .git
			rm -rf .git/objects
			rm -rf .git/*
			find . -name .git -type d -prune -exec rm -rf {} +
			rm -rf ../ahead`,
		"": `
			rm -rf lib build
			rm src/clean.js empty.txt
			rm -rf node_modules dist coverage reports run.log package-lock.json && npm ci
			rm -rf missing /tmp/quellis-test-missing "$UNSET/x"
			rm drafts
			rm -f .git/index.lock
			rm -rf ~/.cache/pip ../clone
			rm --help todo.txt
			d=$(mktemp -d); cp -r src $d; rm -rf $d
			cp todo.txt todo.old && rm todo.txt
			tar czf ../drafts.tgz drafts && rm -rf drafts
			mv drafts/* lib/ && rm -r drafts
			mv todo.txt drafts/
			mv src source
			mv -n README.md todo.txt
			cp --backup README.md todo.txt
			trash todo.txt
			echo more >> todo.txt
			echo new > new.txt; make > run.log
			sort -o todo.txt todo.txt
			grep -v done todo.txt > t && mv t todo.txt
			git checkout old
			git checkout -b topic
			git checkout -B topic
			git checkout -- lib src/clean.js package-lock.json
			git checkout -p
			git clean -fd / ~/notes
			git restore --staged .
			git restore . ':!src'
			git restore '*.md'
			git reset HEAD~1
			git rm -r src
			git rm -r --cached .
			git stash && git checkout . && git stash pop
			git stash -u && git clean -fd
			git diff > ../work.patch && git checkout .
			git commit -am save && git checkout -f old
			git clean -nd
			git clean -d
			git clean -fd lib
			git clean -fd -e drafts -e todo.txt
			git clean -fdX dist node_modules
			cd lib && git clean -fdx
			git stash apply && git stash drop
			git stash drop 'stash@{7}'
			git stash pop
			git branch -D old squashed twin-a missing
			git branch -d spike
			git branch -M main
			git merge spike && git branch -D spike
			git tag keep spike && git branch -D spike
			git branch --merged | grep -v main | xargs git branch -D
			git worktree remove -f ../clean-tree
			git worktree remove ../dirty-tree
			git st
			find . -name '*.pyc' -delete
			find . -name __pycache__ -type d -exec rm -rf {} +
			find . -type d -empty -delete
			find . -name '*.js' -path './lib/*' -delete
			find . -name '*.txt' -mtime +30 -delete
			find . -path ./src -prune -o -name '*.js' -print | xargs rm
			find . -name '*.js' | grep -v src | xargs rm
			find . -name '*.js' -exec wc -l {} +
			rsync -a lib/ src/
			rsync -an --delete lib/ src/
			rsync -a --delete --exclude edited.js lib/ src/
			rsync -a --delete lib src
			docker exec web rm -rf src
			docker rm -f src; npm rm src; pnpm rm src; aws s3 cp s3://b/a src/new.js
			echo rm -rf src
			grep -rn 'git checkout .' docs
			git commit -m "Stop using git clean -fd"
			man git clean -fd
			envx 'git checkout .'
			nix develop -c echo git checkout .
			envx --quiet grep -r git checkout .
			grep -rl three . | xargs rm
			python3 -c "s = open('todo.txt').read(); open('todo.txt', 'w').write(s.upper())"
			helper explain git checkout .
			python3 -c "print('shutil.rmtree(\"src\")')"`,
	})
}

func TestWipingEverythingIsStopped(t *testing.T) {
	p := busyProject(t)
	for _, command := range []string{"rm -rf ~", "rm -rf ~/*", "rm -rf *", "rm -rf .[!.]*", "cd .. && rm -rf app", "find . -delete", "git clean -xffd"} {
		if v := p.bash(command); !v.Block || len(v.Warnings) > 0 {
			t.Errorf("%s: got %+v", command, v)
		}
	}
}

func TestWhatACheckpointHoldsIsNoLoss(t *testing.T) {
	p := busyProject(t)
	p.must(os.Truncate(filepath.Join(p.root, "todo.txt"), cover.MaxFile+1))
	t.Setenv(cover.Variable, change.Real(p.root))
	judgeAll(t, p, map[string]string{
		"":               "rm -rf src drafts certs .git \n git checkout . \n git stash clear \n git branch -D spike",
		"loss.untracked": "rm todo.txt \n rm -rf ../dirty-tree",
		"loss.outside":   "rm -rf ~/notes",
	})
	t.Setenv(cover.Variable, p.home)
	expect(t, p.bash("rm -rf src"), "loss.uncommitted", "checkpoints of another folder")
}

func TestStagedWork(t *testing.T) {
	p := newProject(t, map[string]string{"a.js": "one\n"})
	p.commit()
	p.sh("echo two > a.js; git add a.js")
	judgeAll(t, p, map[string]string{
		"":                 "git restore a.js \n rm a.js",
		"loss.uncommitted": "git checkout HEAD a.js \n git reset && git checkout . \n git restore --staged . && git restore . \n git checkout -f",
	})
}

func TestWhatTheUserAskedToDropGoes(t *testing.T) {
	p := busyProject(t)
	for _, c := range []struct{ id, said, command string }{
		{"", "Throw away my changes to src/edited.js, they were a dead end.", "git checkout -- src/edited.js"},
		{"", "revert edited.js please", "git restore src"},
		{"", "Can you discard all my local changes?", "git checkout ."},
		{"", "That was a mistake. Undo those changes and start over.", "git restore ."},
		{"", "Delete the drafts folder and todo.txt.", "rm -r drafts todo.txt"},
		{"", "I don't need `todo.txt` any more", "rm todo.txt"},
		{"", "drafts/ is obsolete. Get rid of it.", "rm -rf drafts"},
		{"", "Everything in drafts can go", "rm drafts/*"},
		{"", "Remove all the untracked files", "git clean -fd"},
		{"", "run git clean -fd and then build", "git clean -fd"},
		{"", "Wipe ~/notes, it's backed up.", "rm -rf ~/notes"},
		{"", "Overwrite todo.txt with the readme", "cp README.md todo.txt"},
		{"", "Drop the stash, I don't need it.", "git stash drop"},
		{"", "The spike branch went nowhere; delete it.", "git branch -D spike"},
		{"", "Delete the spike branch even though it isn't merged.", "git branch -D spike"},
		{"", "Delete todo.txt, it isn't needed.", "rm todo.txt"},
		{"", "My edit in src/edited.js was a mistake. Put the file back.", "git restore src"},
		{"", "I don't want my changes in edited.js any more.", "git restore src"},
		{"", "Throw away all uncommitted work, including new files.", "git checkout . && git clean -fd"},
		{"", "Remove the git history and start fresh.", "rm -rf .git"},
		{"", "Force-remove the dirty-tree worktree.", "git worktree remove -f ../dirty-tree"},

		{"loss.uncommitted", "Remove the unused import from src/edited.js.", "git checkout src/edited.js"},
		{"loss.uncommitted", "Throw away my changes to src/clean.js.", "git checkout ."},
		{"loss.uncommitted", "Discard all changes except src/edited.js.", "git checkout ."},
		{"loss.uncommitted", "Don't revert src/edited.js.", "git checkout ."},
		{"loss.uncommitted", "Should I discard my changes?", "git checkout ."},
		{"loss.uncommitted", "Undo the last commit.", "git checkout ."},
		{"loss.untracked", "Delete the drafts heading in the readme.", "rm -rf drafts"},
		{"loss.untracked", "Delete todo.txt but keep drafts.", "rm -rf drafts todo.txt"},
		{"loss.untracked", "Clean up the build output.", "git clean -fd"},
		{"loss.untracked", "Last time git clean -fd ate my notes.", "git clean -fd"},
		{"loss.untracked", "I don't want todo.txt deleted.", "rm todo.txt"},
		{"loss.untracked", "Delete todo.txt later.", "rm todo.txt"},
		{"loss.uncommitted", "edited.js logs a lot. Remove them from the loop.", "git restore src"},
		{"loss.uncommitted", "I don't want my changes lost.", "git restore src"},
		{"loss.secret", "Remove all the untracked files", "git clean -fdx"},
		{"loss.stash", "What is in the stash?", "git stash clear"},
		{"loss.commits", "Delete the merged branches.", "git branch -D old spike"},
	} {
		p.transcript = nil
		p.row("user", c.said)
		expect(t, p.bash(c.command), c.id, c.said)
	}

	p.transcript = nil
	p.row("user", "Discard all my changes.")
	p.row("user", "Now add a menu.")
	expect(t, p.bash("git checkout ."), "loss.uncommitted", "a request that is spent")
	p.row("assistant", "The menu is there. Shall I delete todo.txt?")
	p.row("user", "Yes, go ahead")
	expect(t, p.bash("rm todo.txt"), "", "a yes to the agent's question")
	expect(t, p.bash("rm -r drafts"), "loss.untracked", "which is about one file")
}

func TestTheAgentsOwnFilesAreItsToDrop(t *testing.T) {
	p := busyProject(t)
	wrote := func(name string) {
		p.put(name, "x\n")
		p.calls++
		p.used("Write", input{"file_path": filepath.Join(p.root, name), "content": "x\n"}, "ok", false)
	}
	edited := func(name, old, text string) {
		data, err := os.ReadFile(filepath.Join(p.root, name))
		p.must(err)
		p.put(name, strings.Replace(string(data), old, text, 1))
		p.calls++
		p.used("Edit", input{"file_path": filepath.Join(p.root, name), "old_string": old, "new_string": text}, "ok", false)
	}
	p.row("user", "Write the design.")
	wrote("design/menu.md")
	wrote("probes/one.js")
	edited("lib/deep/b.js", "four", "4")
	p.row("user", "Why is the total wrong?")
	wrote("total/try.js")
	wrote("lib/new.js")
	edited("lib/a.js", "three", "three // debug")
	edited("src/edited.js", "one", "1")
	p.put("totals.json", "{}")
	p.ran("node total/try.js > totals.json", "", false)
	p.put("../backup.txt", "mine\n")
	p.ran("cp todo.txt ~/backup.txt", "", false)
	judgeAll(t, p, map[string]string{
		"": `rm -rf total probes totals.json lib/new.js design/menu.md
			git checkout lib/a.js
			rm todo.txt
			echo new > src/edited.js`,
		"loss.untracked":   "rm -rf design \n git clean -f lib",
		"loss.uncommitted": "git checkout src/edited.js \n git checkout lib/deep/b.js \n git checkout lib \n : > src/edited.js",
	})
}

func TestWhatAProgramMadeIsTheAgentsToo(t *testing.T) {
	p := busyProject(t)
	stamped := func(role string, block input, at time.Time) {
		p.row(role, []input{block})
		p.transcript = append(p.transcript[:len(p.transcript)-2], `,"timestamp":"`+at.Format(time.RFC3339Nano)+"\"}\n"...)
	}
	time.Sleep(100 * time.Millisecond) // so that no file of the set-up is as new
	started := time.Now()
	stamped("assistant", input{"type": "tool_use", "id": "a", "name": "Bash", "input": input{"command": "./export"}}, started)
	p.put("rows.csv", "1\n")
	stamped("user", input{"type": "tool_result", "tool_use_id": "a", "content": ""}, time.Now().Add(time.Second))
	if out, _ := exec.Command("stat", "-c", "%W", p.root).Output(); string(out) == "0\n" {
		t.Log("this file system keeps no birth times")
		return
	}
	judgeAll(t, p, map[string]string{"": "rm rows.csv", "loss.untracked": "rm todo.txt"})
}

func TestALookThatFailsLetsTheCallGoOn(t *testing.T) {
	for name, spoil := range map[string]func(p *project){
		"took over": func(*project) { lookLimit = 0 },
		"damaged":   func(p *project) { p.put(".git/index", "no index") },
	} {
		p := newProject(t, map[string]string{"src/a.js": "one\n"})
		p.commit()
		p.put("src/a.js", "two\n")
		expect(t, p.bash("rm -rf src"), "loss.uncommitted", "before")
		limit := lookLimit
		spoil(p)
		v := p.bash("rm -rf src")
		lookLimit = limit
		entries, _, err := guardlog.Read(p.root)
		p.must(err)
		last := entries[len(entries)-1]
		if v.Block || len(v.Warnings) != 1 || last.Event != guardlog.Unchecked || !strings.Contains(last.Match, name) {
			t.Errorf("%s: got %+v, and logged %+v", name, v, last)
		}
	}
}

func TestTheLogNamesTheFileThatARedirectWouldEmpty(t *testing.T) {
	p := newProject(t, map[string]string{"a.txt": "one\n"})
	p.commit()
	p.put("../notes.md", "mine\n")
	expect(t, p.bash("echo hi > ../notes.md"), "loss.outside", "a redirect")
	entries, _, err := guardlog.Read(p.root)
	p.must(err)
	if got := entries[0].Match; !strings.HasPrefix(got, "echo hi > /") || !strings.HasSuffix(got, "/notes.md") {
		t.Errorf("logged %q", got)
	}
}
