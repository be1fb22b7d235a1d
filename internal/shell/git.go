package shell

import (
	"slices"
	"strings"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/text"
)

// A Git is a git command line, taken apart.
type Git struct {
	// Dir is the folder that it works in, after any -C.
	Dir        string
	Subcommand string
	// Args follow the subcommand.
	Args []string

	settings []string
}

// Git takes c apart. For another program, Subcommand is empty.
func (c *Command) Git() Git {
	if c.Name() != "git" {
		return Git{}
	}
	global := c.leadingOptions()
	if len(global.operands) == 0 {
		return Git{}
	}
	g := Git{Dir: c.Dir, Subcommand: global.operands[0], Args: global.operands[1:], settings: global.values("-c")}
	for _, dir := range slices.Concat(global.values("-C"), global.values("--work-tree")) {
		g.Dir = paths.From(g.Dir, dir)
	}
	return g
}

// gitScripts lists the commands that git is told to run.
func (w *walker) gitScripts(c *Command) []string {
	g := c.Git()
	if alias := w.gitAlias(g); alias != "" {
		words := strings.TrimPrefix("git "+alias, "git !")
		return []string{"cd " + text.ShellWord(g.Dir) + "; " + words + " " + text.ShellLine(g.Args)}
	}
	switch rest := parseOptions(g.Args, "", true).operands; {
	case g.Subcommand == "rebase":
		return parseOptions(g.Args, "-x --exec", false).values("-x --exec")
	case g.Subcommand == "config" && len(rest) > 1 && strings.HasPrefix(rest[len(rest)-2], "alias."):
		if w.aliases == nil {
			w.aliases = map[string]string{}
		}
		w.aliases[strings.TrimPrefix(rest[len(rest)-2], "alias.")] = rest[len(rest)-1]
	case len(rest) > 0 && (g.Subcommand == "submodule" && rest[0] == "foreach" || g.Subcommand == "bisect" && rest[0] == "run"):
		return []string{commandLine(parseOptions(rest[1:], "", true).operands)}
	}
	return nil
}

// gitCommands are the usual ones among git's own, which no alias can replace.
const gitCommands = `add am apply bisect blame branch cat-file checkout cherry-pick clean clone commit config describe
diff fetch grep init log ls-files ls-remote merge merge-base mv pull push rebase reflog remote reset restore rev-list
rev-parse revert rm shortlog show stash status submodule switch tag worktree`

func (w *walker) gitAlias(g Git) string {
	if g.Subcommand == "" || among(g.Subcommand, gitCommands) {
		return ""
	}
	for _, setting := range g.settings {
		if alias, ok := strings.CutPrefix(setting, "alias."+g.Subcommand+"="); ok {
			return alias
		}
	}
	if alias, ok := w.aliases[g.Subcommand]; ok || w.GitAlias == nil {
		return alias
	}
	return w.GitAlias(g.Dir, g.Subcommand)
}
