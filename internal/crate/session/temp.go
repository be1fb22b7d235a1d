package session

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/tree"
	"example.com/crate/pkg/record"
)

// Temp is a run's private temp folder.
type Temp struct {
	Dir string
	// Shared says that the session's other runs use Dir too. Peers is then the
	// folder through which they allow each other their listeners.
	Shared bool
	Peers  string
}

// MakeTemp makes the temp folder. It lies in the system's, where the path is
// short enough for the unix sockets that programs put in it.
func (s Session) MakeTemp(workspace string) (t Temp, err error) {
	base, err := filepath.EvalSymlinks(os.TempDir())
	if err == nil && s.Shared {
		home, _ := record.Home() // the run's folder is in it
		records := record.WorkspaceDir(home, workspace)
		t = Temp{Shared: true, Peers: filepath.Join(records, "listeners")}
		t.Dir = state.SharedTemp(base, workspace)
		if err = claim(t.Dir); err != nil {
			t.Dir = filepath.Join(records, "tmp")
			err = claim(t.Dir)
		}
	} else if err == nil {
		t.Dir, err = os.MkdirTemp(base, "crate-")
	}
	if err != nil {
		return Temp{}, fmt.Errorf("cannot make a temp folder: %w; set TMPDIR to a folder that you can write", err)
	}
	return t, nil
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

// Remove deletes the folder, unless other runs share it.
func (t Temp) Remove() error {
	if t.Dir == "" || t.Shared || syscall.Rmdir(t.Dir) == nil {
		return nil
	}
	return tree.RemoveAll(t.Dir)
}
