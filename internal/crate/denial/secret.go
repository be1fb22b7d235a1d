package denial

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/tree"
	"example.com/crate/pkg/record"
)

// maxPeek bounds a file that is read for an explanation.
const maxPeek = 64 << 10

// Secrets returns a denial for each removed variable that said names, and for each
// hidden .env file that it names, or that sets a variable that it names. Programs
// pass over both in silence, and complain only of the value that they then lack.
func (j *Judge) Secrets(said string) (found []record.Denial) {
	words := map[string]bool{}
	for word := range strings.FieldsFuncSeq(said, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		words[word] = true
	}
	for _, name := range j.in.Removed {
		// An agent's socket stays out of reach whether or not its variable is kept.
		if words[name] && !strings.HasSuffix(name, "_SOCK") {
			found = append(found, record.Denial{Access: record.Read, Target: "$" + name, Reason: "it was removed as a secret", Flag: flag("--env", name)})
		}
	}
	for _, path := range j.hidden {
		name := filepath.Base(path)
		if !paths.Within(path, j.in.Root) || !strings.Contains(name, ".env") && !strings.HasPrefix(name, ".dev.vars") {
			continue
		}
		// A replica has none, so the workspace's is read.
		rel := strings.TrimPrefix(path, j.in.Root+"/")
		data, _ := tree.ReadFile(j.in.Plan.Workspace, rel, maxPeek)
		if slices.ContainsFunc(variablesIn(string(data)), func(variable string) bool { return words[variable] && os.Getenv(variable) == "" }) {
			if d, ok := j.File(path, record.Read); ok {
				found = append(found, d)
			}
		}
	}
	return found
}

// variablesIn lists what a .env file sets. Names such as PORT and DEBUG are left
// out, since any output may hold them.
func variablesIn(envFile string) (names []string) {
	for line := range strings.Lines(envFile) {
		name, _, sets := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		if name = strings.TrimSpace(name); sets && (strings.Contains(name, "_") || len(name) > 7 || name == "TOKEN" || name == "SECRET") {
			names = append(names, name)
		}
	}
	return names
}
