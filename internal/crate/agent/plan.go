package agent

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/crate/internal/config"
	"example.com/crate/internal/crate/agent/private"
	"example.com/crate/internal/crate/agent/registry"
	"example.com/crate/internal/crate/credential"
	"example.com/crate/internal/crate/login"
	"example.com/crate/internal/crate/secretfile"
	"example.com/crate/internal/crate/session/exposure"
	"example.com/crate/internal/crate/stack"
	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/planner"
	"example.com/crate/pkg/snapshot"
	"example.com/crate/pkg/workspace"
)

// keyPrefix starts the variables in which this process holds the model's keys,
// wherever it found them. The gateway and the records' redactor both look there.
const keyPrefix = "CRATE_MODEL_KEY_"

func keyVariable(i int) string { return keyPrefix + strconv.Itoa(i) }

// Plan makes the run's plan. An error comes before anything has started.
func (a *Agent) Plan() (*plan.Plan, error) {
	o := a.options.Grants
	find := workspace.At
	if o.Workspace == "" {
		find = workspace.Find
	}
	w, err := find(cmp.Or(o.Workspace, "."))
	if err != nil {
		return nil, err
	}
	if err := a.makeHome(w.Root); err != nil {
		return nil, err
	}
	o.Profile, o.Mode, o.Downloads = cmp.Or(o.Profile, "build"), plan.Direct, true
	o.OptionalCredentials = slices.Concat(o.OptionalCredentials, []string{"git", "gh"}, registry.Credentials())
	o.Found = slices.Concat(o.Found, []string{a.self}, installed(a.options.Command[0]))
	// What the agent can write decides which of the user's files can be trusted, so it is planned first.
	p, err := planner.Build(o)
	if err != nil {
		return nil, err
	}
	writable := slices.Concat([]string{p.Workspace, a.home}, p.Filesystem.Write)
	untrusted := slices.Concat(writable, checkouts(p.Git))
	var origins []string
	if a.client != nil {
		origins, err = a.planClient(&o, w.Root, writable, login.NewTools(os.Environ(), untrusted))
		if err == nil {
			p, err = a.planNeeds(o, p)
		}
		if err != nil {
			return nil, err
		}
		p.Filesystem.Write = append(p.Filesystem.Write, a.folder.Dir)
		if a.folder.Root != a.folder.Dir {
			p.Filesystem.Read = append(p.Filesystem.Read, a.folder.Root)
		}
		a.unpack(p, untrusted)
	}
	if err := grantMainCheckout(p); err != nil {
		return nil, err
	}
	a.registries = registry.Find(p.Workspace, untrusted, filepath.Join(filepath.Dir(a.home), "registries.cache"))
	a.ports = slices.Clone(o.Ports)
	for _, origin := range slices.Concat(origins, a.registries) {
		a.allow(&p.Network, origin)
	}
	return p, p.Validate()
}

func (a *Agent) makeHome(workspace string) error {
	folder, err := state.Find()
	if err != nil {
		return err
	}
	a.home = paths.Follow(folder.Agent(workspace), nil)
	if paths.Within(a.home, workspace) {
		return fmt.Errorf("the state folder %s lies in the workspace, where the agent could rewrite its records; change to a project's folder, or set CRATE_HOME", folder)
	}
	if err := os.MkdirAll(a.home, 0o700); err != nil {
		return fmt.Errorf("cannot keep records: %w; set CRATE_HOME to a folder that you can write", err)
	}
	return nil
}

// installed gives a program, and the packages that an installer left beside it.
func installed(name string) []string {
	path, err := exec.LookPath(name)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return nil // the sandbox says so, with a shell's exit code
	}
	return []string{path, filepath.Join(filepath.Dir(paths.Follow(path, nil)), "node_modules")}
}

// planClient adds the client's needs to o, and returns the origins that it reaches with no key.
func (a *Agent) planClient(o *planner.Options, root string, writable []string, tools login.Tools) (origins []string, err error) {
	c, args := a.client, a.options.Command[1:]
	if name := a.options.Command[0]; !strings.Contains(name, "/") {
		if found := installed(name); found != nil && (exposure.Reach{Writable: writable}).Holds(found[0]) {
			return nil, fmt.Errorf("PATH leads to %s, which an agent could have written; give that path if you mean it", found[0])
		}
	}
	a.user, err = private.Read(c, root, writable, args)
	if err != nil {
		return nil, err
	}
	a.model, err = a.user.Model(tools)
	if err != nil {
		return nil, err
	}
	a.folder, err = private.Claim(a.home, c)
	if err != nil {
		return nil, err
	}
	loggedIn := a.options.Login || a.model.Missing != "" && a.folder.LoggedIn()
	asksAbout := len(args) == 1 && slices.Contains([]string{"--version", "--help", "-h"}, args[0])
	switch {
	case a.options.Login && len(a.model.Keys) > 0:
		return nil, fmt.Errorf("%s already has a key, which stays outside the sandbox; leave out --login, or remove the key", c.Title)
	case a.model.Missing != "" && !loggedIn && !asksAbout:
		return nil, fmt.Errorf("no key for %s, and its own login is never copied; %s, or log in inside with: crate agent --login %s", c.Title, a.model.Missing, c.Name)
	}
	if err := a.folder.SetLoggedIn(loggedIn); err != nil {
		return nil, err
	}
	o.Deny = slices.Concat(o.Deny, a.user.Denied())
	if len(a.model.Keys) > 0 {
		return nil, a.bindKeys(o)
	}
	origins = a.model.URLs
	if loggedIn {
		for _, host := range slices.Concat(c.Hosts, c.Agent.LoginHosts) {
			origins = append(origins, "https://"+host)
		}
	}
	return origins, nil
}

// planNeeds makes the plan with the client's files in it. bare is the plan without them.
func (a *Agent) planNeeds(o planner.Options, bare *plan.Plan) (*plan.Plan, error) {
	needs := a.user.Needs(a.model)
	o.Found = slices.Concat(o.Found, needs.Read)
	p, err := planner.Build(o)
	if err != nil {
		return nil, err
	}
	files := &p.Filesystem
	for _, path := range needs.Hide {
		target, err := filepath.Abs(path)
		target = paths.Follow(target, nil)
		if err != nil || !paths.Exists(target) || paths.Within(target, "/dev") || slices.Contains(bare.Filesystem.Read, target) {
			continue // it is no file, or the user has granted that very one
		}
		if paths.WithinAny(target, files.Read) {
			files.Credentials = append(files.Credentials, target)
		}
		if slices.Contains(needs.Withheld, path) {
			a.options.Say("a hook or server of yours needs " + paths.Shorten(path, paths.Home()) + ", which holds a secret and stays outside; `crate allow read PATH` lets the agent have it")
		}
	}
	files.Credentials = paths.Outermost(files.Credentials, nil)
	return p, nil
}

// checkouts lists the repository's work trees, in each of which another agent may be at work.
func checkouts(git *plan.Git) (list []string) {
	if git == nil {
		return nil
	}
	dotGits := []string{git.CommonDir}
	entries, _ := os.ReadDir(filepath.Join(git.CommonDir, "worktrees")) // most have none
	for _, e := range entries {
		dir := filepath.Join(git.CommonDir, "worktrees", e.Name())
		back, _ := config.ReadFile(filepath.Join(dir, "gitdir"))
		dotGit := strings.TrimSpace(string(back))
		if !filepath.IsAbs(dotGit) {
			dotGit = filepath.Join(dir, dotGit)
		}
		dotGits = append(dotGits, dotGit)
	}
	for _, dotGit := range dotGits {
		if root, ok := strings.CutSuffix(dotGit, "/.git"); ok && root != "" && !paths.TooWide(root, paths.Home()) {
			list = append(list, root)
		}
	}
	return list
}

// bindKeys makes a credential of each key, for the model's endpoint alone.
func (a *Agent) bindKeys(o *planner.Options) error {
	for _, endpoint := range a.model.URLs {
		host, err := credential.ParseHost(endpoint)
		if err != nil {
			return fmt.Errorf("the model's endpoint cannot be given its key: %w", err)
		}
		origin := "https://" + host.String()
		if host.Plain {
			origin = "http://" + host.String()
		}
		for i, key := range a.model.Keys {
			o.Credentials = append(o.Credentials, keyVariable(i)+"@"+origin)
			if err := os.Setenv(keyVariable(i), key.Value); err != nil {
				return fmt.Errorf("the model's key is not text: %w", err)
			}
		}
	}
	return nil
}

// allow lets the command reach an origin: a host through the proxy, or a port on loopback.
func (a *Agent) allow(n *plan.Network, origin string) {
	u, err := url.Parse(origin)
	if err != nil {
		return
	}
	host := plan.Network{Mode: plan.Filtered, Hosts: []string{u.Hostname()}}
	address, _ := netip.ParseAddr(u.Hostname())
	if u.Hostname() == "localhost" || address.IsLoopback() {
		port, err := strconv.ParseUint(cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme]), 10, 16)
		if err == nil && port != 0 {
			n.Ports, a.ports = append(n.Ports, uint16(port)), append(a.ports, uint16(port))
		}
	} else if n.Mode != plan.Open && host.Validate() == nil {
		n.Hosts = append(n.Hosts, host.Hosts...)
	}
}

// grantMainCheckout lets an agent in a linked worktree read the main one, but for its secret files.
func grantMainCheckout(p *plan.Plan) error {
	if p.Git == nil || p.Git.Dir == p.Git.CommonDir || paths.Within(p.Git.CommonDir, p.Workspace) {
		return nil
	}
	main, isCheckout := strings.CutSuffix(p.Git.CommonDir, "/.git")
	files := &p.Filesystem
	if !isCheckout || paths.TooWide(main, paths.Home()) || paths.WithinAny(main, files.Read) || paths.WithinAny(main, files.Write) {
		return nil
	}
	listed, err := snapshot.Take(main, snapshot.Options{Only: secretfile.MayBe, Skip: func(rel string) bool {
		return filepath.Join(main, rel) == p.Workspace || slices.Contains(stack.Folders.Packages, filepath.Base(rel))
	}})
	var secrets []string
	if err == nil {
		secrets, err = secretfile.Hide(main, &plan.Git{Dir: p.Git.CommonDir, CommonDir: p.Git.CommonDir}, listed)
	}
	if err != nil {
		return fmt.Errorf("cannot look for secret files in the main checkout: %w", err)
	}
	files.Read = append(files.Read, main)
	for _, glob := range slices.Clone(files.Deny) {
		if rest, ok := strings.CutPrefix(glob, text.GlobLiteral(p.Workspace)+"/"); ok {
			files.Deny = append(files.Deny, text.GlobLiteral(main)+"/"+rest)
		}
	}
	for _, rel := range secrets {
		files.Credentials = append(files.Credentials, filepath.Join(main, rel))
	}
	return nil
}
