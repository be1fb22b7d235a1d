package secretfile

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/document"
	"example.com/crate/pkg/record"
)

// A command that cannot read a secret file can still enter its name in git's
// index, and the next run would take it for source. So the files that were
// hidden are listed in the state folder, out of any command's reach, and stay
// hidden until git holds their very content, which no command can forge.

func memoryPath(root string) (string, error) {
	home, err := record.Home()
	return filepath.Join(record.WorkspaceDir(home, root), state.HiddenFile), err
}

// recall returns the relative paths that earlier runs hid.
func recall(root string) []string {
	path, err := memoryPath(root)
	if err != nil {
		return nil
	}
	data, _ := os.ReadFile(path)
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == 0 })
}

// remember adds found to the list and takes cleared off it. It writes only if that is news.
func (j *Judge) remember(found, cleared []string) error {
	if len(found)+len(cleared) == 0 {
		return nil
	}
	list := slices.DeleteFunc(slices.Clone(j.hidden()), func(rel string) bool {
		if _, ok := slices.BinarySearch(found, rel); ok || slices.Contains(cleared, rel) {
			return true
		}
		_, err := os.Lstat(filepath.Join(j.root, rel))
		return os.IsNotExist(err)
	})
	list = slices.Sorted(slices.Values(append(list, found...)))
	if slices.Equal(list, j.hidden()) {
		return nil
	}
	path, err := memoryPath(j.root)
	if err != nil {
		return err
	}
	return state.WithParent(path, func() error { return document.ReplaceFile(path, 0o600, []byte(strings.Join(list, "\x00"))) })
}

func (j *Judge) wasHidden(rel string) bool {
	_, ok := slices.BinarySearch(j.hidden(), rel)
	return ok
}
