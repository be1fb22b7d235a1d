package record_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"example.com/crate/pkg/record"
)

func TestOutIsReused(t *testing.T) {
	_, workspace := setUp(t)
	out := filepath.Join(t.TempDir(), "new", "out")
	first := start(t, workspace, out)
	if _, err := record.Start(workspace, out); err == nil || !strings.Contains(err.Error(), "another run is using it") {
		t.Errorf("two at once: %v", err)
	}
	must(t, first.Finish(&record.Result{ExitCode: 1}))
	must(t, os.WriteFile(filepath.Join(out, "notes"), nil, 0o600))
	second := start(t, workspace, out)
	must(t, second.Finish(&record.Result{ExitCode: 2}))

	for ref, want := range map[string]int{first.ID: 1, second.ID: 2, out: 2} {
		run := open(t, ref, workspace)
		result, err := run.Result()
		must(t, err)
		if result.ExitCode != want || run.Dir != out || run.State == out {
			t.Errorf("%s: exit code %d in %s", ref, result.ExitCode, run.State)
		}
		run.Audit(record.Applied{})
	}
	if got := events(t, out); got != "run_started run_ended apply apply" {
		t.Errorf("the trail is %s", got)
	}
	_, err := os.Stat(filepath.Join(out, "notes"))
	must(t, err)
}

func TestTheCommandCannotRedirectOut(t *testing.T) {
	_, workspace := setUp(t)
	out, outside := filepath.Join(workspace, "out"), t.TempDir()
	run := start(t, workspace, out)
	must(t, os.Symlink(filepath.Join(outside, "victim"), filepath.Join(out, record.ResultFile)))
	must(t, os.Rename(out, out+".moved"))
	must(t, os.Symlink(outside, out))
	must(t, run.Finish(&record.Result{}))
	alias := filepath.Join(t.TempDir(), "alias")
	must(t, os.Symlink(workspace, alias))
	for _, out := range []string{out, filepath.Join(alias, "out", "new")} {
		if _, err := record.Start(workspace, out); err == nil {
			t.Errorf("the next run followed the link in %s", out)
		}
	}
	if left, _ := os.ReadDir(outside); len(left) > 0 {
		t.Errorf("wrote %v outside", left)
	}

	must(t, syscall.Mkfifo(filepath.Join(outside, record.AuditFile), 0o600))
	_, err := open(t, "", workspace).Result()
	must(t, err)
}

func TestTheRecordsOutliveOut(t *testing.T) {
	_, workspace := setUp(t)
	run := start(t, workspace, filepath.Join(workspace, "out"))
	must(t, os.RemoveAll(run.Dir))
	if err := run.Finish(&record.Result{}); err == nil || !strings.Contains(err.Error(), "it is in "+run.State) {
		t.Error(err)
	}
	_, err := open(t, "", workspace).Result()
	must(t, err)
}

func TestOutNeverReplacesAPersonsOwnFile(t *testing.T) {
	_, workspace := setUp(t)
	for _, name := range []string{record.ResultFile, record.PlanFile, record.DiffFile, record.AuditFile, record.StdoutFile, record.StderrFile} {
		path := filepath.Join(t.TempDir(), name)
		must(t, os.WriteFile(path, []byte(`{"score": 3}`), 0o600))
		if _, err := record.Start(workspace, filepath.Dir(path)); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v, want a refusal that names it", name, err)
		}
		if data, _ := os.ReadFile(path); string(data) != `{"score": 3}` {
			t.Errorf("%s now holds %q", name, data)
		}
	}
}
