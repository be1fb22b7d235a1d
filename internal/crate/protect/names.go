package protect

import (
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/client"
	"example.com/crate/internal/crate/stack"
)

// A tool is a file or folder, in any project folder, that some program acts on unasked.
type tool struct {
	name string
	// inside lists what counts in a folder. Each may be a file or a whole tree.
	inside []string
	// patterns are further names in the folder, each with a star.
	patterns []string
	// prose lists the folders of instructions in it, in which only what a client runs counts.
	prose []string
	// client marks a coding client's folder, which the mount view holds read-only.
	client bool
}

var tools = gatherTools()

// initials marks the bytes with which a tool's name can begin. It spares most of a tree's names the search.
var initials = func() (marks [256]bool) {
	for _, t := range tools {
		marks[strings.ToLower(t.name)[0]], marks[strings.ToUpper(t.name)[0]] = true, true
	}
	return marks
}()

// gatherTools groups the files in the clients' data by their first name.
func gatherTools() (tools []tool) {
	for _, c := range client.All() {
		for _, f := range c.Files {
			for _, path := range f.Paths {
				name, inner, _ := strings.Cut(path, "/")
				i := slices.IndexFunc(tools, func(t tool) bool { return t.name == name })
				if i < 0 {
					i = len(tools)
					tools = append(tools, tool{name: name, client: c.Programs != nil})
				}
				switch {
				case f.Prose:
					tools[i].prose = append(tools[i].prose, inner)
				case strings.Contains(inner, "*"):
					tools[i].patterns = append(tools[i].patterns, inner)
				case inner != "":
					tools[i].inside = append(tools[i].inside, inner)
				}
			}
		}
	}
	return tools
}

// toolNamed ignores letter case, as most Macs do. A name found this way only
// says where to look: the file system decides whether it is the tool's file.
func toolNamed(name string) *tool {
	if name == "" || !initials[name[0]] {
		return nil
	}
	for i := range tools {
		if len(name) == len(tools[i].name) && strings.EqualFold(name, tools[i].name) {
			return &tools[i]
		}
	}
	return nil
}

func (t *tool) isFolder() bool { return len(t.inside)+len(t.patterns)+len(t.prose) > 0 }

// holds reports whether the name, in the tool's folder, is one that counts.
func (t *tool) holds(name string) bool {
	for _, pattern := range t.patterns {
		if matched, _ := filepath.Match(pattern, strings.ToLower(name)); matched {
			return true
		}
	}
	return slices.ContainsFunc(t.inside, func(want string) bool { return strings.EqualFold(name, want) })
}

// MayBe reports whether Begin and Restore need entries of that name in their
// snapshots. HEAD gives away a git folder, whatever the folder is called.
func MayBe(name string) bool {
	return toolNamed(name) != nil || len(name) == 4 && (strings.EqualFold(name, ".git") || strings.EqualFold(name, "HEAD"))
}

// Covers reports whether the relative path is protected by its name, or lies in
// a .git folder. Files that are protected by way of a link or core.hooksPath
// are known to Linked. Folders of instructions are left to client.OnlyProse.
func Covers(rel string) bool {
	names := strings.Split(rel, "/")
	if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, ".git") }) {
		return true
	}
	for i, name := range names {
		if isDependencies(name) {
			break
		}
		if t := toolNamed(name); t != nil && (!t.isFolder() || i+1 < len(names) && t.holds(names[i+1])) {
			return true
		}
	}
	return false
}

// isDependencies reports whether a folder holds downloaded packages. Many ship
// their authors' editor settings, and no one opens them as a project.
func isDependencies(name string) bool { return slices.Contains(stack.Folders.Packages, name) }

func inDependencies(path string) bool {
	for name := range strings.SplitSeq(path, "/") {
		if isDependencies(name) {
			return true
		}
	}
	return false
}
