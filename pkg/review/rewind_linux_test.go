package review_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/internal/testtree"
)

// dieAfter kills this process once there have been that many changes in the folders at or beneath dir.
func dieAfter(t *testing.T, changes int, dir string) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC)
	must(t, err)
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, _ error) error {
		if d != nil && d.IsDir() {
			_, _ = unix.InotifyAddWatch(fd, path, unix.IN_CREATE|unix.IN_DELETE|unix.IN_MODIFY|unix.IN_MOVED_TO|unix.IN_ATTRIB)
		}
		return nil
	})
	go func() {
		for buf := make([]byte, 300); changes > 0; {
			n, _ := unix.Read(fd, buf)
			changes -= max(1, n/(2*unix.SizeofInotifyEvent))
		}
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}()
}

// Random steps, a person's edits and rewinds follow each other, and checkpoints
// and rewinds are killed. Each rewind gives the whole tree as it was at that step.
func TestRewindProperty(t *testing.T) {
	if job := strings.Fields(os.Getenv("TEST_JOB")); len(job) > 0 {
		p := &project{t: t, root: job[0]}
		t.Chdir(p.root)
		changes, _ := strconv.Atoi(job[2])
		dieAfter(t, changes, job[1])
		if len(job) > 3 {
			must(t, p.rewind(job[3]))
		} else {
			_, err := checkpoint.Take(p.place(), checkpoint.Outside, "", nil)
			must(t, err)
		}
		return
	}
	testtree.Ordinary(t)
	t.Setenv("CRATE_HOME", testtree.Dir(t))
	dir, outer, midway := testtree.Dir(t), t, 0
	rapid.Check(t, func(t *rapid.T) {
		p := projectIn(t, dir)
		outer.Chdir(p.root)
		testtree.Edit(t, p.root, 20, false)
		kill := func(step string) {
			where := p.root
			if step == "" || rapid.Bool().Draw(t, "in the store") {
				where = p.place().Dir()
			}
			job := fmt.Sprint(p.root, " ", where, " ", rapid.IntRange(1, 6).Draw(t, "changes"), " ", step)
			cmd := testtree.Again(outer, "TEST_JOB="+job)
			if out, err := cmd.CombinedOutput(); err != nil && cmd.ProcessState.Exited() {
				t.Fatalf("%v\n%s", err, out)
			}
		}
		var steps []string
		before := map[string]testtree.State{}
		note := func(was testtree.State) {
			if step := p.lastStep(); before[step] == nil && step != "0" && len(was.Differs(p.state())) > 0 {
				steps, before[step] = append(steps, step), was
			}
		}
		p.run(direct, func(string) {})
		for range rapid.IntRange(3, 6).Draw(t, "turns") {
			switch turn := rapid.IntRange(0, 5).Draw(t, "turn"); {
			case turn <= 1 || steps == nil:
				was := p.state()
				p.run(direct, p.editing(t, false))
				note(was)
			case turn == 2:
				testtree.Edit(t, p.root, 5, false)
				kill("")
			default:
				step, was := rapid.SampledFrom(steps).Draw(t, "step"), p.state()
				if turn > 3 {
					kill(step)
					if now := p.state(); len(now.Differs(was)) > 0 && len(now.Differs(before[step])) > 0 {
						midway++
						contains(t, p.pruneAll(), "is unfinished")
					}
				}
				must(t, p.rewind(step))
				before[step].Check(t, p.root, "after the rewind to step "+step+": "+p.said.String())
				if turn == 3 {
					note(was)
				} else if _, advice, resumed := strings.Cut(p.said.String(), "what was cut short; crate rewind "); resumed {
					must(t, p.rewind(strings.Fields(advice)[0]))
					was.Check(t, p.root, "after reversing a rewind that was cut short")
				}
			}
		}
	})
	t.Logf("%d rewinds were killed midway", midway)
}

func TestRewindOnAFullDisk(t *testing.T) {
	disk := smallDisk(t)
	if disk == "" {
		return
	}
	p := newProject(t)
	t.Chdir(p.root)
	for i := range 10 {
		p.write(fmt.Sprint("d/", i), strings.Repeat(strconv.Itoa(i), 20<<10), fmt.Sprint("e/", i), "kept")
	}
	before := p.state()
	step := p.step("rm -r d; echo new >e/1; echo new >n")
	after, failures := p.state(), 0
	for free := int64(0); ; free += 40 << 10 {
		fill(t, disk, free)
		if err := p.rewind(step); err == nil {
			break
		} else if !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), "nothing was changed") {
			t.Fatalf("with %d bytes free: %v", free, err)
		}
		after.Check(t, p.root, "after the failure")
		failures++
	}
	before.Check(t, p.root, "once there is room")
	equal(t, failures > 5, true)

	p.write("large", strings.Repeat("x", 100<<10))
	fill(t, disk, 60<<10)
	p.run(direct, func(string) {})
	contains(t, p.warnings, "this run cannot be undone", "no space left")
	must(t, os.Remove(disk+"/ballast"))
	p.write("data", strings.Repeat("x", 1500<<10))
	p.run(direct, func(string) {})
	contains(t, p.warnings, "over half of the free space")
	p.remove("data")
	must(t, p.rewind(step))
	before.Check(t, p.root, "after a checkpoint has failed")
}
