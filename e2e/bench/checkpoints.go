package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/pkg/workspace"
)

// changing is a run that changes one file.
func changing(name, dir string) job {
	return confined(name, dir, "sh", "-c", "echo $$ >step.txt")
}

func step(l *lab) contest {
	dir := l.project(large)
	return contest{ours: changing("crate", dir), peer: single("`git status`", dir, "git", "status")}
}

// unrecorded is a run that finds no checkpoint, and so saves every file.
func unrecorded(l *lab, name, dir string) job {
	j := confined(name, dir, "true")
	j.Env, j.Litter = []string{"CRATE_HOME=" + l.path("first")}, l.path("first")
	j.ReadsAll = true
	return j
}

func firstCheckpoint(l *lab) contest {
	return contest{ours: unrecorded(l, "crate", l.project(large)), peer: copied(l)}
}

func hugeFirstCheckpoint(l *lab) contest {
	return contest{ours: unrecorded(l, "crate", l.skeleton(huge)), peer: unrecorded(l, "50,000 files", l.skeleton(large))}
}

// manySteps also fails if the steps take too much room.
func manySteps(l *lab) contest {
	const steps, room = 1000, 20e6
	dir := l.project(large)
	used, fresh := changing("crate", dir), changing("a new state folder", dir)
	used.Env, fresh.Env = []string{"CRATE_HOME=" + l.path("stepped")}, []string{"CRATE_HOME=" + l.path("unstepped")}
	_, err := used.run()
	l.check(err)
	first := l.bytesIn("stepped/checkpoints")
	l.check(takeSteps(l.path("stepped"), dir, steps))
	if added := l.bytesIn("stepped/checkpoints") - first; added >= room {
		l.check(fmt.Errorf("%d steps added %d bytes to the checkpoints", steps, added))
	}
	return contest{ours: used, peer: fresh}
}

// takeSteps records steps as for an agent, since as many whole runs would take minutes.
func takeSteps(home, dir string, steps int) error {
	w, err := workspace.At(dir)
	if err != nil {
		return err
	}
	recorder, err := checkpoint.Watch(checkpoint.Place{Home: home, Workspace: w.Root, Git: w.Git}, "", nil)
	if err != nil {
		return err
	}
	var last checkpoint.Point
	for i := 0; i < steps && err == nil; i++ {
		err = os.WriteFile(filepath.Join(dir, "step.txt"), fmt.Appendln(nil, i), 0o644)
		if err == nil {
			last, err = recorder.Step("one file")
		}
	}
	if err == nil && last.Step < int64(steps) {
		err = fmt.Errorf("%d changes made only %d steps", steps, last.Step)
	}
	_, unclosed := recorder.Close()
	return errors.Join(err, unclosed)
}

func (l *lab) bytesIn(name string) (bytes int64) {
	l.check(filepath.Walk(l.path(name), func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			bytes += info.Size()
		}
		return err
	}))
	return bytes
}
