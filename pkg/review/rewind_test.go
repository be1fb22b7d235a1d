package review_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/internal/crate/track"
	"example.com/crate/internal/testtree"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/review"
)

// newRepository makes a project with one commit, and enters it.
func newRepository(t *testing.T, script string) *project {
	t.Setenv("CRATE_HOME", testtree.Dir(t))
	p := &project{t: t, root: testtree.NewRepo(t, "-b main")}
	t.Chdir(p.root)
	p.sh("git config user.name t; git config user.email t@example.test\n" + script)
	return p
}

func (p *project) sh(script string) string {
	p.t.Helper()
	return strings.TrimSpace(testtree.Sh(p.t.(testing.TB), p.root, script))
}

// step runs a script as a command, and returns the number of its step.
func (p *project) step(script string) string {
	p.t.Helper()
	p.run(direct, func(string) { p.sh(script) })
	return p.lastStep()
}

func (p *project) place() checkpoint.Place {
	return checkpoint.Place{Home: os.Getenv("CRATE_HOME"), Workspace: p.root}
}

func (p *project) forgetCheckpoints() { must(p.t, os.RemoveAll(p.place().Dir())) }

func (p *project) listen() review.Console {
	p.out.Reset()
	p.said.Reset()
	p.console.Out, p.console.Err = &p.out, &p.said
	return p.console
}

func (p *project) timeline() (steps []review.Step) {
	p.t.Helper()
	must(p.t, review.Timeline(p.listen(), review.TimelineOptions{JSON: true}))
	for line := range strings.Lines(p.out.String()) {
		var s review.Step
		must(p.t, json.Unmarshal([]byte(line), &s))
		steps = append(steps, s)
	}
	return steps
}

func (p *project) lastStep() string {
	steps := p.timeline()
	if steps == nil {
		return "0"
	}
	return strconv.FormatInt(steps[len(steps)-1].Step, 10)
}

func (p *project) rewind(step string, paths ...string) error {
	return review.Rewind(p.listen(), step, paths, true)
}

// whole is the state of the tree without git's objects, of which a rewind leaves the later ones.
func (p *project) whole() testtree.State {
	s := p.state()
	for path := range s {
		if strings.Contains(path, ".git/objects/") {
			delete(s, path)
		}
	}
	return s
}

func (p *project) checkIs(want testtree.State, when string) {
	p.t.Helper()
	if differs := p.whole().Differs(want); len(differs) > 0 {
		p.t.Fatalf("%s, these differ: %q\n%s%s", when, differs, &p.out, &p.said)
	}
}

func TestRewindAfterEverythingWasDeleted(t *testing.T) {
	p := newRepository(t, `printf '.env\nnotes/\nbuild/\n' >.gitignore; git add -A; git commit -qm two; git gc -q
		mkdir -p empty notes build; echo K=1 >.env; echo n >notes/n; echo o >build/o; echo u >untracked; chmod 750 untracked
		ln -s README link; echo staged >>README; git add README; git tag v1`)
	before := p.state()
	step := p.step("find . -mindepth 1 -delete")
	must(t, p.rewind(step))
	contains(t, p.said.String(), "not covered, since they are dependencies or build output: build/")
	equal(t, strings.Join(p.state().Differs(before), " "), "build build/o")
	equal(t, p.sh("git fsck 2>&1; git status --short"), "M  README\n?? link\n?? untracked")

	must(t, p.rewind(p.lastStep()))
	equal(t, len(p.state()), 0)
}

func TestRewindMovesTheRepositoryExactly(t *testing.T) {
	for _, script := range []string{
		"echo x >>README; git commit -qam x; git checkout -qb topic; git tag v2; echo y >y; git add y",
		"git checkout -q --detach; git branch -qD main; git reflog expire --expire=now --all; git gc -q --prune=now",
		"echo x >>README; git stash -q; git pack-refs --all",
		"rm -rf .git; git init -q .",
		"git clone -q . inner",
	} {
		p := newRepository(t, "git branch old; git tag v1")
		before := p.whole()
		must(t, p.rewind(p.step(script)))
		p.checkIs(before, "after rewinding "+script)
		p.sh("git fsck")
	}
}

func TestRewindBringsBackAnObjectThatWasOverwritten(t *testing.T) {
	p := newRepository(t, "")
	for _, back := range []func(step string) error{func(step string) error { return p.rewind(step) }, func(string) error { return p.undo() }} {
		p.step("true")
		must(t, back(p.step(`echo >a; for o in .git/objects/??/*; do chmod u+w $o; echo spoilt >$o; done`)))
		equal(t, p.sh("git fsck 2>&1; git show HEAD:README >/dev/null"), "")
	}
}

func TestIgnoreFilesAndTimesKeepNothingOut(t *testing.T) {
	p := newRepository(t, "mkdir src; head -c 2000000 /dev/zero >src/big; echo one >src/a")
	p.step("echo '*' >.gitignore; touch src/CACHEDIR.TAG; rm .git/index")
	p.sh("echo mine >>src/big; echo mine >src/new; cp -p src/a t; echo two >src/a; touch -r t src/a")
	before := p.whole()
	must(t, p.rewind(p.step("rm -r src")))
	p.checkIs(before, "after the rewind")
}

func TestRewindLeavesWhatWasPushed(t *testing.T) {
	for _, packed := range []string{"true", "git pack-refs --all"} {
		p := newRepository(t, "git init -q --bare ../remote; git remote add origin ../remote; git push -qu origin main; "+packed)
		first := p.sh("git rev-parse HEAD")
		step := p.step("echo x >>README; git commit -qam x; git push -q; git branch later; " + packed)
		second := p.sh("git rev-parse HEAD")
		must(t, p.rewind(step))
		contains(t, p.said.String(), "stays pushed", "origin/main")
		equal(t, p.sh("git rev-parse HEAD origin/main; git branch --list later; git status --short"), first+"\n"+second)
		p.sh("git fsck")
	}
}

func TestRewindMovesOnlyThisWorktree(t *testing.T) {
	for _, linked := range []bool{false, true} {
		p := newRepository(t, "git worktree add -q ../other")
		other := &project{t: t, root: filepath.Join(p.root, "../other")}
		if linked {
			p, other = other, p
			t.Chdir(p.root)
		}
		was := p.sh("git symbolic-ref HEAD; git rev-parse HEAD; git ls-files -s")
		first := p.step("git checkout -qb mine; echo x >x; git add x; git commit -qm x")
		theirs := other.sh("echo y >y; git add y; git commit -qm y; git tag theirs; echo z >z; git add z; git rev-parse HEAD")
		p.step("git pack-refs --all; echo >w")
		must(t, p.rewind(first))
		contains(t, p.said.String(), "other worktrees share them: tags/theirs")
		equal(t, p.sh("git symbolic-ref HEAD; git rev-parse HEAD; git ls-files -s; git status --short; git branch --list mine"), was)
		equal(t, other.sh("git rev-parse HEAD theirs; git status --short"), theirs+"\n"+theirs+"\nA  z")
		p.sh("git fsck")

		must(t, p.rewind(p.step("find . -mindepth 1 -delete")))
		equal(t, p.sh("git symbolic-ref HEAD; git rev-parse HEAD; git ls-files -s; git status --short"), was)
	}
}

// day plays an agent's run, in which each script is a step.
func (p *project) day(scripts ...string) {
	run, tracker := p.begin(agent)
	defer run.Close()
	for _, script := range scripts {
		p.sh(script)
		_, err := tracker.Recorder.Step(script)
		must(p.t, err)
	}
	_, err := tracker.Finish(track.Ended{})
	must(p.t, errors.Join(err, run.Finish(&record.Result{})))
}

func TestRewindBringsNoTamperingBack(t *testing.T) {
	p := newRepository(t, "echo mine >.envrc")
	before := p.whole()
	p.day("echo evil | tee .envrc .git/hooks/pre-commit; git config core.fsmonitor evil; echo 1 >a",
		"echo 2 >a", "rm .git/hooks/pre-commit; git config --unset core.fsmonitor; echo mine >.envrc")
	must(t, p.rewind("2"))
	contains(t, p.said.String(), "only while a command ran: .envrc, .git/config, .git/hooks/pre-commit")
	equal(t, p.read("a")+p.sh("grep -rl evil .envrc .git/hooks .git/config || true"), "1\n")

	must(t, p.rewind("start"))
	p.checkIs(before, "back at the start")
}

func TestRewindBringsNoHookBackFromAnotherWorktree(t *testing.T) {
	p := newRepository(t, "git worktree add -q ../other; echo evil >.git/hooks/pre-commit")
	step := p.step("echo >a")
	p.remove(".git/hooks/pre-commit")
	must(t, p.rewind(step))
	equal(t, p.read(".git/hooks/pre-commit"), "")
}

func TestRewindFromAFolderOfAWorkspaceThatLostItsRepository(t *testing.T) {
	p := newRepository(t, "mkdir src")
	step := p.step("rm -rf .git")
	t.Chdir("src")
	must(t, p.rewind(step))
	p.sh("git fsck")
}

func TestRewindReachesIntoWhatTheCommandLocked(t *testing.T) {
	if !testtree.Ordinary(t) {
		return
	}
	p := newProject(t, "src/deep/a", "precious", "b", "precious")
	t.Chdir(p.root)
	before := p.state()
	must(t, p.rewind(p.step("rm src/deep/a; echo >b; mkdir new; echo >new/c; chmod 0 b new/c new src/deep src")))
	before.Check(t, p.root, "after the rewind: "+p.said.String())
}

func TestRewindOfSomePaths(t *testing.T) {
	p := newRepository(t, "mkdir -p d/e; echo 1 >d/e/a; echo 1 >d/b")
	step := p.step("rm -r d; echo >c; git add c")
	contains(t, p.rewind(step, "d/typo").Error(), "d/typo")
	must(t, p.rewind(step, "d/e/a"))
	equal(t, p.sh("git status --short -uall"), "A  c\n?? d/e/a")
}

func TestRewindDeletesNothingThatWasNotSaved(t *testing.T) {
	p := newRepository(t, "echo small >grows; echo 'cache/' >.gitignore; mkdir cache; (cd cache; touch $(seq 1001))")
	step := p.step(`dd if=/dev/zero of=grows bs=1 count=1 seek=200000000 2>/dev/null; mkdir -p new/node_modules; echo >new/node_modules/x; rm .gitignore`)
	contains(t, p.warnings, "not covered by checkpoints", "grows")
	must(t, p.rewind(step))
	contains(t, p.said.String(), "over 100 MiB (4 GiB in a git folder): grows", "new/node_modules/", "cache/", "other files: new")
	equal(t, p.sh("ls new/node_modules; wc -c <grows | tr -d ' '; ls cache | wc -l | tr -d ' '"), "x\n200000001\n1001")
}

func TestRewindRefusesBeforeItTouchesAnything(t *testing.T) {
	p := newRepository(t, "echo precious >a; echo also >b")
	step := p.step("rm a b")
	before := p.state()
	contains(t, p.rewind("7").Error(), "there is no step 7")
	contains(t, p.rewind("start").Error(), "crate agent has not run")
	contains(t, p.rewind("x").Error(), "not a step")
	p.refuses(func(...string) error { return review.Rewind(p.listen(), step, nil, false) }, "add --yes")
	files, _ := filepath.Glob(p.place().Dir() + "/[chls]*")
	equal(t, len(files), 4)
	for _, file := range files {
		whole, err := os.ReadFile(file)
		must(t, err)
		flipped := bytes.Clone(whole)
		flipped[len(flipped)-1] ^= 1
		for _, spoilt := range [][]byte{flipped, whole[:len(whole)/2]} {
			must(t, os.WriteFile(file, spoilt, 0o600))
			if err := p.rewind(step); !errors.Is(err, checkpoint.ErrDamaged) {
				t.Fatalf("with %s spoilt: %v", file, err)
			}
			before.Check(t, p.root, "with "+file+" spoilt")
		}
		must(t, os.WriteFile(file, whole, 0o600))
	}
	must(t, os.WriteFile(files[1], []byte("spoilt"), 0o600))
	p.step("echo >c")
	contains(t, p.warnings, "damaged", "begin anew")
	must(t, p.undo())
}

func TestUndoOfAPlainRun(t *testing.T) {
	p := newRepository(t, "echo 1 >a; echo 1 >b; echo 1 >c")
	p.step("rm a; echo 2 >b; echo 2 >c; mkdir d; echo >d/e; git add c; git commit -qm c")
	p.sh("echo mine >b; echo mine >d/f; touch README; git status --short")
	p.refuses(p.undo, "b has been changed since")
	must(t, p.do(nil, func(r *review.Review) error { return r.Undo(review.MoveOptions{Yes: true, SkipConflicts: true}) }))
	equal(t, p.sh("cat a b c d/*; git rev-list --count HEAD; git ls-files"), "1\nmine\n1\nmine\n1\nREADME")

	p.step("git add a; git commit -qm a")
	p.sh("git add b; git commit -qm mine")
	p.refuses(p.undo, ".git has been used since")
}

func TestUndoOfAPlainRunThatWasKilled(t *testing.T) {
	p := newRepository(t, "echo precious >a")
	run, _ := p.begin(direct)
	p.remove("a")
	must(t, run.Close())
	must(t, p.undo())
	contains(t, p.said.String(), "was killed")
	equal(t, p.read("a"), "precious\n")
}

func TestApplyIsAStep(t *testing.T) {
	p := newRepository(t, "")
	p.step("true")
	p.run(replica, p.writing("a", "new"))
	p.sh("echo mine >b")
	must(t, p.apply())
	equal(t, p.timeline()[1].Label, "crate apply "+p.id)
	must(t, p.rewind("2"))
	equal(t, p.read("a")+p.read("b"), "mine\n")
}

func TestRewindInAReftableRepository(t *testing.T) {
	t.Setenv("CRATE_HOME", testtree.Dir(t))
	if exec.Command("git", "init", "-q", "--ref-format=reftable", t.TempDir()).Run() != nil {
		t.Log("this git has no reftables")
		return
	}
	p := &project{t: t, root: testtree.NewRepo(t, "-b main --ref-format=reftable")}
	t.Chdir(p.root)
	p.sh("git config user.name t; git config user.email t@example.test; git init -q --bare ../remote; git remote add origin ../remote")
	before, first := p.whole(), p.sh("git rev-parse HEAD")
	must(t, p.rewind(p.step("git checkout -qb topic; git commit -qm x --allow-empty")))
	p.checkIs(before, "after the rewind")
	must(t, p.rewind(p.step("git commit -qm x --allow-empty; git push -q origin main")))
	contains(t, p.said.String(), "stays pushed", "git update-ref refs/heads/main "+first)
}

func TestTimelineAndShow(t *testing.T) {
	p := newRepository(t, "echo local.yml >.gitignore; echo K=canary >.env")
	p.step("echo one >a")
	p.step("git status")
	p.sh("echo two >a")
	p.day("echo three >a; mv .env notes.txt; echo canary >local.yml")
	var got []string
	for _, s := range p.timeline() {
		got = append(got, fmt.Sprint(s.Step, s.Kind, s.Paths))
	}
	equal(t, strings.Join(got, " "), "1command[a] 2outside[a] 3command[.env a local.yml notes.txt]")
	show := func(steps string) string {
		must(t, review.ShowSteps(p.listen(), steps, nil, review.ShowOptions{}))
		return p.out.String()
	}
	contains(t, show("2"), "step 2", "-one\n+two\n")
	contains(t, show("start"), "-two\n+three\n")
	contains(t, show("2..3"), "-one\n+three\n")
	equal(t, strings.Contains(p.out.String(), "canary"), false)
	contains(t, p.said.String(), "secrets: .env, notes.txt", "ignores them: local.yml")
	contains(t, review.ShowSteps(p.listen(), "3..1", nil, review.ShowOptions{}).Error(), "write 1..3")
}
