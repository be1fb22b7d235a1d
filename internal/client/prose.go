package client

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
)

// OnlyProse reports whether a change to a file in a folder of instructions gives
// a client nothing new to run. It is false for a file anywhere else. The content
// of a file that is not there is nil.
func OnlyProse(file string, before, after []byte) bool {
	folders, whole := proseFolders(file)
	if folders == nil || whole {
		return whole && bytes.Equal(before, after)
	}
	if IsInert(file) {
		return true
	}
	for _, f := range folders {
		old := f.activeParts(string(before))
		for part := range f.activeParts(string(after)) {
			if !old[part] {
				return false
			}
		}
	}
	return true
}

// IsInert reports whether the file lies in a folder of instructions and no content
// could make a client run it. A skill's scripts and samples run only when the agent starts them.
func IsInert(file string) bool {
	folders, whole := proseFolders(file)
	return folders != nil && !whole && !slices.Contains([]string{".md", ".mdc", ".toml"}, strings.ToLower(path.Ext(file)))
}

// activeParts returns what a client would run of a text.
func (f File) activeParts(text string) map[string]bool {
	parts := map[string]bool{}
	if settings := f.activeSettings(text); settings != "" {
		parts[settings] = true
	}
	for _, pattern := range f.Commands {
		for _, command := range regexp.MustCompile(pattern).FindAllString(text, -1) {
			parts[strings.TrimSpace(command)] = true
		}
	}
	return parts
}

// activeSettings returns the front matter's entries that count. The clients'
// YAML readers differ, so none is imitated: an entry is left out only if it
// plainly starts with some other key.
func (f File) activeSettings(text string) string {
	// All that some reader takes for the end of a line.
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n").Replace(text)
	text, ok := strings.CutPrefix(strings.TrimLeft(text, "\ufeff \t\n"), "---")
	if !ok || f.FrontMatter == nil {
		return ""
	}
	plainKey := regexp.MustCompile(`^([A-Za-z][\w-]*):`)
	var all, active strings.Builder
	counts := true // as does text right after the dashes, which can name a language to run
	for line := range strings.Lines(text) {
		if all.Len() > 0 && strings.TrimRight(line, " \t\n") == "---" {
			break
		}
		all.WriteString(line)
		if key := plainKey.FindStringSubmatch(line); key != nil && all.Len() > len(line) {
			counts = slices.Contains(f.FrontMatter, strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(key[1])))
		} else if !strings.ContainsAny(line[:1], " \t\n#-") {
			counts = true
		}
		if content := strings.TrimSpace(line); counts && content != "" && line[0] != '#' {
			active.WriteString(strings.TrimRight(line, " \t\n") + "\n")
		}
	}
	// An entry that counts may take its value from another's anchor.
	if active.Len() > 0 && regexp.MustCompile(`[\s\[{,:]&[^\s&]`).MatchString(all.String()) {
		return all.String()
	}
	return active.String()
}
