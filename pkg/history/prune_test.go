package history

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"example.com/crate/internal/crate/state"
	"example.com/crate/pkg/record"
)

const day = 24 * time.Hour

var month = Policy{MaxAge: 30 * day, MaxSize: math.MaxInt64}

// TestMain lets PruneLater run the test program as its pruner.
func TestMain(m *testing.M) {
	Serve()
	os.Exit(m.Run())
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type fixture struct {
	*testing.T
	home string
}

func newFixture(t *testing.T) fixture {
	f := fixture{t, t.TempDir()}
	t.Setenv("CRATE_HOME", f.home)
	t.Setenv(ageVar, "")
	t.Setenv(sizeVar, "")
	return f
}

func (f fixture) write(path string, size int) string {
	must(f, os.MkdirAll(filepath.Dir(path), 0o700))
	noise := make([]byte, size) // a file system that compresses must not shrink it
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	must(f, os.WriteFile(path, noise, 0o600))
	return path
}

func (f fixture) age(path string, age time.Duration) {
	then := time.Now().Add(-age)
	must(f, os.Chtimes(path, then, then))
}

// going starts a run whose last event was age ago.
func (f fixture) going(workspace string, age time.Duration, size int) *record.Run {
	run, err := record.Start(workspace, "")
	must(f, err)
	f.Cleanup(func() { _ = run.Close() })
	run.Audit(record.RunStarted{Command: []string{"make", "a b"}, Workspace: workspace, Profile: "build"})
	f.write(filepath.Join(run.State, "replica", "file"), size)
	f.backdate(run, workspace, age)
	return run
}

func (f fixture) ended(workspace string, age time.Duration, size int) *record.Run {
	run := f.going(workspace, age, size)
	must(f, errors.Join(run.Finish(&record.Result{Status: record.Exited}), run.Close()))
	f.backdate(run, workspace, age)
	return run
}

func (f fixture) backdate(run *record.Run, workspace string, age time.Duration) {
	f.age(filepath.Join(run.State, record.AuditFile), age)
	f.age(filepath.Join(record.WorkspaceDir(f.home, workspace), state.IndexFile), age)
}

func (f fixture) cache(workspace string, size int) string {
	return f.write(filepath.Join(record.WorkspaceDir(f.home, workspace), "cache", "mod", "file"), size)
}

func (f fixture) prune(p Policy) *Report {
	f.Helper()
	report, err := Prune(f.home, p)
	must(f, err)
	return report
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (f fixture) expect(there bool, paths ...string) {
	f.Helper()
	for i, path := range paths {
		if exists(path) != there {
			f.Errorf("path %d, %s: exists is %v", i, path, !there)
		}
	}
}

func TestPruneByAge(t *testing.T) {
	f := newFixture(t)
	old, killed, held := f.ended("/a", 40*day, 0), f.going("/a", 40*day, 0), f.ended("/a", 40*day, 0)
	must(t, errors.Join(killed.Close(), held.SetUnapplied(true)))
	shown, err := record.Open(f.ended("/a", 40*day, 0).ID, "")
	must(t, err)
	defer shown.Close()
	recent, going := f.ended("/a", day, 0), f.going("/busy", 40*day, 0)
	f.ended("/idle", 40*day, 0)
	fresh, busy, idle := f.cache("/a", 1), f.cache("/busy", 1), f.cache("/idle", 1)
	foreign := []string{f.write(f.home+"/runs/notes/x", 1), f.write(f.home+"/workspaces/my-project/x", 1)}

	dry := month
	dry.DryRun = true
	forecast := f.prune(dry)
	f.expect(true, old.State, killed.State, idle)

	report := f.prune(month)
	f.expect(false, old.State, killed.State, record.WorkspaceDir(f.home, "/idle"))
	f.expect(true, append(foreign, held.State, shown.State, recent.State, going.State, fresh, busy)...)
	if len(report.Removed) != 4 || len(report.Spared) != 4 || !slices.Equal(forecast.Removed, report.Removed) {
		t.Errorf("forecast %+v\nreport %+v", forecast, report)
	}
	if got := slices.Collect(state.Newest(record.WorkspaceDir(f.home, "/a"))); !slices.Equal(got, []string{recent.ID, shown.ID, held.ID}) {
		t.Errorf("the index holds %v", got)
	}

	f.prune(Policy{})
	f.expect(false, recent.State, fresh)
	f.expect(true, append(foreign, held.State, shown.State, going.State, busy)...)

	_, err = Discard(f.home, []string{held.ID, going.ID}, false)
	must(t, err)
	f.expect(false, held.State)
	f.expect(true, going.State)
}

func TestPruneBySizeTakesTheLargeAndIdleFirst(t *testing.T) {
	f := newFixture(t)
	const mib = 1 << 20
	small, idle, held := f.ended("/a", 9*day, 0), f.ended("/a", 5*day, mib), f.ended("/a", 9*day, 4*mib)
	must(t, held.SetUnapplied(true))
	newer, today := f.ended("/a", 2*day, mib), f.ended("/a", time.Minute, mib)
	cache := f.cache("/a", mib)

	f.prune(Policy{MaxAge: 30 * day, MaxSize: 3*mib + mib/2})
	f.expect(false, idle.State)
	f.expect(true, small.State, held.State, newer.State, today.State, cache)

	f.prune(Policy{MaxAge: 30 * day, MaxSize: mib / 2, unasked: true})
	f.expect(false, newer.State)
	f.expect(true, small.State, held.State, today.State, cache)
}

func TestPruneTakesReadOnlyTreesAndFollowsNoLink(t *testing.T) {
	f := newFixture(t)
	outside := f.write(filepath.Join(t.TempDir(), "host", "file"), 1<<20)
	must(t, os.Chmod(filepath.Dir(outside), 0o750))
	run := f.ended("/a", 40*day, 0)
	for _, dir := range []string{filepath.Dir(f.cache("/a", 1)), filepath.Join(run.State, "replica")} {
		must(t, os.Symlink(filepath.Dir(outside), filepath.Join(dir, "link")))
		must(t, os.Chmod(filepath.Dir(f.write(filepath.Join(dir, "locked", "file"), 1)), 0))
		must(t, os.Chmod(dir, 0o555))
	}
	leftover := f.write(filepath.Join(state.Folder(f.home).Runs(), trashPrefix+run.ID, "file"), 1)
	for _, item := range f.prune(month).Removed {
		if item.Bytes >= 1<<20 {
			t.Errorf("%s was measured through the link", item.Path)
		}
	}
	f.expect(false, leftover)
	left, _ := filepath.Glob(filepath.Join(f.home, "*", "*"))
	if info, err := os.Stat(filepath.Dir(outside)); len(left) > 0 || !exists(outside) || err != nil || info.Mode().Perm() != 0o750 {
		t.Errorf("left %v; outside: %v, %v", left, info, err)
	}
}

func TestPruningNeverDisturbsARun(t *testing.T) {
	f := newFixture(t)
	done := make(chan struct{})
	var pruners, runs sync.WaitGroup
	pruners.Go(func() {
		for {
			if _, err := Prune(f.home, Policy{}); err != nil {
				t.Error(err)
			}
			select {
			case <-done:
				return
			default:
			}
		}
	})
	for i := range 50 {
		runs.Go(func() {
			for range 4 {
				if err := useAndCheck(f.home, fmt.Sprint("/w", i%10)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	runs.Wait()
	close(done)
	pruners.Wait()
}

func useAndCheck(home, workspace string) error {
	run, err := record.Start(workspace, "")
	if err != nil {
		return err
	}
	defer run.Close()
	run.Audit(record.RunStarted{})
	cache := filepath.Join(record.WorkspaceDir(home, workspace), "cache", run.ID)
	if err := errors.Join(os.MkdirAll(cache, 0o700), run.Finish(&record.Result{})); err != nil {
		return err
	}
	for listed := range record.Recent(home, workspace) {
		if listed.ID == run.ID {
			_, err := listed.Result()
			return errors.Join(err, os.Remove(cache))
		}
	}
	return fmt.Errorf("run %s is not listed", run.ID)
}

func TestPruneLater(t *testing.T) {
	f := newFixture(t)
	old, stamp := f.ended("/a", 40*day, 0), filepath.Join(f.home, stampFile)
	must(t, PruneLater(nil))
	must(t, PruneLater(nil))
	f.expect(true, stamp, old.State)

	f.age(stamp, 2*interval)
	t.Setenv(ageVar, "soon")
	if err := PruneLater(nil); err == nil || !strings.Contains(err.Error(), ageVar) {
		t.Errorf("with a bad setting: %v", err)
	}

	f.age(stamp, 2*interval)
	t.Setenv(ageVar, "35d")
	recent := f.ended("/a", 33*day, 0)
	must(t, PruneLater(nil))
	_, err := syscall.Wait4(-1, nil, 0, nil)
	must(t, err)
	f.expect(false, old.State)
	f.expect(true, recent.State)
}

func TestNewPolicy(t *testing.T) {
	newFixture(t)
	for input, want := range map[[2]string]Policy{
		{"", ""}:            {MaxAge: 30 * day, MaxSize: 10 << 30},
		{"1.5h", "500 MB"}:  {MaxAge: 90 * time.Minute, MaxSize: 500 << 20},
		{"0", "off"}:        {MaxSize: math.MaxInt64},
		{"999999w", "2gib"}: {MaxAge: 1 << 62, MaxSize: 2 << 30},
	} {
		if got, err := NewPolicy(input[0], input[1]); err != nil || got != want {
			t.Errorf("%q: %+v, %v", input, got, err)
		}
	}
	// 1M could be a month, and 30 anything.
	for _, input := range [][2]string{{"30", ""}, {"1M", ""}, {"-1d", ""}, {"d", ""}, {"", "10"}, {"", "1,5G"}} {
		if _, err := NewPolicy(input[0], input[1]); err == nil {
			t.Errorf("%q was accepted", input)
		}
	}
}

func FuzzNewPolicy(f *testing.F) {
	f.Add("30d", "10G")
	f.Fuzz(func(t *testing.T, age, size string) {
		if p, err := NewPolicy(age, size); err == nil && (p.MaxAge < 0 || p.MaxSize < 0) {
			t.Errorf("got %+v", p)
		}
	})
}

func TestPruningLeavesWhatAKilledRunMustPutBack(t *testing.T) {
	f := newFixture(t)
	dir := record.WorkspaceDir(f.home, "/work/app")
	f.ended("/work/app", 0, 1)
	cache, journal := f.cache("/work/app", 1), f.write(filepath.Join(dir, "guards", "journal"), 1)
	f.prune(Policy{})
	f.expect(false, cache)
	f.expect(true, journal)

	must(t, os.Remove(journal))
	f.prune(Policy{})
	f.expect(false, dir)
}

func TestPruningLeavesTheListOfSecretFiles(t *testing.T) {
	f := newFixture(t)
	f.ended("/work/app", 0, 1)
	cache, hidden := f.cache("/work/app", 1), f.write(filepath.Join(record.WorkspaceDir(f.home, "/work/app"), state.HiddenFile), 1)
	f.prune(Policy{})
	f.expect(false, cache)
	f.expect(true, hidden)
}

func TestPruningTakesOldDamagedCheckpoints(t *testing.T) {
	f := newFixture(t)
	store := state.Folder(f.home).Checkpoint("/work/app")
	old, recent := f.write(store+".damaged-1/head", 1), f.write(store+".damaged-2/head", 1)
	f.age(old, 2*time.Hour)
	f.prune(Policy{MaxAge: time.Hour, MaxSize: 1 << 30})
	f.expect(false, old)
	f.expect(true, recent)
}
