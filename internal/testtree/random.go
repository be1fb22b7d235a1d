package testtree

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

var (
	// Few names, so that edits collide; "a.b" and "a b" sort between "a" and "a/b".
	names = rapid.SampledFrom([]string{"a", "b", "a.b", "a b", "-r", "é", "tab\tand\nline", `q"\`, rawName})
	lines = rapid.SliceOfN(rapid.SampledFrom([]string{"one\n", "two\n", "\n", "dos\r\n", "end", "-- a\n", "\xff\n", "\\ x\n"}), 0, 12)
)

// Edit makes up to n random changes to the tree at root: files, folders, links,
// modes, renames, hard links, removals and changes of type. With locked, it also
// takes away the owner's right to read.
func Edit(t *rapid.T, root string, n int, locked bool) {
	fileModes, dirModes := []fs.FileMode{0o644, 0o755, 0o600, 0o444, 0o666}, []fs.FileMode{0o755, 0o700, 0o555, 0o775}
	if locked {
		fileModes, dirModes = append(fileModes, 0), append(dirModes, 0, 0o644)
	}
	modes := map[string]fs.FileMode{}
	for path, entry := range Describe(t, root) {
		if info, err := os.Lstat(filepath.Join(root, path)); err == nil && entry[0] == 'd' {
			modes[path] = info.Mode().Perm()
			Must(t, os.Chmod(filepath.Join(root, path), 0o755))
		}
	}
	for range rapid.IntRange(1, n).Draw(t, "edits") {
		state := Describe(t, root)
		old := rapid.SampledFrom(append(slices.Sorted(maps.Keys(state)), "a")).Draw(t, "old")
		dirs := slices.DeleteFunc(slices.Sorted(maps.Keys(state)), func(path string) bool { return state[path][0] != 'd' })
		rel := filepath.Join(rapid.SampledFrom(append(dirs, "")).Draw(t, "dir"), names.Draw(t, "name"))
		path, oldPath := filepath.Join(root, rel), filepath.Join(root, old)
		oldIsFile := strings.HasPrefix(state[old], "-") && !strings.HasPrefix(state[old], "->")
		// An edit that doesn't fit the tree fails, and that is one edit fewer.
		switch rapid.SampledFrom(strings.Fields("file file file folder folder link rewrite mode remove rename hard")).Draw(t, "edit") {
		case "file":
			Remove(path)
			_ = os.WriteFile(path, []byte(strings.Join(lines.Draw(t, "text"), "")), 0o644)
		case "folder":
			_ = os.Remove(path)
			_ = os.Mkdir(path, 0o755)
		case "link":
			Remove(path)
			_ = os.Symlink(rapid.SampledFrom([]string{"a", "..", "nowhere", "/"}).Draw(t, "target"), path)
		case "rewrite":
			if oldIsFile {
				_ = os.WriteFile(oldPath, []byte(strings.Join(lines.Draw(t, "text"), "")), 0o644)
			}
		case "mode":
			if oldIsFile {
				_ = os.Chmod(oldPath, rapid.SampledFrom(fileModes).Draw(t, "mode"))
			} else {
				modes[old] = rapid.SampledFrom(dirModes).Draw(t, "mode")
			}
		case "remove":
			Remove(oldPath)
		case "rename":
			_ = os.Rename(oldPath, path)
		case "hard":
			if oldIsFile {
				_ = os.Link(oldPath, path)
			}
		}
	}
	state := Describe(t, root)
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(modes))) {
		if strings.HasPrefix(state[path], "d") {
			Must(t, os.Chmod(filepath.Join(root, path), modes[path]))
		}
	}
}
