package credential

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/crate/internal/config"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/text"
)

// A Kind says where a login is found, and what a command may do with it.
type Kind struct {
	// Name is the word after --credential.
	Name string `toml:"-"`
	// Finder names the code that reads a tool's own settings. Without one, the
	// value is that of Variable or the output of Command, and goes to Hosts.
	Finder   string   `toml:"finder"`
	Variable string   `toml:"variable"`
	Command  []string `toml:"command"`
	Hosts    []string `toml:"hosts"`
	// Files, as templates for a stack.Expander, and Variables are where Finder looks.
	Files     []string `toml:"files"`
	Variables []string `toml:"variables"`
	// Headers may carry the stand-in, besides the usual ones.
	Headers []string `toml:"headers"`
	// Requests are "METHOD /path/glob". With none, every request is allowed.
	Requests []string `toml:"requests"`
	// Mutations maps each allowed GraphQL mutation to the field of its input that
	// must lie in the project, or to "" if none must.
	Mutations map[string]string `toml:"mutations"`
	// Allow lifts the limits that no request pattern expresses.
	Allow []Ability `toml:"allow"`
}

// An Ability is something that a kind refuses until the user allows it.
type Ability string

// The abilities.
const (
	Delete  Ability = "delete"  // git: deleting a remote ref
	Rewrite Ability = "rewrite" // git: rewriting the default branch
	Approve Ability = "approve" // gh: approving a pull request
)

// Allows reports whether the user has lifted that limit.
func (k *Kind) Allows(a Ability) bool { return slices.Contains(k.Allow, a) }

// Kinds holds the built-in kinds and the user's, by name.
type Kinds map[string]*Kind

//go:embed kinds.toml
var builtinKinds []byte

// UserFile is where the user widens kinds and adds their own. It may be "".
func UserFile() string {
	if dir := paths.ConfigDir(); dir != "" {
		return filepath.Join(dir, "crate", "credentials.toml")
	}
	return ""
}

// Load reads the built-in kinds, and adds the user's file to them. That file is
// refused if it lies in a folder that a command can write.
func Load(writable ...string) (Kinds, error) {
	kinds := Kinds{}
	if err := kinds.add("the built-in credentials", builtinKinds); err != nil {
		return nil, err
	}
	path := UserFile()
	data, err := config.ReadFile(path)
	if path == "" || errors.Is(err, fs.ErrNotExist) {
		return kinds, nil
	}
	if err != nil {
		return nil, err
	}
	if to := paths.NewResolver(writable...).Resolve(path); to.Tainted || paths.WithinAny(to.Path, writable) {
		return nil, fmt.Errorf("%s lies where the command can write, so it cannot grant anything; move it, or narrow the grant", path)
	}
	return kinds, kinds.add(path, data)
}

func (ks Kinds) add(file string, data []byte) error {
	var added map[string]Kind
	if err := config.Decode(file, data, &added); err != nil {
		return err
	}
	for _, written := range slices.Sorted(maps.Keys(added)) {
		name := strings.ToLower(written)
		if ks[name] == nil {
			ks[name] = &Kind{Name: name, Mutations: map[string]string{}}
		}
		more := added[written]
		ks[name].extend(more)
		err := ks[name].check()
		if more.Requests != nil && len(ks[name].Requests) == 0 {
			err = errors.New(`requests is empty; list some, or leave the key out to allow every request`)
		}
		if err != nil {
			return fmt.Errorf("%s: %.80s: %w", config.Place(file, data, written), written, err)
		}
	}
	return nil
}

func (k *Kind) extend(more Kind) {
	k.Finder, k.Variable = cmp.Or(k.Finder, more.Finder), cmp.Or(more.Variable, k.Variable)
	k.Command = append(k.Command, more.Command...)
	k.Hosts = append(k.Hosts, more.Hosts...)
	k.Files = append(k.Files, more.Files...)
	k.Variables = append(k.Variables, more.Variables...)
	k.Headers = append(k.Headers, more.Headers...)
	k.Requests = append(k.Requests, more.Requests...)
	for _, a := range more.Allow {
		k.Allow = append(k.Allow, Ability(strings.ToLower(strings.TrimSpace(string(a)))))
	}
	maps.Copy(k.Mutations, more.Mutations)
}

func (k *Kind) check() error {
	switch {
	case k.Name == "" || strings.Trim(k.Name, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "":
		return errors.New("a kind's name is made of letters, digits, - and _")
	case !slices.Contains([]string{"", "git", "gh", "npmrc", "urls", "cargo", "go", "maven"}, k.Finder):
		return fmt.Errorf("unknown finder %.80q", k.Finder)
	case k.Finder == "" && (!isVariable(k.Variable) || len(k.Hosts) == 0):
		return errors.New(`a kind of your own needs variable = "NAME" and hosts = ["HOST"]`)
	case k.Finder != "" && (k.Variable != "" || len(k.Hosts)+len(k.Command) > 0):
		return errors.New("this kind finds its hosts and logins in the tool's own settings; give variable, command and hosts to a kind with another name")
	}
	for _, host := range k.Hosts {
		if _, err := ParseHost(host); err != nil {
			return err
		}
	}
	for _, request := range k.Requests {
		method, glob, _ := strings.Cut(request, " ")
		if method == "" || strings.Trim(method, "ABCDEFGHIJKLMNOPQRSTUVWXYZ*") != "" || !strings.HasPrefix(glob, "/") || !doublestar.ValidatePattern(glob) {
			return fmt.Errorf(`%.200q is not a request such as "POST /issues/*"`, request)
		}
	}
	for _, a := range k.Allow {
		known := map[string][]Ability{"git": {Delete, Rewrite}, "gh": {Approve}}
		if !slices.Contains(known[k.Finder], a) {
			return fmt.Errorf("cannot allow %.80q; git has delete and rewrite, and gh has approve", a)
		}
	}
	return nil
}

// Get gives the kind that word names, which may be NAME@HOST. An error never
// repeats what may be a secret's value.
func (ks Kinds) Get(word string) (*Kind, error) {
	if name, _, found := strings.Cut(word, "="); found {
		return nil, fmt.Errorf("credential %.40q: give the variable's name and its host, as in NAME@HOST, and leave its value in the environment", name)
	}
	if name, host, found := strings.Cut(word, "@"); found {
		if !isVariable(name) {
			return nil, errors.New("credential: the NAME of NAME@HOST is a variable's name, such as API_KEY, with no $")
		}
		if _, err := ParseHost(host); err != nil {
			return nil, fmt.Errorf("credential %.40s@…: %w", name, err)
		}
		return &Kind{Name: word, Variable: name, Hosts: []string{host}}, nil
	}
	if k := ks[strings.ToLower(word)]; k != nil {
		return k, nil
	}
	names := slices.Sorted(maps.Keys(ks))
	return nil, fmt.Errorf("unknown credential %q; use %s, or NAME@HOST", text.Shorten(word, 16), strings.Join(names, ", "))
}

// Check says why word cannot follow --credential, or returns nil.
func Check(word string) error {
	kinds, err := Load()
	if err == nil {
		_, err = kinds.Get(word)
	}
	return err
}

func isVariable(name string) bool {
	for i, c := range []byte(name) {
		if !isWordByte(c) || c == '-' || i == 0 && '0' <= c && c <= '9' {
			return false
		}
	}
	return name != ""
}
