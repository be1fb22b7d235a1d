// Package allowed keeps the grants that a person has asked us to remember: one
// file for each repository, in the user's config, where no confined command
// can write. crate-allow changes it, and the planner reads it.
package allowed

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/crate/internal/crate/remote"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/plan"
)

// A Kind is what a grant is of. It is also the grant's key in the file.
type Kind string

// The kinds.
const (
	Host       Kind = "host"
	Port       Kind = "port"
	Read       Kind = "read"
	Write      Kind = "write"
	Env        Kind = "env"
	Socket     Kind = "socket"
	Credential Kind = "credential"
	Remote     Kind = "remote"
	Debug      Kind = "debug"
)

// Kinds lists them in the order in which they are shown.
var Kinds = []Kind{Host, Port, Read, Write, Env, Socket, Credential, Remote, Debug}

// ParseKind reads a kind's name, in any letter case.
func ParseKind(word string) (Kind, error) {
	if kind := Kind(strings.ToLower(word)); slices.Contains(Kinds, kind) {
		return kind, nil
	}
	var names []string
	for _, kind := range Kinds {
		names = append(names, string(kind))
	}
	// The word is not repeated, since it may be a value that holds a secret.
	return "", fmt.Errorf("unknown kind of grant; the nearest is %q, and the kinds are %s", text.Nearest(word, names), strings.Join(names, ", "))
}

// IsPath reports whether the kind's values are paths.
func (k Kind) IsPath() bool { return k == Read || k == Write || k == Socket }

// A Grant is one thing that is allowed. Debug has no value. A path holds no
// symlink, and one in the workspace is relative, so that it serves each worktree.
type Grant struct {
	Kind  Kind
	Value string
}

// String gives the words that follow crate allow, quoted for a shell.
func (g Grant) String() string {
	if g.Kind == Debug {
		return string(Debug)
	}
	return string(g.Kind) + " " + text.ShellWord(g.Value)
}

// Grants are those of one repository.
type Grants []Grant

// Values lists the values of one kind.
func (list Grants) Values(kind Kind) (values []string) {
	for _, g := range list {
		if g.Kind == kind {
			values = append(values, g.Value)
		}
	}
	return values
}

// Ports lists the ports as numbers.
func (list Grants) Ports() (ports []uint16) {
	for _, value := range list.Values(Port) {
		port, _ := strconv.ParseUint(value, 10, 16) // checked when it was read
		ports = append(ports, uint16(port))
	}
	return ports
}

// normal checks a value as far as that takes no look at the disk, and gives the
// one spelling that is stored. An error repeats nothing that may be a secret.
func (g Grant) normal() (Grant, error) {
	if !utf8.ValidString(g.Value) || strings.ContainsFunc(g.Value, unicode.IsControl) {
		return g, fmt.Errorf("a %s cannot be remembered with a control character in it, or if it is not UTF-8", g.Kind)
	}
	if !g.Kind.IsPath() {
		g.Value = strings.TrimSpace(g.Value)
	}
	if g.Value == "" && g.Kind != Debug {
		return g, fmt.Errorf("the %s is empty", g.Kind)
	}
	switch g.Kind {
	case Host:
		n := plan.Network{Mode: plan.Filtered, Hosts: []string{g.Value}}
		if n.Validate() != nil {
			return g, errors.New("a host is a name, *.suffix or an address, with no scheme, port or path; a service on this machine takes crate allow port")
		}
		g.Value = n.Hosts[0]
	case Port:
		port, err := strconv.ParseUint(g.Value, 10, 16)
		if err != nil || port == 0 {
			return g, errors.New("a port is a number from 1 to 65535")
		}
		g.Value = strconv.FormatUint(port, 10)
	case Env:
		if strings.ContainsAny(g.Value, "=$ /:@") {
			return g, errors.New("give a variable's name alone, with no $ and no value, as in: crate allow env DATABASE_URL")
		}
	case Remote:
		url, err := remote.Parse(g.Value)
		if err != nil {
			return g, err
		}
		g.Value = url.String()
	case Read, Write, Socket:
		g.Value = filepath.Clean(g.Value)
		if !filepath.IsAbs(g.Value) && (!filepath.IsLocal(g.Value) || g.Value[0] == '~' || g.Value[0] == '$') {
			return g, fmt.Errorf("%.200q is neither an absolute path nor one inside the workspace", g.Value)
		}
	}
	return g, nil
}
