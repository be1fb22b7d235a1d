package client

import (
	"slices"
	"strings"
)

// A File describes files or folders of a project that a client acts on unasked,
// outside any sandbox of ours. The sandbox puts them back after a run, and the
// guard keeps the agent from writing them.
type File struct {
	// Paths are relative to any folder in which the client may start. Each is a
	// name, or a name in a folder whose own starts with a dot; that one may
	// hold a star. A folder stands for all that is in it.
	Paths []string `toml:"paths"`
	// Keys, if set, are the settings in the file that matter to the guard, as a
	// pack's condition spells them. The agent may edit the others.
	Keys []string `toml:"keys"`

	// Prose marks folders of instructions, such as subagents and skills, which
	// anyone may edit. Only the parts that the next three keys pick out are
	// protected; [OnlyProse] tells them from the rest.
	Prose bool `toml:"prose"`
	// FrontMatter are keys of a Markdown file's front matter. Letter case,
	// dashes and underscores do not count.
	FrontMatter []string `toml:"front_matter"`
	// Commands are regular expressions for the shell commands in a text.
	Commands []string `toml:"commands"`
	// Whole are names of files and folders, at any depth, in which every change counts.
	Whole []string `toml:"whole"`
}

// proseFolders returns the Prose entries that hold the file, and whether one
// of them protects it whole. A folder may be read by several clients.
func proseFolders(file string) (found []File, whole bool) {
	file = strings.ToLower("/" + file + "/")
	for _, c := range clients {
		for _, f := range c.Files {
			for _, folder := range f.Paths {
				if !f.Prose || !strings.Contains(file, folder) {
					continue
				}
				_, inner, ok := strings.Cut(file, "/"+folder+"/")
				if !ok || inner == "" {
					continue
				}
				found = append(found, f)
				whole = whole || slices.ContainsFunc(f.Whole, func(name string) bool { return strings.Contains("/"+inner, "/"+name+"/") })
			}
		}
	}
	return found, whole
}

// InProse reports whether the file at that path lies in a folder of instructions.
func InProse(file string) bool {
	found, _ := proseFolders(file)
	return found != nil
}
