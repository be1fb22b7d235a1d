package allowed

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"example.com/crate/internal/config"
	"example.com/crate/internal/crate/profile"
	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/document"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/text"
	"example.com/crate/internal/tree"
	"example.com/crate/pkg/plan"
)

// Schema names this version of the file.
const Schema = "allowed.v1"

// A Store is one repository's file.
type Store struct {
	// File is empty for a user who has no config folder.
	File string
	// Repository is the main checkout, or the folder that is no repository.
	Repository string
}

// For gives the store of a workspace. Call it before a command has run there.
//
// Nothing in the workspace chooses the store. A linked worktree gets that of its
// repository only if that lies outside, where package workspace has seen it point
// back. Otherwise the workspace's own path decides, also across a later git init.
func For(workspace string, git *plan.Git) Store {
	s := Store{Repository: workspace}
	if git != nil && git.Dir != git.CommonDir && !paths.Within(git.CommonDir, workspace) {
		s.Repository = strings.TrimSuffix(git.CommonDir, "/.git")
	}
	if dir := profile.Dir(); dir != "" {
		s.File = filepath.Join(dir, "allowed", state.WorkspaceKey(s.Repository)+".toml")
	}
	return s
}

// Exposed returns an error if a command in the workspace could have written the file.
func (s Store) Exposed(workspace string) error {
	for _, dir := range []string{workspace, s.Repository} {
		if to := paths.NewResolver(dir).Resolve(s.File); s.File != "" && (to.Tainted || paths.Within(to.Path, dir)) {
			return fmt.Errorf("%s lies in the project, where a confined command can change it; set XDG_CONFIG_HOME to a folder outside it", s.File)
		}
	}
	return nil
}

// file is the stored form.
type file struct {
	Schema string `toml:"schema"`
	// Repository is for whoever reads the file. The file's name decides.
	Repository string   `toml:"repository"`
	Host       []string `toml:"host,omitempty"`
	Port       []uint16 `toml:"port,omitempty"`
	Read       []string `toml:"read,omitempty"`
	Write      []string `toml:"write,omitempty"`
	Env        []string `toml:"env,omitempty"`
	Socket     []string `toml:"socket,omitempty"`
	Credential []string `toml:"credential,omitempty"`
	Remote     []string `toml:"remote,omitempty"`
	Debug      bool     `toml:"debug,omitempty"`
}

// lists gives the keys that hold text.
func (f *file) lists() map[Kind]*[]string {
	return map[Kind]*[]string{Host: &f.Host, Read: &f.Read, Write: &f.Write, Env: &f.Env, Socket: &f.Socket, Credential: &f.Credential, Remote: &f.Remote}
}

// Read returns the grants as they are now. With no file there are none.
func (s Store) Read() (Grants, error) {
	data, err := config.ReadFile(s.File)
	if tree.Absent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	f := file{Schema: Schema}
	err = config.Decode(s.File, data, &f)
	// A newer file is named as such, whatever keys it holds.
	if err := document.CheckSchema(f.Schema, Schema); err != nil {
		return nil, fmt.Errorf("%s: %w", s.File, err)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; correct that file of remembered grants, or delete it", err)
	}
	var list Grants
	for kind, values := range f.lists() {
		for _, value := range *values {
			list = append(list, Grant{kind, value})
		}
	}
	for _, port := range f.Port {
		list = append(list, Grant{Port, strconv.Itoa(int(port))})
	}
	if f.Debug {
		list = append(list, Grant{Kind: Debug})
	}
	for i, g := range list {
		if list[i], err = g.normal(); err != nil {
			return nil, fmt.Errorf("%s: %w", config.Place(s.File, data, string(g.Kind)), err)
		}
	}
	return list.sorted(), nil
}

func (list Grants) sorted() Grants {
	return slices.Compact(slices.SortedFunc(slices.Values(list), func(a, b Grant) int {
		return cmp.Or(slices.Index(Kinds, a.Kind)-slices.Index(Kinds, b.Kind), strings.Compare(a.Value, b.Value))
	}))
}

// Add remembers grants that have passed [Request.Check].
func (s Store) Add(added Grants) error {
	return s.change(func(list Grants) (Grants, error) { return append(list, added...), nil })
}

// Remove forgets the grants: all of them or, if one is not remembered, none.
func (s Store) Remove(removed Grants) error {
	return s.change(func(list Grants) (Grants, error) {
		for _, g := range removed {
			if !slices.Contains(list, g) {
				return nil, fmt.Errorf("%s is not remembered for %s; crate allow lists what is", g, s.Repository)
			}
		}
		return slices.DeleteFunc(list, func(g Grant) bool { return slices.Contains(removed, g) }), nil
	})
}

// change replaces the file in one step. The folder's lock gives writers their turn.
func (s Store) change(edit func(Grants) (Grants, error)) error {
	if s.File == "" {
		return errors.New("there is no folder for your settings; set HOME or XDG_CONFIG_HOME")
	}
	if err := os.MkdirAll(filepath.Dir(s.File), 0o700); err != nil {
		return unwritable(err)
	}
	turn, err := os.Open(filepath.Dir(s.File))
	if err != nil {
		return unwritable(err)
	}
	defer turn.Close()
	state.Lock(turn, state.Exclusive)
	list, err := s.Read()
	if err == nil {
		list, err = edit(list)
	}
	if err != nil {
		return err
	}
	// A dotfile manager may have made the file a link.
	return unwritable(document.ReplaceWith(paths.Follow(s.File, nil), 0o600, func(w io.Writer) error { return s.write(w, list.sorted()) }))
}

func (s Store) write(w io.Writer, list Grants) error {
	f := file{Schema: Schema, Repository: text.Printable(s.Repository), Port: list.Ports(), Debug: slices.Contains(list, Grant{Kind: Debug})}
	for kind, values := range f.lists() {
		*values = list.Values(kind)
	}
	if _, err := io.WriteString(w, "# Written by crate allow and crate revoke.\n"); err != nil {
		return err
	}
	return toml.NewEncoder(w).Encode(f)
}

func unwritable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot change the remembered grants: %w; do it outside any sandbox, with XDG_CONFIG_HOME set to a folder that you can write", err)
}
