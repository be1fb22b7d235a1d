package match

import (
	"cmp"
	"slices"
	"strings"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/quellis/change"
	"example.com/crate/internal/quellis/pattern"
	"example.com/crate/internal/shell"
)

// rewrites reports whether a command is a git push that forces or deletes a branch
// which matches a glob, or which is the remote's default.
func (x *Context) rewrites(globs []string, s *Subject) bool {
	g := s.Command.Git()
	if g.Subcommand != "push" {
		return false
	}
	args := shell.Split(g.Args, "-o --push-option --repo --receive-pack --exec")
	forced := args.Has("-f --force --force-with-lease -d --delete")
	if args.Has("--mirror") || forced && args.Has("--all --branches") {
		s.Names = []string{"every branch"}
		return true
	}
	refspecs := args.Operands[min(1, len(args.Operands)):]
	if len(refspecs) == 0 && !args.Has("--tags") {
		refspecs = []string{"HEAD"}
	}
	for _, refspec := range refspecs {
		if !forced && !strings.HasPrefix(refspec, "+") && !strings.HasPrefix(refspec, ":") {
			continue
		}
		branch := strings.TrimPrefix(refspec[strings.LastIndexAny(refspec, "+:")+1:], "refs/heads/")
		var refs map[string]string
		if repo := change.RepoAround(g.Dir); repo != nil {
			refs = repo.Refs(maxRefs).Values()
		}
		if branch == "HEAD" || branch == "@" || branch == shell.Unknown && strings.Contains(s.Command.Typed, "$(git ") {
			branch = x.branchAt(s.Command, strings.TrimPrefix(refs["HEAD"], "ref: refs/heads/"))
		}
		remote := "refs/remotes/" + cmp.Or(args.Operand(0), "origin") + "/"
		if branch == "*" || refs[remote+"HEAD"] == "ref: "+remote+branch || slices.ContainsFunc(globs, func(glob string) bool { return pattern.Word(glob, branch) }) {
			s.Names = []string{branch}
			return true
		}
	}
	return false
}

const maxRefs = 2000

// branchAt returns the branch that is checked out once the call has come to a command.
func (x *Context) branchAt(command *shell.Command, branch string) string {
	for i := 0; i < len(x.Commands) && &x.Commands[i] != command; i++ {
		g := x.Commands[i].Git()
		if g.Subcommand != "checkout" && g.Subcommand != "switch" {
			continue
		}
		const creates = "-b -B -c -C --create --orphan"
		args := shell.Split(g.Args, creates)
		if created := args.Values(creates); len(created) > 0 {
			branch = created[0]
		} else if len(args.Operands) == 1 && args.Dashes < 0 && !paths.Exists(paths.From(g.Dir, args.Operands[0])) {
			branch = args.Operands[0]
		}
	}
	return branch
}
