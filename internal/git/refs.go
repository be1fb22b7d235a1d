package git

import (
	"maps"
	"slices"
	"strings"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/tree"
)

// maxRefDepth bounds the search through a refs folder.
const maxRefDepth = 16

// Refs are a work tree's refs at one moment, in either of git's two formats.
// The files are only read at first: most callers never come to ask about them.
type Refs struct {
	// own and shared hold the text of each file by its name, for the work tree's
	// git folder and for the common one.
	own, shared map[string]string
}

// Refs reads the refs. It stops at maxFiles of them, and reads branches first.
// A file that cannot be read names nothing.
func (r *Repo) Refs(maxFiles int) Refs {
	refs := Refs{shared: readRefFiles(r.CommonDir, maxFiles)}
	if r.Dir != r.CommonDir {
		return refs.OfLinked(r.Dir, maxFiles)
	}
	return refs
}

// OfLinked gives the refs of another work tree of the same repository, whose
// git folder is dir, without reading the shared ones again.
func (r Refs) OfLinked(dir string, maxFiles int) Refs {
	return Refs{own: readRefFiles(dir, maxFiles), shared: r.shared}
}

func readRefFiles(dir string, maxFiles int) map[string]string {
	files := map[string]string{}
	top, err := tree.Open(dir)
	if err != nil {
		return files
	}
	defer top.Close()
	budget := int64(2 * maxMetadata)
	var read func(parent tree.Dir, prefix string)
	read = func(parent tree.Dir, prefix string) {
		var folders []string
		_ = parent.List(func(entry []byte, maybeDir bool) {
			name := string(entry)
			if !holdsRefs(prefix+name) || prefix != "" && len(files) >= maxFiles {
				return
			}
			if maybeDir {
				folders = append(folders, name)
			}
			if data, err := parent.ReadFile(name, budget); err == nil {
				files[prefix+name] = string(data)
				budget -= int64(len(data))
			}
		})
		slices.Sort(folders)
		for _, name := range folders {
			if sub, err := parent.Sub(name); err == nil {
				read(sub, prefix+name+"/")
				sub.Close()
			}
		}
	}
	read(top, "")
	return files
}

// holdsRefs reports whether a path in a git folder is, or leads to, a file that names commits.
func holdsRefs(path string) bool {
	switch top, _, _ := strings.Cut(path, "/"); top {
	case "refs", "reftable":
		return strings.Count(path, "/") <= maxRefDepth
	case "logs":
		return paths.Within(stashLog, path)
	}
	return path == "packed-refs" || path == "SQUASH_MSG" || strings.HasSuffix(path, "HEAD")
}

// Values maps each ref to an id in hex, or to "ref: NAME". Those outside refs/,
// such as HEAD and MERGE_HEAD, are the work tree's own.
func (r Refs) Values() map[string]string {
	values := ParseRefs(r.shared)
	if r.own != nil {
		maps.DeleteFunc(values, func(name, _ string) bool { return !strings.HasPrefix(name, "refs/") })
		maps.Copy(values, ParseRefs(r.own))
	}
	return values
}

// ParseRefs is Values for the text of a git folder's files, by their names in it.
func ParseRefs(files map[string]string) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(files["packed-refs"]) {
		if id, name, ok := strings.Cut(strings.TrimSpace(line), " "); ok && id != "#" {
			values[name] = id
		}
	}
	for name, text := range files {
		// Beside a reftable, refs/heads is a file that keeps older gits away.
		if strings.HasPrefix(name, "refs/") && name != "refs/heads" || strings.HasSuffix(name, "HEAD") && name != "FETCH_HEAD" {
			values[name], _, _ = strings.Cut(strings.TrimSpace(text), "\n")
		}
	}
	for name := range strings.FieldsSeq(files[tableList]) {
		reftable(files["reftable/"+name]).applyRefs(values)
	}
	return values
}

// Head is the commit that the work tree has checked out, or "" before the first.
func (r Refs) Head() string {
	values := r.Values()
	if branch, ok := strings.CutPrefix(values["HEAD"], "ref: "); ok {
		return values[branch]
	}
	return values["HEAD"]
}

// Branch names the branch that the work tree has checked out, or is empty.
func (r *Repo) Branch() string {
	const maxTables = 64 // HEAD is in no loose ref, so only reftables need be read
	head := ParseRefs(readRefFiles(r.Dir, maxTables))["HEAD"]
	if name, ok := strings.CutPrefix(head, "ref: refs/heads/"); ok {
		return name
	}
	return ""
}

// Incoming lists the commits that are being merged or picked, and are not committed yet.
func (r Refs) Incoming() []string {
	values, files := r.Values(), r.own
	if files == nil {
		files = r.shared
	}
	// A squash names its commits only in the message that it drafts, the newest first.
	_, squashed, _ := strings.Cut(files["SQUASH_MSG"], "\ncommit ")
	squashed, _, _ = strings.Cut(squashed, "\n")
	squashed, _, _ = strings.Cut(squashed, " ")
	return onlyIDs([]string{values["MERGE_HEAD"], values["CHERRY_PICK_HEAD"], values["REBASE_HEAD"], squashed})
}

// Stash lists the stash's entries, the newest first, as git numbers them.
func (r Refs) Stash() []LogEntry {
	entries := parseLog(func(name string) string { return r.shared[name] }, "refs/stash")
	slices.Reverse(entries)
	return entries
}

// Tips lists, perhaps more than once, every object that is named by a ref, by
// an entry of the stash or by the last fetch.
func (r Refs) Tips() []string {
	var ids []string
	for _, e := range r.Stash() {
		ids = append(ids, e.New)
	}
	for line := range strings.Lines(r.shared["FETCH_HEAD"] + r.own["FETCH_HEAD"]) {
		id, _, _ := strings.Cut(line, "\t")
		ids = append(ids, id)
	}
	values := r.Values()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		ids = append(ids, values[name])
	}
	return onlyIDs(ids)
}

func onlyIDs(words []string) []string {
	return slices.DeleteFunc(words, func(id string) bool { return len(id) != 2*SHA1.Size() && len(id) != 2*SHA256.Size() })
}
