package change

import (
	"os"
	"strings"

	"example.com/crate/internal/git"
	"example.com/crate/internal/git/gitconfig"
	"example.com/crate/internal/paths"
)

// RepoAround returns the repository that git would use in dir, or nil.
func RepoAround(dir string) *git.Repo {
	if root := paths.Project(dir, ".git"); root != "" {
		return git.At(root)
	}
	return nil
}

// GitSettings lists the user's git settings and then those of repo, which may be
// nil. A file that can't be read has none.
func GitSettings(repo *git.Repo) (entries []gitconfig.Entry) {
	for _, file := range []string{paths.ConfigDir() + "/git/config", os.Getenv("HOME") + "/.gitconfig"} {
		users, _ := gitconfig.Parse([]byte(read(file)))
		entries = append(entries, users...)
	}
	if repo != nil {
		own, _ := repo.Config()
		entries = append(entries, own...)
	}
	return entries
}

// GitAlias returns what git in dir takes a subcommand to stand for, or "".
func GitAlias(dir, name string) string {
	return gitconfig.Last(GitSettings(RepoAround(dir)), "alias."+strings.ToLower(name))
}
