package cover

import (
	"io/fs"
	"slices"
	"strings"

	"example.com/crate/internal/tree"
)

// GitFolder returns the .git entry that rel is or lies in, or "".
func GitFolder(rel string) string {
	for at := 0; ; at++ {
		i := strings.Index(rel[at:], ".git")
		if i < 0 {
			return ""
		}
		at += i
		end := at + len(".git")
		if (at == 0 || rel[at-1] == '/') && (end == len(rel) || rel[end] == '/') {
			return rel[:end]
		}
	}
}

// Holds reports whether a checkpoint would bring back all that is at rel: a
// file, or a folder with everything in it. The workspace itself is "" or ".".
func (j *Judge) Holds(rel string) bool {
	held := true
	j.search(rel, func(string) bool {
		held = false
		return false
	})
	return held
}

// Missing lists what a checkpoint would not bring back of rel. A folder that is
// left out whole is listed alone.
func (j *Judge) Missing(rel string) (paths []string) {
	j.search(rel, func(path string) bool {
		paths = append(paths, path)
		return true
	})
	return paths
}

func (j *Judge) search(rel string, missing func(path string) (more bool)) (more bool) {
	if rel == "" || rel == "." {
		return j.searchIn("", missing)
	}
	if !fs.ValidPath(strings.ToValidUTF8(rel, "?")) || j.root < 0 {
		return missing(rel)
	}
	st, err := j.root.Stat(rel)
	mode, inGit := tree.Mode(&st), GitFolder(rel)
	repoDir, _ := tree.Split(inGit)
	gap := None
	switch {
	case tree.Absent(err) && !j.behindLink(rel):
	case err != nil:
		gap = Unreadable
	case mode&fs.ModeIrregular != 0:
		gap = Special
	case inGit != "" && st.Size > MaxGitFile:
		gap = LargeFile
	case inGit != "":
		gap = j.folder(repoDir).gap
	case mode.IsDir():
		gap, _ = j.Folder(rel)
	default:
		gap, _ = j.File(rel, st.Size)
	}
	if gap != None {
		return missing(rel)
	}
	return err != nil || !mode.IsDir() || j.searchIn(rel, missing)
}

// behindLink reports whether a link stands in for one of rel's folders. What
// rel names is then somewhere else.
func (j *Judge) behindLink(rel string) bool {
	for dir, _ := tree.Split(rel); dir != ""; dir, _ = tree.Split(dir) {
		if st, err := j.root.Stat(dir); err == nil {
			return tree.Mode(&st)&fs.ModeSymlink != 0
		}
	}
	return false
}

func (j *Judge) searchIn(rel string, missing func(path string) bool) (more bool) {
	dir, err := j.root.Sub(rel)
	if err != nil {
		return missing(rel)
	}
	var names []string
	err = dir.List(func(name []byte, _ bool) { names = append(names, string(name)) })
	dir.Close()
	if err != nil {
		return missing(rel)
	}
	slices.Sort(names)
	return !slices.ContainsFunc(names, func(name string) bool { return !j.search(tree.Join(rel, name), missing) })
}
