package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"example.com/crate/internal/testtree"
)

func newPlace(t testing.TB) Place { return Place{Home: testtree.Dir(t), Workspace: testtree.Dir(t)} }

// checkCurrent checks that a full look finds nothing that the last checkpoint missed.
func checkCurrent(t failer, p Place, last Point) {
	t.Helper()
	tree, err := TreeNow(p)
	must(t, err)
	again, err := Take(p, Command, "again", nil)
	must(t, err)
	if again.Step != 0 || tree != last.Tree || again.Tree != last.Tree {
		timeline, _ := ReadTimeline(p)
		t.Fatalf("the trees are %s, %s and %s; missed: %v", last.Tree, tree, again.Tree, Files(timeline.Between(last.Seq, again.Seq)))
	}
}

func hasHardLink(root string) (found bool) {
	_ = filepath.Walk(root, func(_ string, info fs.FileInfo, _ error) error {
		found = found || info != nil && !info.IsDir() && info.Sys().(*syscall.Stat_t).Nlink > 1
		return nil
	})
	return found
}

func TestWatchMissesNothing(t *testing.T) {
	testtree.Seed(60)
	home, dir := testtree.Dir(t), testtree.Dir(t)
	rapid.Check(t, func(t *rapid.T) {
		root, err := os.MkdirTemp(dir, "")
		must(t, err)
		p := Place{Home: home, Workspace: root}
		testtree.Edit(t, root, 15, false)
		r, err := Watch(p, "run", nil)
		must(t, err)
		defer r.Close()
		for range 5 {
			// A write through a second name is seen only while that name is there.
			for i := 0; i < 8 && (i == 0 || !hasHardLink(root)); i++ {
				testtree.Edit(t, root, 1, false)
			}
			point, err := r.Step("edit")
			must(t, err)
			checkCurrent(t, p, point)
		}
	})
}

func TestWatchInARepository(t *testing.T) {
	project := newProject(t, sample)
	p := project.place()
	r, err := Watch(p, "run", nil)
	must(t, err)
	for _, script := range []string{
		"echo x >>src/a.c; git commit -qam x",
		"mv src lib; echo >lib/c.c",
		"echo y >>lib/c.c; ln lib/c.c hard",
		"echo z >>hard",
		"mkdir -p build/sub; echo >build/sub/x; git add -f build/sub/x",
		"echo x >build/sub/x",
		"echo >.gitignore",
		"echo x >build/o; git gc -q",
		// More than a watch remembers, and than the kernel queues.
		"mkdir many; cd many; seq 21000 | xargs touch",
		"echo x >many/7; rm -rf .git",
	} {
		if strings.Contains(script, "many") && os.Getenv("CRATE_TEST_E2E") == "" {
			script = strings.Replace(script, "21000", "10", 1)
			r.watch.loseTrack()
		}
		project.sh(script)
		point, err := r.Step(script)
		if err != nil || point.Step == 0 {
			t.Fatalf("%s: step %d, %v", script, point.Step, err)
		}
		checkCurrent(t, p, point)
	}
	_, err = r.Close()
	must(t, err)
	if _, err := r.Step("late"); !errors.Is(err, os.ErrClosed) {
		t.Errorf("a step after the end: %v", err)
	}
}

func TestWatchFollowsAnotherProcessesCheckpoint(t *testing.T) {
	project := newProject(t, sample)
	p := project.place()
	r, err := Watch(p, "run", nil)
	must(t, err)
	defer r.Close()
	project.sh("echo >.gitignore")
	_, err = Take(p, Outside, "", nil)
	must(t, err)
	for _, script := range []string{"true", "echo x >build/o"} {
		project.sh(script)
		point, err := r.Step(script)
		must(t, err)
		checkCurrent(t, p, point)
	}
}

func TestQuiet(t *testing.T) {
	for _, watch := range []bool{true, false} {
		p := newPlace(t)
		r, err := Begin(p, Options{Watch: watch})
		must(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		if err := r.Quiet(ctx, time.Millisecond); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("with no change: %v", err)
		}
		cancel()
		testtree.Write(t, p.Workspace, "a", "x")
		must(t, r.Quiet(t.Context(), time.Millisecond))
		if point, err := r.Close(); point.Step != 1 || err != nil {
			t.Errorf("step %d, %v", point.Step, err)
		}
	}
}

func TestEqualTreesHaveEqualNames(t *testing.T) {
	p := newProject(t, sample)
	name := func(script string) string {
		p.sh(script)
		point, err := Take(p.place(), Command, script, nil)
		must(t, err)
		return point.Tree
	}
	first := name("true")
	for script, same := range map[string]bool{
		"echo x >a.log; git commit -qm x --allow-empty; mkdir empty": true,
		"chmod +x src/a.c": false, "mv src/a.c src/c.c": false, "mv src/a.c t; mv src/b.c src/a.c; mv t src/b.c": false,
	} {
		if got := name(script); (got == first) != same {
			t.Errorf("after %s, the tree is %s, and it was %s", script, got, first)
		}
		if name("git clean -fq; git checkout -q .") != first {
			t.Errorf("the tree has another name once %s is taken back", script)
		}
	}
}

func storeSize(t *testing.T, p Place) (size int64) {
	must(t, filepath.Walk(p.Dir(), func(_ string, info fs.FileInfo, err error) error {
		size += info.Size()
		return err
	}))
	return size
}

func randomText(rng *rand.Rand, lines int) (text []string) {
	for range lines {
		text = append(text, fmt.Sprintf("%x %x\n", rng.Uint64(), rng.Uint64()))
	}
	return text
}

// A thousand edits to a file of 100 kB, or to a folder of many, take little room, and Trim gives it back.
func TestSpace(t *testing.T) {
	p, rng := newPlace(t), rand.New(rand.NewPCG(1, 2))
	for i := range 300 {
		testtree.Write(t, p.Workspace, fmt.Sprint("file", i), fmt.Sprint(i))
	}
	lines := randomText(rng, 3000)
	r, err := Watch(p, "run", nil)
	must(t, err)
	defer r.Close()
	versions := map[int64]string{}
	edit := func() {
		lines[rng.IntN(len(lines))] += "edited\n"
		text := strings.Join(lines, "")
		testtree.Write(t, p.Workspace, "large", text)
		point, err := r.Step("edit")
		must(t, err)
		if point.Step%50 == 0 {
			versions[point.Step] = text
		}
	}
	checkVersions := func() (steps int) {
		timeline, err := ReadTimeline(p)
		must(t, err)
		defer timeline.Close()
		for _, s := range timeline.Steps() {
			if got, err := timeline.Content(s.Changes[0].After); err != nil || versions[s.Number] != "" && got != versions[s.Number] {
				t.Fatalf("step %d has other content: %v", s.Number, err)
			}
		}
		return len(timeline.Steps())
	}
	for range 1000 {
		edit()
	}
	full := storeSize(t, p)
	if steps := checkVersions(); full > 20e6 || steps != 1000 {
		t.Fatalf("%d steps take %d bytes", steps, full)
	}

	must(t, Trim(p.Dir(), Limits{MaxAge: time.Hour, MaxBytes: 1 << 20, Grace: time.Hour}))
	if size := storeSize(t, p); size != full {
		t.Errorf("steps within their grace were trimmed to %d bytes", size)
	}
	must(t, Trim(p.Dir(), Limits{MaxAge: time.Hour, MaxBytes: 1 << 20}))
	for range 50 {
		edit()
	}
	if steps, size := checkVersions(), storeSize(t, p); steps < 100 || size > full/4 {
		t.Errorf("%d steps are left in %d of %d bytes", steps, size, full)
	}
	must(t, Trim(p.Dir(), Limits{MaxAge: time.Nanosecond, MaxBytes: 1 << 30}))
	timeline, err := ReadTimeline(p)
	must(t, err)
	defer timeline.Close()
	got, _ := timeline.Content(timeline.Current("large"))
	if _, err := timeline.Step(1050); !strings.Contains(fmt.Sprint(err), "no longer kept") || got != versions[1050] {
		t.Errorf("after the last step has aged: %v", err)
	}
}

func TestRenameTakesNoRoom(t *testing.T) {
	p := newPlace(t)
	testtree.Write(t, p.Workspace, "a/small", strings.Repeat("x", 500<<10), "a/large", strings.Repeat("y", 3<<20))
	_, err := Take(p, Outside, "", nil)
	must(t, err)
	first := storeSize(t, p)
	must(t, os.Rename(p.Workspace+"/a", p.Workspace+"/b"))
	_, err = Take(p, Outside, "", nil)
	if grown := storeSize(t, p) - first; grown > 10<<10 || err != nil {
		t.Errorf("the store grew by %d bytes: %v", grown, err)
	}
}

func TestDeepTreeIsCutOff(t *testing.T) {
	p := newPlace(t)
	testtree.Write(t, p.Workspace, strings.Repeat("d/", 300)+"f", "x")
	_, err := Take(p, Outside, "", nil)
	must(t, err)
	timeline, err := ReadTimeline(p)
	must(t, err)
	defer timeline.Close()
	if last := strings.Repeat("d/", 199) + "d"; !timeline.Current(last).Kept() || !strings.Contains(timeline.Current(last+"/d").Gap.String(), "deep") {
		t.Errorf("the last folder is %+v", timeline.Current(last+"/d"))
	}
}

// BenchmarkDay is 5,000 steps in 50,000 files. It reports the heap, and how long reading them takes.
func BenchmarkDay(b *testing.B) {
	p := newPlace(b)
	testtree.Sh(b, p.Workspace, `for d in $(seq 500); do mkdir d$d; (cd d$d; touch $(seq -f file%g.c 100)); done`)
	r, err := Watch(p, "run", nil)
	must(b, err)
	defer r.Close()
	for i := 0; b.Loop(); i++ {
		testtree.Write(b, p.Workspace, fmt.Sprintf("d%d/file%d.c", 1+i%500, 1+i%97), fmt.Sprint(i))
		_, err := r.Step("edit")
		must(b, err)
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys)/1e6, "MB")
	started := time.Now()
	timeline, err := ReadTimeline(p)
	must(b, err)
	defer timeline.Close()
	timeline.Between(0, timeline.Latest())
	b.ReportMetric(float64(time.Since(started).Milliseconds()), "read-ms")
}
