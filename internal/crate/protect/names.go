package protect

import (
	"slices"
	"strings"
)

// A tool is a file or folder, in any project folder, that some program acts on unasked.
type tool struct {
	name string
	// inside lists what counts in a folder. Each may be a file or a whole tree.
	inside []string
	// client marks a coding client's folder, which the mount view holds read-only.
	client bool
}

var tools = [...]tool{
	{name: ".envrc"},
	{name: ".mcp.json", client: true},
	{name: ".claude", client: true, inside: []string{"settings.json", "settings.local.json", "hooks"}},
	{name: ".codex", client: true, inside: []string{"config.toml", "hooks.json", "hooks", "rules"}},
	{name: ".gemini", client: true, inside: []string{"settings.json", "hooks", "policies"}},
	{name: ".quellis", inside: []string{"config.toml", "packs", "baselines"}},
	{name: ".vscode", inside: []string{"tasks.json"}},
}

// toolNamed ignores letter case, as most Macs do. A name found this way only
// says where to look: the file system decides whether it is the tool's file.
func toolNamed(name string) *tool {
	if name == "" || name[0] != '.' {
		return nil
	}
	for i := range tools {
		if strings.EqualFold(name, tools[i].name) {
			return &tools[i]
		}
	}
	return nil
}

func (t *tool) holds(name string) bool {
	return slices.ContainsFunc(t.inside, func(want string) bool { return strings.EqualFold(name, want) }) ||
		t.name == ".claude" && isExtraSettings(strings.ToLower(name))
}

func isExtraSettings(name string) bool {
	return strings.HasPrefix(name, "settings") && strings.HasSuffix(name, ".json")
}

// MayBe reports whether Begin and Restore need entries of that name in their
// snapshots. HEAD gives away a git folder, whatever the folder is called.
func MayBe(name string) bool {
	return toolNamed(name) != nil || len(name) == 4 && (strings.EqualFold(name, ".git") || strings.EqualFold(name, "HEAD"))
}

// Covers reports whether the relative path is protected by its name, or lies in
// a .git folder. Files that are protected by way of a link or core.hooksPath
// are known to Linked.
func Covers(rel string) bool {
	names := strings.Split(rel, "/")
	if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, ".git") }) {
		return true
	}
	for i, name := range names {
		if isDependencies(name) {
			break
		}
		if t := toolNamed(name); t != nil && (t.inside == nil || i+1 < len(names) && t.holds(names[i+1])) {
			return true
		}
	}
	return false
}

// isDependencies reports whether a folder holds downloaded packages. Many ship
// their authors' editor settings, and no one opens them as a project.
func isDependencies(name string) bool {
	return name == "node_modules" || name == "site-packages" || name == "dist-packages"
}

func inDependencies(path string) bool {
	for name := range strings.SplitSeq(path, "/") {
		if isDependencies(name) {
			return true
		}
	}
	return false
}
