package review_test

import (
	"bytes"
	"errors"
	"os"
	"syscall"
	"testing"

	"example.com/crate/internal/testtree"
)

// smallDisk runs the test again in a mount namespace, where the workspace and the
// state folder share one small disk. It returns "" in the process that only waits.
func smallDisk(t *testing.T) string {
	disk := os.Getenv("TEST_DISK")
	if disk == "" {
		disk = testtree.Dir(t)
		cmd := testtree.Again(t, "TEST_DISK="+disk)
		cmd.Args = append(cmd.Args, "-test.v")
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		}
		out, err := cmd.CombinedOutput()
		if (cmd.Process == nil || bytes.Contains(out, []byte("--- SKIP"))) && os.Getenv("CRATE_TEST_NO_SKIP") == "" {
			t.Skipf("no mount namespace: %v\n%s", err, out)
		}
		if !bytes.Contains(out, []byte("--- PASS")) {
			t.Fatalf("%v\n%s", err, out)
		}
		return ""
	}
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=4m"); err != nil {
		t.Skip(err)
	}
	t.Setenv("TMPDIR", disk)
	return disk
}

// fill leaves that much of the disk free.
func fill(t *testing.T, disk string, free int64) {
	_ = os.WriteFile(disk+"/ballast", make([]byte, 4<<20), 0o600)
	info, err := os.Stat(disk + "/ballast")
	must(t, err)
	must(t, os.Truncate(disk+"/ballast", info.Size()-free))
}

func TestFullDisk(t *testing.T) {
	disk := smallDisk(t)
	if disk == "" {
		return
	}
	p, before, after := busyProject(t)
	failures := 0
	for round, free := 0, int64(0); free < 500<<10; round, free = round+1, free+28<<10 {
		fill(t, disk, free)
		if err := p.apply(); errors.Is(err, syscall.ENOSPC) {
			failures++
		} else {
			must(t, err)
		}
		p.checkWhole(before, after)
		// An undo needs next to no room; it may be tried on the disk as it is.
		if round%2 == 0 && p.undo() == nil {
			before.Check(t, p.root, "undo on the full disk")
		}
		must(t, os.Remove(disk+"/ballast"))
		if round%3 == 0 {
			must(t, p.apply())
			after.Check(t, p.root, "apply once there is room")
		}
		must(t, p.undo())
		before.Check(t, p.root, "undo once there is room")
	}
	if failures < 10 {
		t.Fatalf("the disk filled only %d times", failures)
	}
}
