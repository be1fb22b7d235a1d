package review_test

import (
	"path/filepath"
	"testing"
)

const addSubmodule = `git init -q ../lib; git -C ../lib -c user.name=t -c user.email=t@example.test commit -qm lib --allow-empty
	git -c protocol.file.allow=always submodule add -q ../lib; git commit -qm lib`

func TestRewindLeavesAnotherWorktreesSubmodule(t *testing.T) {
	const (
		checkOut = "git -c protocol.file.allow=always submodule update -q --init"
		commit   = "cd lib; echo x >>x; git add x; git -c user.name=t -c user.email=t@example.test commit -qm x"
		look     = "cd lib; git rev-parse HEAD; git status --short; git fsck"
	)
	for _, c := range []struct {
		linked  bool
		earlier string
	}{{false, "true"}, {false, checkOut}, {true, "true"}} {
		p := newRepository(t, addSubmodule+"; git worktree add -q ../other; cd ../other; "+c.earlier)
		other := &project{t: t, root: filepath.Join(p.root, "../other")}
		if c.linked {
			p, other = other, p
			t.Chdir(p.root)
		}
		step := p.step("echo >a")
		other.sh(checkOut + "; " + commit)
		want := other.sh(look)
		must(t, p.rewind(step))
		equal(t, other.sh(look), want)
	}
}

func TestRewindKeepsAShallowRepositoryWhole(t *testing.T) {
	p := newRepository(t, `git clone -q . ../upstream; git remote add origin "file://$PWD/../upstream"
		for n in 1 2; do git -C ../upstream -c user.name=t -c user.email=t@example.test commit -qm $n --allow-empty; done`)
	must(t, p.rewind(p.step("git fetch -q --depth 1; echo >a")))
	p.sh("git fsck; git log origin/main")
}

func TestRewindToAMergeOrRebaseInProgress(t *testing.T) {
	for _, verb := range []string{"merge", "rebase", "rebase --apply", "cherry-pick main~1"} {
		p := newRepository(t, `git branch topic; echo main >README; git commit -qam main; echo >m; git add m; git commit -qm m
			git checkout -q topic; echo topic >README; git commit -qam topic; echo >t; git add t; git commit -qm t`)
		name := "${0%% *}"
		p.day("git "+verb+" main || true", "echo both >README; git add README", "sh -c 'GIT_EDITOR=true git "+name+" --continue' '"+verb+"'")
		want := p.sh("git log --format=%s; ls")
		must(t, p.rewind("3"))
		p.sh("sh -c 'GIT_EDITOR=true git " + name + " --continue' '" + verb + "'")
		equal(t, p.sh("git log --format=%s; ls"), want)
	}
}

func TestRewindBringsNoCommandBackIntoARebase(t *testing.T) {
	p := newRepository(t, "git branch topic; echo main >README; git commit -qam main; git checkout -q topic; echo topic >README; git commit -qam topic")
	p.day("git rebase main || true; echo ' x evil' >>.git/rebase-merge/git-rebase-todo", "git rebase --abort")
	must(t, p.rewind("2"))
	equal(t, p.sh("grep -rl evil .git/rebase-merge || true"), "")
}

func TestUndoLeavesWhatWasStagedSince(t *testing.T) {
	for _, since := range []string{"git mv README renamed", "git rm -q --cached README", "git add twin"} {
		p := newRepository(t, "cp README twin")
		p.step("echo x >x; git add x")
		p.sh(since)
		p.refuses(p.undo, ".git has been used since")
	}
}

func TestUndoLeavesABranchThatHasBeenCheckedOutSince(t *testing.T) {
	p := newRepository(t, "")
	p.step("git branch topic")
	p.sh("git checkout -q topic")
	p.refuses(p.undo, ".git has been used since")
}
