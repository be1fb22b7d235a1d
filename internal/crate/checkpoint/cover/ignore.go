package cover

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"example.com/crate/internal/git"
	"example.com/crate/internal/git/gitconfig"
	"example.com/crate/internal/tree"
	"example.com/crate/internal/tree/ignore"
)

// rulesIn gives the ignore rules that hold in a folder.
func (j *Judge) rulesIn(dir string) *ignore.Rules {
	rules, ok := j.rules[dir]
	if ok {
		return rules
	}
	if parent, _ := tree.Split(dir); dir != "" {
		rules = j.rulesIn(parent)
	} else {
		rules = rules.With("", userExcludes()).With("", j.repositoryExcludes())
	}
	if text, err := j.root.ReadFile(tree.Join(dir, ".gitignore"), ignore.MaxFile); err == nil {
		rules = rules.With(dir, text)
	}
	j.rules[dir] = rules
	return rules
}

func (j *Judge) repositoryExcludes() []byte {
	if j.repo == nil {
		return nil
	}
	dir, err := tree.Open(j.repo.CommonDir)
	if err != nil {
		return nil
	}
	defer dir.Close()
	text, _ := dir.ReadFile("info/exclude", ignore.MaxFile)
	return text
}

// userExcludes reads git's global ignore file. The repository's own config is
// not asked where that is, since a command can write there.
func userExcludes() []byte {
	home, _ := os.UserHomeDir()
	path := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore")
	for _, config := range git.UserConfigs() {
		text, _ := os.ReadFile(config)
		entries, _ := gitconfig.Parse(text)
		path = cmp.Or(gitconfig.Last(entries, "core.excludesfile"), path)
	}
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(home, rest)
	}
	if !filepath.IsAbs(path) {
		return nil
	}
	text, _ := os.ReadFile(path)
	return text
}
