package track

import (
	"os"
	"slices"
	"testing"
	"time"

	"example.com/crate/internal/crate/session"
	"example.com/crate/internal/testtree"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

func TestBeginAndFinish(t *testing.T) {
	for name, c := range map[string]struct {
		mode    plan.Mode
		options Options
		// made says that the command's file lands in the workspace.
		made, tracked bool
	}{
		"direct":   {mode: plan.Direct, made: true, tracked: true},
		"no diff":  {mode: plan.Direct, options: Options{NoDiff: true}, made: true},
		"undoable": {mode: plan.Direct, options: Options{NoDiff: true, Undoable: true}, made: true, tracked: true},
		"agent":    {mode: plan.Direct, options: Options{Session: session.AgentCommand}, made: true, tracked: true},
		"replica":  {mode: plan.Replica, tracked: true},
	} {
		t.Run(name, func(t *testing.T) {
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			root := testtree.Dir(t)
			t.Setenv("CRATE_HOME", testtree.Dir(t))
			t.Setenv("TMPDIR", testtree.Dir(t))
			testtree.Write(t, root, ".env", "TOKEN=canary", ".envrc", "mine")
			p := &plan.Plan{Workspace: root, Mode: c.mode, Filesystem: plan.Filesystem{Write: []string{root}, Create: []string{root + "/out"}}}
			run, err := record.Start(root, "")
			must(err)
			defer run.Close()

			files, err := Begin(run, p, c.options)
			must(err)
			if !slices.Contains(files.Secrets, root+"/.env") && !slices.Contains(files.Excluded, ".env") {
				t.Errorf(".env is neither secret (%q) nor left out (%q)", files.Secrets, files.Excluded)
			}
			if !exists(files.Root+"/out") || !exists(files.Temp.Dir) {
				t.Error("the plan's folder or the temp folder is missing")
			}
			testtree.Write(t, files.Root, "made", "x", ".envrc", "planted")
			changes, err := files.Finish(Ended{Started: true, RecordsSafe: true})
			must(err)

			if envrc, _ := os.ReadFile(root + "/.envrc"); string(envrc) != "mine" || len(changes.PutBack) != 1 {
				t.Errorf(".envrc holds %q after putting back %v", envrc, changes.PutBack)
			}
			if exists(root+"/made") != c.made || changes.Tracked != c.tracked || c.tracked && changes.Counts != (record.Counts{Created: 1}) {
				t.Errorf("changes: %+v", changes)
			}
			if exists(files.Root+"/out") || exists(files.Temp.Dir) != files.Temp.Shared || !exists(run.State+"/"+record.DiffFile) {
				t.Error("a folder was left behind, or there is no diff")
			}
		})
	}
}

// A short look after a command that only read must lose nothing: the next run's checkpoint has the rest.
func TestAnEditDuringABriefReadIsSavedByTheNextRun(t *testing.T) {
	root := testtree.Dir(t)
	t.Setenv("CRATE_HOME", testtree.Dir(t))
	t.Setenv("TMPDIR", testtree.Dir(t))
	testtree.Write(t, root, "src/main.c", "old")
	time.Sleep(50 * time.Millisecond) // a folder is trusted once it is older than the clock's step
	p := &plan.Plan{Workspace: root, Mode: plan.Direct, Filesystem: plan.Filesystem{Write: []string{root}}}
	read := func(meanwhile ...string) (began string, c Changes) {
		run, err := record.Start(root, "")
		if err != nil {
			t.Fatal(err)
		}
		defer run.Close()
		files, err := Begin(run, p, Options{})
		if err != nil {
			t.Fatal(err)
		}
		files.walkTime = time.Hour
		testtree.Write(t, root, meanwhile...)
		c, err = files.Finish(Ended{Started: true, RecordsSafe: true, OnlyRead: true})
		if err != nil {
			t.Fatal(err)
		}
		return files.Recorder.Began.Tree, c
	}
	first, changes := read("src/main.c", "edited", "made/", "")
	if changes.Counts.Created != 1 {
		t.Errorf("the new folder was missed: %+v", changes)
	}
	if err := os.Remove(root + "/made"); err != nil {
		t.Fatal(err)
	}
	if next, _ := read(); next == first {
		t.Error("the edit is in no checkpoint")
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
