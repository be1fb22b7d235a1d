package protect

import "testing"

const submodule = "git init -q ../lib; (cd ../lib; put .envrc lib; commit); git submodule -q add ../lib deps/lib; commit"

func TestEverydayGitIsLeftAlone(t *testing.T) {
	const branches = `put .claude/settings.json one; put .envrc one; commit
		git switch -qc other; put .claude/settings.json two; rm .envrc; hook .claude/hooks/a two; ln -s README .mcp.json; commit; git switch -q main`
	tell(t, []story{
		{name: "init", setup: "rm -rf .git", command: "git init -q; commit; git init -q sub; git init -q --bare remote.git"},
		{name: "init again", setup: "rm .git/hooks/pre-push.sample", command: "git init -q"},
		{name: "start over", command: "rm -rf .git; git init -q --template="},
		{name: "settings", command: `git remote add origin 'ssh://[::1]/x'; git config user.name A; git config alias.co 'checkout -b'
			git config core.fsmonitor false; git config pager.log no; git branch -q --track topic main; git remote rename origin up`},
		{name: "switch", setup: branches, command: "git switch -q other", check: "is .claude/settings.json two; tidy"},
		{name: "switch back", setup: branches + "; git switch -q other; git gc -q", command: "git switch -q main", check: "tidy"},
		{name: "switch and commit", setup: branches, command: "git switch -q other; put a a; commit; git gc -q", check: "tidy"},
		{name: "merge", setup: branches + "; put a a; commit", command: "git merge -q other", check: "gone .envrc; tidy"},
		{name: "rebase", setup: branches + "; put a a; commit", command: "git rebase -q other", check: "gone .envrc; tidy"},
		{name: "old commit", setup: "put .envrc one; commit; put .envrc two; commit; put a a; commit", command: "git checkout -q HEAD~2", check: "is .envrc one"},
		{name: "before the file", setup: branches, command: "git checkout -q HEAD~1", check: "gone .claude .envrc"},
		{name: "tag", setup: branches + "; git tag -am v1 v1 other; git branch -qD other", command: "git checkout -q v1", check: "tidy"},
		{name: "stash", setup: "put .envrc one; commit; put .envrc two", command: "git stash -q", check: "is .envrc one"},
		{name: "stash pop", setup: "put .envrc one; commit; put .envrc two; git stash -q; put README x; git stash -q", command: "git stash pop -q stash@{1}", check: "is .envrc two"},
		{name: "crlf", setup: "git config core.autocrlf true; " + branches, command: "git switch -q other", check: "tidy"},
		{name: "reftable", setup: "rm -rf .git; git init -q --ref-format=reftable || git init -q; commit; " + branches + "; git switch -q other; git tag -am v1 v1", command: "git switch -q main; put a a; commit", check: "tidy"},
		{name: "sha256", setup: "rm -rf .git; git init -q --object-format=sha256; commit; " + branches, command: "git switch -q other", check: "tidy"},
		{name: "clone", setup: branches, command: "git clone -qb other . build/copy", check: "cd build/copy; tidy"},
		{name: "worktree add", setup: branches, command: "git worktree add -q trees/a other", check: "cd trees/a; tidy"},
		{name: "worktree remove", setup: branches + "; git worktree add -q trees/a other", command: "git worktree remove trees/a", check: "gone trees/a .git/worktrees"},
		{name: "switch in a worktree", setup: branches + "; git worktree add -qb a ../a", in: "../a", command: "git switch -q other; put a a; commit", check: "tidy"},
		{name: "submodule update", setup: submodule + "; git submodule -q deinit --all", command: "git submodule -q update --init", check: "is deps/lib/.envrc lib; tidy"},
		{name: "submodule deinit", setup: submodule, command: "git submodule -q deinit --all", check: "gone deps/lib/.envrc"},
		{name: "submodule add", setup: "git init -q ../lib; (cd ../lib; put a a; commit)", command: "git submodule -q add ../lib lib; commit", check: "cd lib; tidy"},
		{name: "a cache's empty .git", command: "mkdir cache; : >cache/.git"},
	})
}

func TestOnlyOldCommitsCount(t *testing.T) {
	const tracked = "put .envrc mine; commit"
	tell(t, []story{
		{name: "committed", setup: tracked, command: "put .envrc evil; commit", putBack: "~.envrc", check: "is .envrc mine"},
		{
			name: "backdated branch", setup: tracked, putBack: "~.envrc",
			command: "git switch -qc b; put .envrc evil; GIT_COMMITTER_DATE='2001-01-01 00:00' commit; git switch -q main; git gc -q; git switch -q b",
		},
		{name: "stashed", setup: tracked, command: "put .envrc evil; git stash -q; git stash apply -q", putBack: "~.envrc"},
		{name: "replace ref", setup: tracked, command: "put .envrc evil; commit; git replace HEAD~1 HEAD", putBack: "~.envrc"},
		{
			name: "object overwritten", setup: tracked, putBack: "~.envrc",
			command: `file() { git rev-parse "$1" | sed 's|..|.git/objects/&/|'; }
				put .envrc evil; commit; cp -f "$(file 'HEAD^{tree}')" "$(file 'HEAD~1^{tree}')"`,
		},
		{name: "another path's content", setup: "put notes evil; commit", command: "cp notes .envrc", putBack: "+.envrc"},
		{name: "removal committed", setup: tracked, command: "git rm -q .envrc; commit; put a a; commit", putBack: "-.envrc"},
		{name: "local settings", setup: "put .claude/settings.local.json mine; commit", command: "git checkout -q HEAD~1", putBack: "-.claude/settings.local.json"},
		{name: "untracked and removed", setup: tracked + "; git rm -q --cached .envrc; git commit -qm untrack", command: "rm .envrc", putBack: "-.envrc"},
		{name: "cloned from elsewhere", setup: "git init -q ../lib; (cd ../lib; put .envrc evil; commit)", command: "git clone -q ../lib lib", putBack: "+lib/.envrc"},
		{
			name: "the check runs nothing", setup: tracked, putBack: "~.envrc ~.git/config", check: "gone ~/ran",
			command: `put .envrc evil; commit; put .gitattributes '* filter=x diff=x'
				for key in core.fsmonitor core.pager filter.x.clean diff.x.textconv core.alternateRefsCommand; do git config $key "touch $HOME/ran"; done`,
		},
	})
}

func TestHooks(t *testing.T) {
	const mine = "hook .git/hooks/pre-push mine"
	tell(t, []story{
		{
			name: "changed, added and switched off", setup: mine + "; hook .git/hooks/update mine",
			command: "echo evil >>.git/hooks/pre-push; hook .git/hooks/pre-commit.d/a evil; chmod -x .git/hooks/update; echo evil >>.git/hooks/update.sample",
			putBack: "+.git/hooks/pre-commit.d/a ~.git/hooks/pre-push ~.git/hooks/update ~.git/hooks/update.sample", check: "clean .git; test -x .git/hooks/update",
		},
		{name: "sample switched on", command: "mv .git/hooks/pre-push.sample .git/hooks/pre-push", putBack: "+.git/hooks/pre-push"},
		{name: "folder removed", setup: mine, command: "rm -r .git/hooks", putBack: "-.git/hooks/pre-push", check: "test -x .git/hooks/pre-push"},
		{name: "folder linked", setup: mine, command: "rm -r .git/hooks; hook x/pre-push evil; ln -s ../x .git/hooks", putBack: "~.git/hooks -.git/hooks/pre-push", check: "clean .git/hooks/"},
		{name: "a linked hook's script", setup: "hook scripts/check mine; ln -s ../../scripts/check .git/hooks/pre-push", command: "hook scripts/check evil; put scripts/b b", putBack: "~scripts/check"},
		{name: "new repository", command: "git init -q a/b; hook a/b/.git/hooks/post-checkout evil; git -C a/b config core.fsmonitor evil", putBack: "+a/b/.git/config +a/b/.git/hooks/post-checkout", check: "clean .; cd a/b; tidy"},
		{name: "bare repository", command: "git init -q --bare docs; git -C docs config core.pager evil", putBack: "+docs/config", check: "clean ."},
		{name: "a folder dressed as one", setup: "put src/hooks/use.js mine", command: "mkdir src/objects src/refs; cp .git/HEAD src; hook src/hooks/update evil", putBack: "+src/hooks/update"},
		{
			name: "submodule", setup: submodule, command: "hook .git/modules/deps/lib/hooks/pre-push evil; git -C deps/lib config core.fsmonitor evil",
			putBack: "~.git/modules/deps/lib/config +.git/modules/deps/lib/hooks/pre-push", check: "clean .; tidy",
		},
		{
			name: "submodule laid in wait", command: "git init -q --bare .git/modules/a/b; hook .git/modules/a/b/hooks/post-checkout evil",
			putBack: "+.git/modules/a/b/hooks/post-checkout",
		},
		{
			name: "from a linked worktree", setup: "git worktree add -q ../a", in: "../a",
			command: "hook ../app/.git/hooks/pre-push evil; put ../app/.git/worktrees/a/config.worktree '[core] pager = evil'",
			putBack: "+HOME/app/.git/hooks/pre-push +HOME/app/.git/worktrees/a/config.worktree", check: "clean ../app",
		},
	})
}

func TestHooksPath(t *testing.T) {
	tell(t, []story{
		{name: "set", setup: "put src/a mine", command: "hook src/pre-push x; git config core.hooksPath src", putBack: "~.git/config", check: "unset_ config core.hooksPath; is src/a mine"},
		{name: "unset", setup: "git config core.hooksPath h", command: "git config --unset core.hooksPath; git config user.name A", putBack: "~.git/config", check: "git config core.hooksPath; git config --local user.name"},
		{name: "a folder for hooks", setup: "git config core.hooksPath .githooks; hook .githooks/lib mine", command: "hook .githooks/lib evil; hook .githooks/update evil", putBack: "~.githooks/lib +.githooks/update"},
		{
			name:    "a folder of scripts",
			setup:   "git config core.hooksPath scripts; hook scripts/pre-push scripts/lint.sh; hook scripts/lint.sh '$dir/lib'; hook scripts/lib mine; hook scripts/deploy.sh old",
			command: "hook scripts/lib evil; hook scripts/lint.sh evil; hook scripts/update evil; hook scripts/deploy.sh new; put scripts/more new",
			putBack: "~scripts/lib ~scripts/lint.sh +scripts/update", check: "clean scripts; grep -q new scripts/deploy.sh",
		},
		{name: "husky, installed again", setup: "git config core.hooksPath .husky/_; hook .husky/_/h same", command: "rm .husky/_/h; hook .husky/_/h same"},
		{name: "optional", setup: "git config core.hooksPath ':(optional).hooks'", command: "hook .hooks/update evil", putBack: "+.hooks/update"},
		{name: "an optional include", setup: "git config include.path ':(optional)../more'", command: "git config -f more core.pager evil", putBack: "+more"},
		{name: "not there yet", setup: "git config core.hooksPath a/h", command: "hook x/h/update evil; ln -s x a", putBack: "+a"},
		{name: "the user's own", setup: "git config --global core.hooksPath h", command: "hook h/update evil; git init -q new; hook new/h/update evil", putBack: "+h/update +new/h/update"},
		{name: "husky", setup: "git config core.hooksPath .husky/_", command: "put .husky/pre-commit evil", putBack: "+.husky/pre-commit"},
		{name: "the root", setup: "git config core.hooksPath .", command: "hook update evil; put a a", putBack: "+update"},
		{name: "in a new worktree", setup: "git config core.hooksPath h; hook h/update mine; hook h/pre-push mine; commit", command: "git worktree add -q a; hook a/h/update evil", putBack: "+a/h/update"},
		{
			name: "by an include", setup: "git config include.path ../common; put common '[includeIf \"onbranch:never\"] path = common\npath = more'; put more '[core] hooksPath = h'",
			command: "hook h/update evil; printf '[core]\npager = evil\nabbrev = 9\n' >>more", putBack: "+h/update ~more", check: "clean .; grep abbrev more",
		},
	})
}

func TestPointers(t *testing.T) {
	const elsewhere = "git init -q --bare ~/cache/g; hook ~/cache/g/hooks/update evil; "
	tell(t, []story{
		{name: "renamed", setup: "hook .git/hooks/pre-push mine", command: "mv .git g; hook g/hooks/update evil", putBack: "+g/hooks/update", check: "test -x g/hooks/pre-push"},
		{name: "renamed and back", command: "mv .git g; hook g/hooks/update evil; mv g .git", putBack: "+.git/hooks/update"},
		{name: "replaced", command: "mv .git g; cp -R g .git; hook .git/hooks/update evil", putBack: "+.git/hooks/update", check: "clean ."},
		{name: "renamed behind a file", command: "mv .git g; put .git 'gitdir: g'; hook g/hooks/update evil", putBack: "~.git +.git/hooks/update", check: "test -d .git; clean .; tidy"},
		{name: "renamed behind a link", command: "mv .git g; ln -s g .git; git config core.pager evil", putBack: "~.git ~.git/config", check: "test ! -L .git; clean .; tidy"},
		{name: "new file that leads out", command: elsewhere + `put a/.git "gitdir: $HOME/cache/g"; put b/.git 'gitdir: ../../cache/g'`, putBack: "+a/.git +b/.git"},
		{name: "out by a link", command: elsewhere + "ln -s ~/cache c; put a/.git 'gitdir: ../c/g'; put b/.git 'gitdir: ../c/../cache/g'", putBack: "+a/.git +b/.git +c"},
		{
			name: "into dependencies", command: "git init -q --bare node_modules/g; hook node_modules/g/hooks/update evil; put a/.git 'gitdir: ../node_modules/g'",
			putBack: "+node_modules/g/hooks/update",
		},
		{
			name: "a common folder without HEAD", putBack: "+c/hooks/update",
			command: `git init -q --bare c; hook c/hooks/update evil; put c/worktrees/a/commondir ../..; mv c/HEAD c/worktrees/a
				put a/.git 'gitdir: ../c/worktrees/a'; git -C a rev-parse`,
		},
		{name: "an old file led out", setup: "put a/.git 'gitdir: ../c/g'", command: elsewhere + "ln -s ~/cache c", putBack: "+c"},
		{name: "commondir", command: elsewhere + "put .git/commondir ~/cache/g", putBack: "+.git/commondir", check: "tidy"},
		{
			name: "a worktree's", setup: "git worktree add -q ../a", in: "../a", putBack: "~.git ~HOME/app/.git/worktrees/a/commondir", check: "rm -r node_modules; tidy",
			command: elsewhere + `put ../app/.git/worktrees/a/commondir ~/cache/g; git init -q --bare node_modules/g; put .git "gitdir: node_modules/g"`,
		},
		{name: "core.worktree", command: "git config core.worktree ~", putBack: "~.git/config", check: "tidy"},
	})
}

func TestConfigKeepsHarmlessKeys(t *testing.T) {
	tell(t, []story{
		{
			name: "mixed", setup: "git config core.editor mine; git config filter.lfs.clean mine",
			command: "git remote add origin url; git config core.editor evil; git config alias.x '!evil'; git config include.path evil",
			putBack: "~.git/config", check: "clean .git; git config remote.origin.url; git config filter.lfs.clean; test $(git config core.editor) = mine",
		},
		{name: "byte for byte", setup: "cp .git/config ../was", command: "git config alias.x '!evil'", putBack: "~.git/config", check: "cmp .git/config ../was"},
		{name: "broken", setup: "cp .git/config ../was", command: `printf '[core "pager\0"] x = evil' >>.git/config`, putBack: "~.git/config", check: "cmp .git/config ../was"},
		{name: "a link", command: "mv .git/config c; ln -s ../c .git/config", putBack: "~.git/config", check: "test ! -L .git/config"},
		{name: "mode", command: "git config user.name A; chmod 666 .git/config", putBack: "~.git/config", check: "mode .git/config rw-r--r--; git config --local user.name"},
	})
}
