package main

import (
	"fmt"
	"io/fs"
	"path/filepath"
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
func unrecorded(l *lab, name string, files int) job {
	j := confined(name, l.project(files), "true")
	j.Env, j.Litter = []string{"CRATE_HOME=" + l.path("first")}, l.path("first")
	return j
}

func firstCheckpoint(l *lab) contest {
	dir := l.project(large)
	peer := single("`cp -a`", dir, "cp", "-a", dir, l.path("copy"))
	peer.Litter = l.path("copy")
	return contest{ours: unrecorded(l, "crate", large), peer: peer}
}

func hugeFirstCheckpoint(l *lab) contest {
	return contest{ours: unrecorded(l, "crate", huge), peer: unrecorded(l, "50,000 files", large)}
}

// manySteps also fails if the steps take too much room.
func manySteps(l *lab) contest {
	const steps, room = 1000, 20e6
	dir := l.project(large)
	used, fresh := changing("crate", dir), changing("a new state folder", dir)
	used.Env, fresh.Env = []string{"CRATE_HOME=" + l.path("stepped")}, []string{"CRATE_HOME=" + l.path("unstepped")}
	var first int64
	for i := 0; i <= steps && l.err == nil; i++ {
		_, err := used.run()
		l.check(err)
		if i == 0 {
			first = l.bytesIn("stepped/checkpoints")
		}
	}
	if added := l.bytesIn("stepped/checkpoints") - first; added >= room {
		l.check(fmt.Errorf("%d steps added %d bytes to the checkpoints", steps, added))
	}
	return contest{ours: used, peer: fresh}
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
