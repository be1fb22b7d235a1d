package review_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"example.com/crate/internal/testtree"
	"example.com/crate/pkg/review"
)

const folders = 12

// busyProject has a replica run with every kind of step, in each of many folders.
func busyProject(t *testing.T) (p *project, before, after testtree.State) {
	p = newProject(t)
	big := strings.Repeat("x", 20<<10)
	for i := range folders {
		testtree.Write(t, fmt.Sprintf("%s/%02d", p.root, i), "edit", "old", "gone/file", "old", "to-file/file", "old", "to-folder", "old", "locked/edit", "old")
		must(t, os.Chmod(fmt.Sprintf("%s/%02d/locked", p.root, i), 0o555))
	}
	p.run(replica, func(root string) {
		for i := range folders {
			dir := fmt.Sprintf("%s/%02d/", root, i)
			for _, name := range []string{"gone", "to-file", "to-folder"} {
				must(t, os.RemoveAll(dir+name))
			}
			testtree.Write(t, dir, "edit", big, "to-file", "new", "to-folder/file", big, "locked/edit", "new", "new/link", "-> ../edit")
			must(t, os.Chmod(dir+"new", 0o555))
		}
	})
	return p, p.state(), testtree.Describe(t, p.replica)
}

// checkWhole checks that no file is caught between its two versions.
func (p *project) checkWhole(before, after testtree.State) {
	for path, entry := range p.state() {
		if entry != before[path] && entry != after[path] && entry[0] != 'd' && !strings.HasPrefix(filepath.Base(path), ".crate-") {
			p.t.Fatalf("%s is neither version: %.50q", path, entry)
		}
	}
}

func TestKilledMovesCanBeFinishedOrReversed(t *testing.T) {
	if step, id, ok := strings.Cut(os.Getenv("TEST_STEP"), " "); ok {
		p := &project{t: t, id: id}
		must(t, map[string]func(...string) error{"apply": p.apply, "undo": p.undo}[step]())
		return
	}
	testtree.Ordinary(t)
	p, before, after := busyProject(t)
	// kill starts a step and kills it as soon as path has come or gone.
	kill := func(step, path string) (midway bool) {
		exists := func() bool { _, err := os.Lstat(filepath.Join(p.root, path)); return err == nil }
		was, cmd, ended := exists(), testtree.Again(t, "TEST_STEP="+step+" "+p.id), make(chan error, 1)
		must(t, cmd.Start())
		go func() { ended <- cmd.Wait() }()
		for exists() == was && len(ended) == 0 { //nolint:revive // the step is over within milliseconds
		}
		_ = cmd.Process.Kill()
		<-ended
		p.checkWhole(before, after)
		now := p.state()
		return len(now.Differs(before)) > 0 && len(now.Differs(after)) > 0
	}
	caught := 0
	for round := 0; round < 12 || caught < 6 && round < 200; round++ {
		step := []string{"apply", "undo"}[round%2]
		if step == "undo" {
			must(t, p.apply())
		}
		if kill(step, fmt.Sprintf("%02d/%s", round*5%folders, []string{"gone", "new", "to-file/file"}[round%3])) {
			caught++
			equal(t, p.unapplied(), true)
		}
		if round%4 < 2 {
			must(t, p.apply())
			after.Check(t, p.root, "apply after a killed "+step)
		}
		must(t, p.undo())
		before.Check(t, p.root, "undo after a killed "+step)
	}
	if caught == 0 {
		t.Fatal("no step was caught in the middle")
	}
}

func TestFailedWriteCanBeFinishedOrReversed(t *testing.T) {
	// The limit would hold for go test's own files too.
	if os.Getenv("TEST_CHILD") == "" {
		testtree.Ordinary(t)
		if out, err := testtree.Again(t, "TEST_CHILD=1").CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	p, before, after := busyProject(t)
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	// Under the first limit not even the journal fits.
	for _, size := range []uint64{10, 10 << 10} {
		for _, finish := range []bool{true, false} {
			must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: limit.Max}))
			err := p.apply()
			must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
			if !errors.Is(err, syscall.EFBIG) {
				t.Fatalf("apply: %v", err)
			}
			p.checkWhole(before, after)
			if size == 10 {
				contains(t, err.Error(), "nothing was changed")
				before.Check(t, p.root, "after a failure to begin")
			} else {
				contains(t, err.Error(), "finish with crate apply "+p.id, "go back with crate undo "+p.id)
				contains(t, p.show(review.ShowOptions{Summary: true}), "cut short")
			}
			if finish {
				must(t, p.apply())
				after.Check(t, p.root, "after finishing")
			}
			must(t, p.undo())
			before.Check(t, p.root, "after undo")
		}
	}
}

func TestUndoOfARunThatWasKilled(t *testing.T) {
	p := newProject(t, "src/a", "precious")
	before := p.state()
	run, _ := p.begin(undoable)
	p.remove("src")
	must(t, run.Close())

	must(t, p.undo())
	contains(t, p.said.String(), "killed")
	before.Check(t, p.root, "after undo")
}
