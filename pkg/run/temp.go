package run

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/tree"
	"example.com/crate/pkg/record"
)

// makeTemp makes the private temp folder. It lies in the system's, where the
// path is short enough for the unix sockets that programs put in it.
func (j *job) makeTemp() error {
	p := &j.policy
	p.PrivateTmp = j.box.NoView() == "" && !j.sharesTmp()
	base, err := filepath.EvalSymlinks(os.TempDir())
	if err == nil && j.Agent {
		home, _ := record.Home() // the run's folder is in it
		state := record.WorkspaceDir(home, j.plan.Workspace)
		p.KeepTemp, p.Peers = true, filepath.Join(state, "listeners")
		key := filepath.Base(state)
		p.Temp = filepath.Join(base, "crate-"+strconv.Itoa(os.Geteuid())+"-"+key[max(0, len(key)-16):])
		if err = claim(p.Temp); err != nil {
			p.Temp = filepath.Join(state, "tmp")
			err = claim(p.Temp)
		}
	} else if err == nil {
		p.Temp, err = os.MkdirTemp(base, "crate-")
	}
	if err != nil {
		return fmt.Errorf("cannot make a temp folder: %w; set TMPDIR to a folder that you can write", err)
	}
	return nil
}

// sharesTmp reports whether the plan asks for the host's /tmp.
func (j *job) sharesTmp() bool {
	return paths.WithinAny("/tmp", j.policy.Write) || slices.Contains(j.policy.Read, "/tmp")
}

// claim makes a folder with a name that others can foresee, or checks that it is ours.
func claim(dir string) error {
	if err := os.Mkdir(dir, 0o700); !errors.Is(err, fs.ErrExist) {
		return err
	}
	var st syscall.Stat_t
	if err := syscall.Lstat(dir, &st); err != nil || st.Mode&syscall.S_IFMT != syscall.S_IFDIR || int(st.Uid) != os.Geteuid() {
		return fmt.Errorf("%s is someone else's", dir)
	}
	return os.Chmod(dir, 0o700)
}

// tempInside is the temp folder's path as the command sees it.
func (j *job) tempInside() string {
	if j.policy.PrivateTmp {
		return "/tmp"
	}
	return j.policy.Temp
}

func (j *job) removeTemp() {
	dir := j.policy.Temp
	if j.policy.KeepTemp || syscall.Rmdir(dir) == nil {
		return
	}
	if err := tree.RemoveAll(dir); err != nil {
		j.warn("the temp folder was left behind: " + err.Error())
	}
}
