package loss

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/quellis/change"
	"example.com/crate/internal/shell"
)

// maxBetween is how many commands may stand between a listing and its use.
const maxBetween = 8

// pipeline finds the nearest earlier command that lists names, and the commands
// that its output goes through, as in "ls | grep old | xargs rm".
func (l *look) pipeline(lists func(*shell.Command) bool) (source *shell.Command, filters []shell.Command) {
	for i := l.index - 1; i >= max(l.index-maxBetween, 0); i-- {
		if !lists(&l.commands[i]) {
			continue
		}
		end := i + 1
		for end < l.index && l.commands[end-1].Piped && l.commands[end].Name() != "read" {
			end++
		}
		return &l.commands[i], l.commands[i+1 : end]
	}
	return nil, nil
}

// listed works out the files that an argument stands for, if an earlier command lists them.
func (l *look) listed(path string) (files []string, ok bool) {
	unknown := filepath.Base(path) == shell.Unknown
	if !unknown && !strings.Contains(path, "**") {
		return nil, false
	}
	source, filters := l.pipeline(func(c *shell.Command) bool {
		lists := slices.Contains([]string{"find", "ls", "cat"}, c.Name()) || slices.Contains([]string{"ls-files", "diff", "status"}, c.Git().Subcommand) ||
			(c.Name() == "grep" || c.Name() == "rg") && c.Has("-l --files-with-matches")
		return c.Name() == "find" && c.Found() == path || unknown && (c.Piped || c.Substituted) && lists
	})
	if c := l.command(); unknown && c.StdinFile() != "" && source == nil { // xargs rm < list
		source = &shell.Command{Args: []string{"cat", c.StdinFile()}, Dir: c.Dir}
	}
	if source == nil {
		return nil, false
	}
	var names []string
	switch source.Name() {
	case "find":
		names = l.find(source)
		if slices.Contains(l.command().Wrappers, "find") {
			filters = nil
		}
	case "ls":
		names = list(source)
	case "cat":
		data, _ := readSmall(paths.From(source.Dir, source.Args[len(source.Args)-1]))
		names = strings.Fields(string(data))
	case "grep", "rg":
		names = l.search(source)
	default:
		names = l.gitFiles(source, filters)
		if source.Git().Subcommand == "status" { // whose lines the filters have only picked and trimmed
			filters = nil
		}
	}
	for _, name := range filtered(names, filters) {
		files = append(files, paths.From(source.Dir, name))
	}
	return files, true
}

func list(ls *shell.Command) (names []string) {
	operands := ls.Operands()
	if len(operands) > 0 {
		return operandPaths(ls, ls.Dir, operands)
	}
	entries, _ := os.ReadDir(ls.Dir) // a folder that can't be listed gives ls nothing either
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), ".") || ls.Has("-a -A") {
			names = append(names, e.Name())
		}
	}
	return names
}

// atStake returns the paths of what a walk finds, which are not yet losses.
func (l *look) atStake(dir string, walk func()) (names []string) {
	found := len(l.losses)
	walk()
	for _, loss := range l.losses[found:] {
		names = append(names, strings.TrimPrefix(loss.Path, dir+"/"))
	}
	l.losses = l.losses[:found]
	return names
}

// search lists, of what "grep -l" would print, the files that could be lost.
func (l *look) search(c *shell.Command) []string {
	args := shell.Split(c.Args[1:], "--include -g")
	re, err := regexp.Compile(args.Operand(0))
	if err != nil || len(args.Operands) == 0 {
		return nil
	}
	roots, globs := args.Operands[1:], args.Values("--include -g")
	if len(roots) == 0 {
		roots = []string{"."}
	}
	r := reach{tracked: true, untracked: true}
	names := l.atStake(c.Dir, func() {
		for _, root := range operandPaths(c, c.Dir, roots) {
			l.walk(root, r)
		}
	})
	return slices.DeleteFunc(names, func(name string) bool {
		data, _ := readSmall(paths.From(c.Dir, name))
		return l.over() || !re.Match(data) || len(globs) > 0 && !matchesPattern(globs, name)
	})
}

// gitFiles lists, of what git's ls-files, diff or status would print, the files that could be lost.
func (l *look) gitFiles(c *shell.Command, filters []shell.Command) []string {
	g := c.Git()
	args := shell.Split(g.Args, "")
	if args.Has("-d --deleted --diff-filter") {
		return nil
	}
	others, onlyIgnored := args.Has("-o --others"), args.Has("-i --ignored")
	if g.Subcommand == "status" {
		others = slices.ContainsFunc(filters, func(c shell.Command) bool { return strings.Contains(c.String(), "?") && !c.Has("-v") })
	}
	r := reach{tracked: !others, untracked: others && !onlyIgnored, ignored: others && (onlyIgnored || g.Subcommand == "ls-files" && !args.Has("--exclude-standard"))}
	call := gitCall{look: l, dir: change.Real(g.Dir)}
	call.tree = l.worktreeAround(call.dir)
	if call.tree == nil {
		return nil
	}
	pathspecs := slices.DeleteFunc(args.Operands, func(spec string) bool {
		return spec == "HEAD" || strings.Contains(spec, shell.Unknown) || strings.Contains(spec, "**")
	})
	return l.atStake(call.dir, func() { call.walkPathspecs(orHere(pathspecs), r) })
}

// listedBranches works out the branches that an earlier command lists.
func (g gitCall) listedBranches() (names []string) {
	source, filters := g.pipeline(func(c *shell.Command) bool {
		return (c.Piped || c.Substituted) && (c.Git().Subcommand == "branch" || c.Git().Subcommand == "for-each-ref")
	})
	if source == nil || source.Has("--merged -r") {
		return nil
	}
	globs := slices.DeleteFunc(shell.Split(source.Git().Args, "--format").Operands, func(s string) bool { return strings.HasPrefix(s, "refs/") })
	values := g.tree.refs().Values()
	for _, ref := range slices.Sorted(maps.Keys(values)) {
		name, ok := strings.CutPrefix(ref, branches)
		if ok && values["HEAD"] != "ref: "+ref && (len(globs) == 0 || matchesPattern(globs, name)) {
			names = append(names, name)
		}
	}
	return filtered(names, filters)
}

// filtered passes names through a pipeline. One that can't be followed leaves none.
func filtered(names []string, filters []shell.Command) []string {
	for _, c := range filters {
		switch c.Name() {
		case "sort", "uniq", "cat", "tr", "tee", "cut", "sed":
		case "grep", "egrep":
			args := shell.Split(c.Args[1:], "-e")
			source := strings.Join(append(args.Values("-e"), args.Operands...), "|")
			if args.Has("-i") {
				source = "(?i)" + source
			}
			re, err := regexp.Compile(strings.NewReplacer(`\|`, "|", "^*", `^\*`).Replace(source))
			if err != nil {
				return nil
			}
			names = slices.DeleteFunc(names, func(name string) bool { return re.MatchString(name) == args.Has("-v") })
		default:
			return nil
		}
	}
	return names
}
