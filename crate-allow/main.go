// Command crate-allow remembers grants for a repository, lists them and forgets them.
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"

	"example.com/crate/internal/crate/allowed"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/cli"
	"example.com/crate/pkg/planner"
	"example.com/crate/pkg/workspace"
)

const exitRefused = 1

var tool = cli.Tool{
	Name: "crate-allow",
	About: `Remember a grant for this repository and its worktrees. Every profile but safe then gets it. With no grant, list them.

Examples:

    crate allow host registry.example.com
    crate allow read ~/protos
    crate revoke host registry.example.com`,
	UsageExit: 2,
}

type flags struct {
	Kind      string   `arg:"" optional:"" help:"host, port, read, write, env, socket, credential, remote or debug."`
	Values    []string `arg:"" optional:"" sep:"none" name:"value" help:"The host, port, path, variable's name, kind of credential or git URL. debug takes none."`
	Revoke    bool     `help:"Forget the grant, as crate revoke does."`
	Force     bool     `help:"Remember it even if it exposes a credential or the whole home folder."`
	Workspace string   `placeholder:"DIR" help:"The project's folder. Default: the git work tree around the current folder, else that folder."`
}

func main() {
	var f flags
	tool.Parse(&f)
	if err := f.run(); err != nil {
		tool.Exit(exitRefused, err)
	}
}

func (f *flags) run() error {
	// This only spares a puzzling error. What holds is that the sandbox can't reach the file.
	if os.Getenv("CRATE_RUN") != "" {
		return errors.New("grants can't be listed or changed from inside a sandbox; the user can run this in another terminal")
	}
	w, err := workspace.Find(".")
	if f.Workspace != "" {
		w, err = workspace.At(f.Workspace)
	}
	if err != nil {
		return err
	}
	store := allowed.For(w.Root, w.Git)
	if err := store.Exposed(w.Root); err != nil {
		return err
	}
	if f.Kind == "" && f.Revoke {
		return errors.New("name the grant to forget, as in: crate revoke host example.com; crate allow lists them")
	}
	if f.Kind == "" {
		return list(store)
	}
	kind, err := allowed.ParseKind(f.Kind)
	switch {
	case err != nil:
		return err
	case kind == allowed.Debug && len(f.Values) > 0:
		return errors.New("debug takes no value")
	case kind == allowed.Debug:
		f.Values = []string{""}
	case len(f.Values) == 0:
		return fmt.Errorf("%s needs a value; see crate allow --help", kind)
	}
	cwd, err := syscall.Getwd()
	if err != nil {
		return fmt.Errorf("cannot find the current folder: %w", err)
	}
	request := allowed.Request{Workspace: w.Root, Cwd: cwd, Force: f.Force}
	if f.Revoke {
		return revoke(store, request, kind, f.Values)
	}
	return allow(store, request, kind, f.Values)
}

func list(store allowed.Store) error {
	grants, err := store.Read()
	if err == nil && len(grants) == 0 {
		tool.Say("nothing is remembered for %s", short(store.Repository))
	}
	for _, g := range grants {
		fmt.Println(text.Printable(g.String()))
	}
	return err
}

func allow(store allowed.Store, request allowed.Request, kind allowed.Kind, values []string) error {
	var grants allowed.Grants
	var warnings []string
	for _, value := range values {
		g, warning, err := request.Check(kind, value)
		if err != nil {
			return err
		}
		grants = append(grants, g)
		if warning != "" {
			warnings = append(warnings, warning)
		}
	}
	if err := store.Add(grants); err != nil {
		return err
	}
	for _, g := range grants {
		tool.Say("remembered for %s: %s", short(store.Repository), g)
	}
	if p, err := planner.Build(planner.Options{Workspace: request.Workspace}); err == nil && !p.TakesRemembered() {
		warnings = append(warnings, "crate run takes the profile safe here, which gets no remembered grant; pass --profile build")
	}
	for _, warning := range warnings {
		tool.Say("%s", warning)
	}
	return nil
}

func revoke(store allowed.Store, request allowed.Request, kind allowed.Kind, values []string) error {
	now, err := store.Read()
	if err != nil {
		return err
	}
	var grants allowed.Grants
	for _, value := range values {
		g, err := request.Name(kind, value)
		// The words that the list shows work from any folder, and whatever the path has become.
		for _, spelt := range []allowed.Grant{{Kind: kind, Value: value}, request.AsTyped(kind, value)} {
			if !slices.Contains(now, g) && slices.Contains(now, spelt) {
				g, err = spelt, nil
			}
		}
		if err != nil {
			return err
		}
		grants = append(grants, g)
	}
	if err := store.Remove(grants); err != nil {
		return err
	}
	for _, g := range grants {
		tool.Say("forgotten for %s: %s", short(store.Repository), g)
	}
	return nil
}

func short(path string) string { return paths.Shorten(path, paths.Home()) }
