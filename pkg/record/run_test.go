package record_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func setUp(t testing.TB) (home, workspace string) {
	home = filepath.Join(t.TempDir(), "state", "crate")
	t.Setenv("CRATE_HOME", home)
	return home, t.TempDir()
}

func start(t testing.TB, workspace, out string) *record.Run {
	t.Helper()
	run, err := record.Start(workspace, out)
	must(t, err)
	t.Cleanup(func() { _ = run.Close() })
	run.Audit(record.RunStarted{Command: []string{"make"}, Workspace: workspace})
	return run
}

func open(t *testing.T, ref, workspace string) *record.Run {
	t.Helper()
	run, err := record.Open(ref, workspace)
	must(t, err)
	t.Cleanup(func() { _ = run.Close() })
	return run
}

type line struct {
	Schema, Run, Event, Target string
	Time                       time.Time
	Dropped                    int `json:"dropped_events"`
}

func trail(t *testing.T, dir string) (lines []line) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, record.AuditFile))
	must(t, err)
	for text := range strings.Lines(string(data)) {
		var l line
		must(t, json.Unmarshal([]byte(text), &l))
		lines = append(lines, l)
	}
	return lines
}

func events(t *testing.T, dir string) string {
	t.Helper()
	var names []string
	for _, l := range trail(t, dir) {
		names = append(names, l.Event)
	}
	return strings.Join(names, " ")
}

func TestHome(t *testing.T) {
	for _, c := range [][4]string{
		{"/c", "/x", "/h", "/c"}, {"", "/x", "/h", "/x/crate"}, {"", "relative", "/h", "/h/.local/state/crate"}, {"", "", "", ""},
	} {
		t.Setenv("CRATE_HOME", c[0])
		t.Setenv("XDG_STATE_HOME", c[1])
		t.Setenv("HOME", c[2])
		if got, err := record.Home(); got != c[3] || (err != nil) != (got == "") {
			t.Errorf("%q: got %q, %v", c, got, err)
		}
	}
}

// Caches and lists of runs are found again by this name in every later release.
func TestWorkspaceDirIsStable(t *testing.T) {
	if got := record.WorkspaceDir("/h", "/src/My App/"); got != "/h/workspaces/my_app-c3e173ea9ad3e8cf" {
		t.Error(got)
	}
}

func TestARunCanBeReadBack(t *testing.T) {
	home, workspace := setUp(t)
	run := start(t, workspace, "")
	must(t, run.WriteJSON(record.PlanFile, plan.Plan{Schema: plan.Schema, Profile: "build"}))
	for _, e := range []record.Event{
		record.EnvScrubbed{}, record.ReplicaMade{}, record.SandboxApplied{}, record.ProcessStarted{PID: 7},
		record.NetworkDecision{Target: "a\n\"b"}, record.Denial{}, record.LimitHit{}, record.ProcessesEnded{}, record.PutBack{},
	} {
		run.Audit(e)
	}
	must(t, run.Finish(&record.Result{ExitCode: 3}))

	for _, ref := range []string{"", run.ID, run.Dir + "/"} {
		got := open(t, ref, workspace)
		result, err := got.Result()
		must(t, err)
		p, err := got.Plan()
		must(t, err)
		if result.ID != run.ID || result.RunDir != run.Dir || result.ExitCode != 3 || p.Profile != "build" {
			t.Errorf("%q gave %+v", ref, result)
		}
	}
	later := open(t, "", workspace)
	later.Audit(record.Applied{})
	later.Audit(record.Undone{})
	must(t, later.Close())
	const want = "run_started env_scrubbed replica_made sandbox_applied process_started network_decision denial limit_hit processes_ended put_back run_ended apply undo"
	if got := events(t, run.Dir); got != want {
		t.Errorf("the trail is %s", got)
	}
	for _, l := range trail(t, run.Dir) {
		if l.Schema != "audit.v1" || l.Run != run.ID || l.Time.IsZero() {
			t.Errorf("a line has %+v", l)
		}
	}
	must(t, filepath.Walk(home, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestTheLatestIsTheLastToEnd(t *testing.T) {
	_, workspace := setUp(t)
	long, short := start(t, workspace, ""), start(t, workspace, "")
	if _, err := record.Open("", workspace); !errors.Is(err, record.ErrNoRun) {
		t.Errorf("with none ended: %v", err)
	}
	must(t, short.Finish(&record.Result{}))
	must(t, long.Finish(&record.Result{}))
	must(t, start(t, t.TempDir(), "").Finish(&record.Result{}))
	going := start(t, workspace, "")
	if got := open(t, "", workspace); got.ID != long.ID {
		t.Errorf("got %s, want %s", got.ID, long.ID)
	}
	if _, err := record.Open(going.ID, workspace); err == nil || !strings.Contains(err.Error(), "still going") {
		t.Errorf("opening a run in progress: %v", err)
	}

	must(t, going.Close()) // as when crate-exec is killed
	killed := open(t, "", workspace)
	_, noResult := killed.Result()
	started, err := killed.Started()
	must(t, err)
	if killed.ID != going.ID || killed.Running() || !errors.Is(noResult, fs.ErrNotExist) || started.Command[0] != "make" {
		t.Errorf("got %s, %v, %+v", killed.ID, noResult, started)
	}
}

func TestUnknownRuns(t *testing.T) {
	_, workspace := setUp(t)
	for _, ref := range []string{"", "nope", "../runs", "20200101-000000-00000000", workspace, os.DevNull} {
		if _, err := record.Open(ref, workspace); !errors.Is(err, record.ErrNoRun) {
			t.Errorf("%q: %v", ref, err)
		}
	}
}

func TestResultsOfOtherReleases(t *testing.T) {
	_, workspace := setUp(t)
	run := start(t, workspace, "")
	for content, want := range map[string]string{
		`{"schema":"result.v1","added":1}`: "<nil>", `{"exit_code":"x","schema":"result.v2"}`: "result.v2 is newer", `{"sch`: "unexpected EOF",
	} {
		must(t, os.WriteFile(filepath.Join(run.Dir, record.ResultFile), []byte(content), 0o600))
		if _, err := run.Result(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", content, err)
		}
	}
}

func TestACopiedFolderStandsAlone(t *testing.T) {
	_, workspace := setUp(t)
	run := start(t, workspace, "")
	must(t, run.Finish(&record.Result{}))
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(run.Dir)))
	if got := open(t, dir, ""); got.ID != run.ID || got.State != dir {
		t.Errorf("got %s in %s", got.ID, got.State)
	}
}

func TestFiftyAtOnce(t *testing.T) {
	home, workspace := setUp(t)
	var group sync.WaitGroup
	for i := range 50 {
		group.Go(func() {
			run, err := record.Start(workspace, "")
			if err != nil {
				t.Error(err)
				return
			}
			var writers sync.WaitGroup
			for range 20 {
				writers.Go(func() { run.Audit(record.Denial{Target: run.ID}) })
			}
			writers.Wait()
			if err := errors.Join(run.Finish(&record.Result{ExitCode: i}), run.Close()); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	codes := map[int]bool{}
	for run := range record.Recent(home, workspace) {
		result, err := run.Result()
		must(t, err)
		codes[result.ExitCode] = true
		if lines := trail(t, run.Dir); len(lines) != 21 || slices.ContainsFunc(lines[:20], func(l line) bool { return l.Target != run.ID }) {
			t.Errorf("run %s has %v", run.ID, lines)
		}
	}
	if len(codes) != 50 {
		t.Errorf("found %d runs", len(codes))
	}
}

func TestACommandCannotFillTheTrail(t *testing.T) {
	_, workspace := setUp(t)
	run := start(t, workspace, "")
	for range 40 {
		run.Audit(record.NetworkDecision{Target: strings.Repeat("x", 1<<20)})
	}
	must(t, run.Finish(&record.Result{}))
	if lines := trail(t, run.Dir); len(lines) != 34 || lines[33].Dropped != 8 {
		t.Errorf("%d lines, %d dropped", len(lines), lines[len(lines)-1].Dropped)
	}
}

func TestAnUnusableStateFolder(t *testing.T) {
	t.Setenv("CRATE_HOME", filepath.Join(os.DevNull, "x"))
	if _, err := record.Start(t.TempDir(), ""); err == nil || !strings.Contains(err.Error(), "not a directory; set CRATE_HOME") {
		t.Error(err)
	}
}

func FuzzOpen(f *testing.F) {
	f.Add(`{"schema":"audit.v1","run":"20260101-000000-00000000","command":["a"]}`, `{"schema":"result.v1"}`)
	f.Add(`{"schema":"audit.v1","run":"../../x"}`, `[]`)
	_, dir := setUp(f)
	f.Fuzz(func(t *testing.T, audit, result string) {
		must(t, os.WriteFile(filepath.Join(dir, record.AuditFile), []byte(audit), 0o600))
		must(t, os.WriteFile(filepath.Join(dir, record.ResultFile), []byte(result), 0o600))
		run, err := record.Open(dir, "")
		if err != nil {
			return
		}
		defer run.Close()
		if got, err := run.Result(); run.State != dir || strings.Contains(run.ID, "/") || err == nil && got.Schema != record.ResultSchema {
			t.Errorf("opened %s in %s: %+v", run.ID, run.State, got)
		}
	})
}

func BenchmarkRun(b *testing.B) {
	_, workspace := setUp(b)
	for b.Loop() {
		run, err := record.Start(workspace, "")
		must(b, err)
		run.Audit(record.RunStarted{})
		must(b, errors.Join(run.Finish(&record.Result{}), run.Close()))
	}
}
