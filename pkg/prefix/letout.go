package prefix

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/crate/session/exposure"
	"example.com/crate/internal/git"
	"example.com/crate/internal/git/gitconfig"
	"example.com/crate/internal/paths"
)

// mayLeave checks a line that the rules let out of the sandbox. The user trusted
// the command, not what the agent can add to it or put in its way, and the error
// says which of those stands in the way.
func (l *launcher) mayLeave(steps []step, reach exposure.Reach) error {
	dir := l.cwd
	for i, s := range steps {
		if s.expands {
			return fmt.Errorf("%s has a wildcard or ~ in it", s.args[0])
		}
		if s.args[0] == "cd" {
			// A later cd may or may not be reached, and a relative one follows CDPATH.
			if i > 0 || len(s.args) != 2 || !filepath.IsAbs(s.args[1]) || s.args[1] != exposure.Real(s.args[1]) {
				return errors.New("it changes folder")
			}
			if err := l.inRepository(dir); err != nil { // where the rest runs if cd fails
				return err
			}
			dir = s.args[1]
			continue
		}
		if err := l.inRepository(dir); err != nil {
			return err
		}
		if program, err := exec.LookPath(s.args[0]); err != nil || !filepath.IsAbs(program) || reach.Holds(program) {
			return fmt.Errorf("%s is not a program outside the workspace", s.args[0])
		}
		if m := find(l.rules.Rules, s.args); m.rule != nil {
			if err := checkWords(m, dir, reach); err != nil {
				return err
			}
		}
	}
	return l.checkRemotes(reach)
}

// inRepository fails outside the workspace and inside any repository but its
// own, since another's config and hooks may be the agent's.
func (l *launcher) inRepository(dir string) error {
	if !paths.Within(dir, l.workspace.Root) {
		return fmt.Errorf("%s is outside the workspace", dir)
	}
	for ; dir != l.workspace.Root; dir = filepath.Dir(dir) {
		if isRepository(dir) {
			return fmt.Errorf("%s is a repository of its own", dir)
		}
	}
	return nil
}

func isRepository(dir string) bool { return paths.Exists(dir+"/.git") || paths.Exists(dir+"/HEAD") }

func checkWords(m match, dir string, reach exposure.Reach) error {
	for _, word := range m.rest {
		if strings.HasPrefix(word, "-") {
			var option string
			option, word, _ = strings.Cut(word, "=")
			if !slices.Contains(m.Options, option) {
				return fmt.Errorf("the rule for %q does not list the option %s", m.named, option)
			}
		}
		path := word
		if !filepath.IsAbs(path) {
			path = dir + "/" + word
		}
		info, err := os.Stat(path)
		planted := err == nil && !info.IsDir() || isRepository(path) || paths.Exists(path+".git")
		if word != "" && planted && reach.Holds(path) || strings.HasPrefix(word, "file:") || strings.HasPrefix(word, "~") {
			return fmt.Errorf("%s is something that a confined command can change", word)
		}
	}
	return nil
}

// checkRemotes fails if a push could reach a repository that the agent made,
// whose hooks git would run. Adding a remote is everyday work, so the sandbox
// does not put it back.
func (l *launcher) checkRemotes(reach exposure.Reach) error {
	if l.workspace.Git == nil {
		return nil
	}
	common := l.workspace.Git.CommonDir
	for _, folder := range []string{"remotes", "branches"} {
		if old, _ := os.ReadDir(filepath.Join(common, folder)); len(old) > 0 {
			return fmt.Errorf("%s defines a remote", filepath.Join(common, folder))
		}
	}
	entries, err := (*git.Repo)(l.workspace.Git).Config()
	if err != nil {
		return fmt.Errorf("git's config cannot be read: %w", err)
	}
	for _, e := range entries {
		if leadsInside(e, l.workspace.Root, reach) {
			return fmt.Errorf("git's %s may lead to a repository that a confined command can change", e.Key)
		}
	}
	return nil
}

func leadsInside(e gitconfig.Entry, root string, reach exposure.Reach) bool {
	section, _, name := e.Parts()
	path, isFile := strings.CutPrefix(e.Value, "file://")
	switch {
	case section == "url":
		return true
	case section == "remote" && (name == "url" || name == "pushurl"):
		if host, _, ok := strings.Cut(path, ":"); ok && !isFile && !strings.Contains(host, "/") {
			return false
		}
	case name == "remote" || name == "pushremote" || name == "pushdefault":
		if path == "." || !strings.Contains(path, "/") && !paths.Exists(root+"/"+path) && !paths.Exists(root+"/"+path+".git") {
			return false // a remote's name
		}
	default:
		return false
	}
	if !filepath.IsAbs(path) {
		path = root + "/" + path
	}
	return strings.ContainsAny(e.Value, "%~") || reach.Holds(path) || reach.Holds(path+".git")
}
