package allowed

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/config"
	"example.com/crate/internal/crate/credential"
	"example.com/crate/internal/crate/profile"
	"example.com/crate/internal/crate/protect"
	"example.com/crate/internal/crate/secretfile"
	"example.com/crate/internal/crate/stack"
	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/text"
	"example.com/crate/internal/tree"
	"example.com/crate/pkg/plan"
)

// A Request is the setting in which a person typed a grant.
type Request struct {
	// Workspace and Cwd hold no symlink.
	Workspace, Cwd string
	// Force accepts a grant that gives a credential, or all of the home folder, to every run.
	Force bool
}

// Name gives the grant that a typed value stands for, which need not exist any more.
func (r Request) Name(kind Kind, value string) (Grant, error) {
	if kind.IsPath() && value != "" {
		value = r.stored(paths.Follow(r.absolute(value), nil))
	}
	return Grant{kind, value}.normal()
}

// AsTyped is Name for a path that has become a symlink since it was remembered.
func (r Request) AsTyped(kind Kind, value string) Grant {
	return Grant{kind, r.stored(filepath.Clean(r.absolute(value)))}
}

func (r Request) absolute(path string) string {
	if home := paths.Home(); home != "" && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	if filepath.IsAbs(path) {
		return path
	}
	return r.Cwd + "/" + path // not cleaned: ".." after a symlink is for the resolver
}

func (r Request) stored(path string) string {
	if rel, err := filepath.Rel(r.Workspace, path); err == nil && filepath.IsLocal(rel) && rel[0] != '~' && rel[0] != '$' {
		return rel
	}
	return path
}

// Check judges a typed grant. The warning, if there is one, says what it gives away.
func (r Request) Check(kind Kind, value string) (g Grant, warning string, err error) {
	if g, err = r.Name(kind, value); err != nil {
		return g, "", err
	}
	switch kind {
	case Read, Write, Socket:
		warning, err = r.checkPath(kind, r.absolute(value))
	case Host:
		if addr, notAddress := netip.ParseAddr(g.Value); notAddress == nil && addr.Unmap().IsLinkLocalUnicast() {
			warning, err = r.risky(g.Value + " is a link-local address, where clouds hand out credentials")
		} else if g.Value == "*" {
			warning = "a command can now send the project's files to any public host"
		}
	case Env:
		if strings.Contains(g.Value, "*") {
			warning, err = r.risky("a pattern keeps every secret whose name matches, also those that you set later")
		} else if _, set := os.LookupEnv(g.Value); !set {
			warning = "no variable of that name is set now; the name is remembered all the same"
		}
	case Credential:
		err = credential.Check(g.Value)
	}
	return g, warning, err
}

// risky turns what a grant gives away into an error, or under Force into a warning.
func (r Request) risky(gives string) (warning string, err error) {
	if r.Force {
		return gives, nil
	}
	return "", errors.New(gives + "; add --force if every run here should have that")
}

func (r Request) checkPath(kind Kind, typed string) (warning string, err error) {
	to := paths.NewResolver(r.Workspace).Resolve(typed)
	path, home := to.Path, paths.Home()
	info, err := os.Lstat(path)
	switch {
	case to.Tainted:
		return "", fmt.Errorf("a symlink in the workspace leads %s to %s; name that path if you mean it", filepath.Clean(typed), path)
	case tree.Absent(err) && kind == Socket:
		return "", fmt.Errorf("%s does not exist; start its server first", path)
	case tree.Absent(err) && (kind == Read || !paths.Within(path, r.Workspace)):
		return "", fmt.Errorf("%s does not exist; check the name, or create it first", path)
	case err != nil && !tree.Absent(err):
		return "", err
	}
	for _, own := range ownFolders() {
		if paths.Within(path, own) && !paths.Within(path, r.Workspace) || kind == Write && paths.Within(own, path) {
			return "", fmt.Errorf("%s would expose Crate's own files in %s; name a path apart from those", path, own)
		}
	}
	isSocket := info != nil && info.Mode()&fs.ModeSocket != 0
	switch {
	case kind == Socket && !isSocket:
		return "", fmt.Errorf("%s is not a socket; name the socket itself, or use crate allow read for a file", path)
	case kind == Socket:
		return cmp.Or(plan.SocketRisk(typed), plan.SocketRisk(path)), nil
	case isSocket:
		return "", fmt.Errorf("%s is a socket; use crate allow %s", path, Grant{Socket, path})
	case paths.HoldsHome(path, home):
		return r.risky(path + " holds all your files")
	case paths.Within(path, r.Workspace):
		return inWorkspace(kind, r.stored(path)), nil
	}
	var inside []string
	for _, known := range stack.NewExpander(home).Paths(credential.Templates()...) {
		known = paths.Follow(known, nil)
		if paths.Within(path, known) && !paths.HoldsHome(known, home) {
			return r.risky(path + " is a credential; crate allow credential KIND lends a login without showing it")
		}
		if paths.Within(known, path) && paths.Exists(known) {
			inside = append(inside, paths.Shorten(known, home))
		}
	}
	if holdsSecret(path, info.Mode()) {
		return r.risky(path + " holds a credential; crate allow credential KIND lends a login without showing it")
	}
	var warnings []string
	if kind == Write && protect.RunsOnHost(path) {
		warnings = append(warnings, "what a command writes in "+path+" may later run outside the sandbox, and is not put back")
	}
	if len(inside) > 0 {
		warnings = append(warnings, "it holds credentials, which stay hidden where the sandbox can hide them: "+text.Some(inside))
	}
	return strings.Join(warnings, "; "), nil
}

// ownFolders gives the real paths of our records and settings.
func ownFolders() (own []string) {
	records, _ := state.Find()
	for _, dir := range []string{string(records), profile.Dir()} {
		if dir != "" {
			own = append(own, paths.Follow(dir, nil))
		}
	}
	return own
}

// inWorkspace says what naming a path gives beyond the workspace's usual grant.
func inWorkspace(kind Kind, rel string) string {
	switch {
	case kind == Write && (protect.Covers(rel) || paths.Within(rel, ".git")):
		return rel + " is no longer protected: what a command writes there may later run outside the sandbox"
	case secretfile.MayBe(filepath.Base(rel)):
		return "every run here can now read the secrets in " + rel
	}
	return ""
}

// holdsSecret reports whether a file is a secret file, or one of the settings files with a login in it.
func holdsSecret(path string, mode fs.FileMode) bool {
	name := filepath.Base(path)
	if secretfile.New(filepath.Dir(path), nil).Secret(name, mode) {
		return true
	}
	isSettings := strings.Contains(name, "gitconfig")
	expand := stack.NewExpander(paths.Home())
	for _, s := range stack.All() {
		for _, settings := range s.Settings {
			isSettings = isSettings || slices.ContainsFunc(expand.Paths(settings.Path), func(known string) bool { return paths.Follow(known, nil) == path })
		}
	}
	if !isSettings {
		return false
	}
	data, _ := config.ReadFile(path)
	return credential.Held(string(data))
}
