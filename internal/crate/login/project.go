package login

import (
	"fmt"
	"slices"
	"strings"

	"example.com/crate/internal/crate/remote"
	"example.com/crate/internal/git"
	"example.com/crate/internal/git/gitconfig"
	"example.com/crate/internal/text"
)

// A project is git's view of the workspace, less what a command may have written.
type project struct {
	settings []gitconfig.Entry
	remotes  []remote.URL
	// tools runs git under those settings and no others, whatever becomes of the files.
	tools Tools
	// unagreed says which remotes were left out, and how to agree to them.
	unagreed []error
}

func (p *project) get(key string) string { return gitconfig.Last(p.settings, key) }

func (f *finder) readProject() (*project, error) {
	settings, err := f.userSettings()
	if err != nil {
		return nil, err
	}
	var own, suspect []gitconfig.Entry
	if f.Plan.Git != nil {
		own, suspect, err = f.Ledger.Settings((*git.Repo)(f.Plan.Git))
		if err != nil {
			return nil, err
		}
	}
	p := &project{settings: f.withoutProjectPrograms(append(settings, own...))}
	p.tools = f.Tools.with("GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_PARAMETERS=", "GIT_CONFIG_COUNT=0")
	p.tools.environ = WithGitConfig(p.tools.environ, p.settings)

	for _, raw := range slices.Concat(remote.Listed(own), f.Plan.Remotes) {
		for _, rewritten := range remote.Rewritten(raw, p.settings) {
			u, err := remote.Parse(rewritten)
			if err == nil && !slices.ContainsFunc(p.remotes, u.Same) {
				p.remotes = append(p.remotes, u)
			}
		}
	}
	all := slices.Concat(p.settings, suspect)
	for _, raw := range remote.Listed(slices.Concat(own, suspect)) {
		for _, rewritten := range remote.Rewritten(raw, all) {
			u, err := remote.Parse(rewritten)
			if err == nil && !slices.ContainsFunc(p.remotes, u.Same) {
				p.unagreed = append(p.unagreed, fmt.Errorf("a confined command may have set the remote %s, so it gets no login; if it is yours: crate allow remote %s",
					u, text.ShellWord(u.String())))
			}
		}
	}
	for _, e := range p.settings {
		if section, _, name := e.Parts(); section == "http" && name == "sslcainfo" {
			f.trust(e.Value)
		}
	}
	return p, nil
}

// withoutProjectPrograms drops each helper, signer or ssh command whose line names a file that a command can change.
func (f *finder) withoutProjectPrograms(settings []gitconfig.Entry) []gitconfig.Entry {
	return slices.DeleteFunc(settings, func(e gitconfig.Entry) bool {
		section, _, name := e.Parts()
		runsHere := e.Runs() && (section == "credential" || section == "gpg" || e.Key == "core.sshcommand" || e.Key == "core.askpass")
		if !runsHere || !f.Tools.namesWritable(e.Value) {
			return false
		}
		f.warnOfWritable("git's " + section + "." + name)
		return true
	})
}

func (f *finder) warnOfWritable(setting string) {
	f.warn("%s is not used with a login, since it names a file that the command could change; move that file out of the project", setting)
}

// userSettings asks git for the settings from outside the repository. It is
// shown the repository all the same, since an include may depend on that.
func (f *finder) userSettings() (settings []gitconfig.Entry, err error) {
	argv := []string{"git", "config", "--list", "--null", "--show-scope", "--show-origin"}
	if f.Plan.Git != nil {
		argv = slices.Insert(argv, 1, "--git-dir="+f.Plan.Git.Dir)
	}
	out, err := f.Tools.output("", argv...)
	if err != nil {
		return nil, fmt.Errorf("cannot read git's settings: %w", err)
	}
	for fields := strings.Split(out, "\x00"); len(fields) >= 3; fields = fields[3:] {
		scope, origin := fields[0], fields[1]
		key, value, valued := strings.Cut(fields[2], "\n")
		if !valued {
			value = "true"
		}
		e := gitconfig.Entry{Key: key, Value: value}
		path, inFile := strings.CutPrefix(origin, "file:")
		if scope != "local" && scope != "worktree" && !e.IsInclude() && (!inFile || f.Tools.safe(path)) {
			settings = append(settings, e)
		}
	}
	return settings, nil
}

// WithGitConfig gives environ with more settings for git, after those that it has.
func WithGitConfig(environ []string, settings []gitconfig.Entry) []string {
	var n int
	_, _ = fmt.Sscan(Getenv(environ, "GIT_CONFIG_COUNT"), &n) // unset means none
	for _, e := range settings {
		environ = append(environ, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n, e.Key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n, e.Value))
		n++
	}
	return append(environ, fmt.Sprint("GIT_CONFIG_COUNT=", n))
}
