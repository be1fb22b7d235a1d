// Package policy reads what a command asks to do with a credential: a request's
// path, a push's refs, a GraphQL call's mutations. It opens no connection.
//
// The host will read the same bytes with another parser, so whatever the two
// could read differently is refused.
package policy

import (
	"errors"
	"net/url"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/crate/internal/text"
)

// ErrNotListed means that no rule allows a request.
var ErrNotListed = errors.New("no rule allows it")

// Rules say which requests a login is good for.
type Rules struct {
	// Requests are "METHOD /path/glob". GET covers HEAD, and * every method.
	Requests []string
	// Base comes before each glob.
	Base string
	// Repositories are what {repo} in a glob stands for.
	Repositories []string
	// IgnoreCase is for a host that does so.
	IgnoreCase bool
}

// Check returns nil if a rule allows the request.
func (r Rules) Check(method string, u *url.URL) error {
	if err := unambiguous(u); err != nil {
		return err
	}
	path, inside := strings.CutPrefix(u.Path, r.Base)
	if !inside || !strings.HasPrefix(path, "/") {
		return ErrNotListed
	}
	// Servers differ on where such a path's segments end, which matters only to a rule that counts them.
	loose := strings.Contains(strings.ToLower(u.EscapedPath()), "%2f") || strings.ContainsAny(path, ";%?#") || strings.Contains(path, "//")
	for _, rule := range r.Requests {
		allowed, glob, _ := strings.Cut(rule, " ")
		if allowed != method && allowed != "*" && (allowed != "GET" || method != "HEAD") {
			continue
		}
		if glob == "/**" || !loose && r.matches(glob, path) {
			return nil
		}
	}
	return ErrNotListed
}

func (r Rules) matches(glob, path string) bool {
	match := func(glob string) bool {
		if r.IgnoreCase {
			glob, path = strings.ToLower(glob), strings.ToLower(path)
		}
		return doublestar.MatchUnvalidated(glob, path)
	}
	if !strings.Contains(glob, "{repo}") {
		return match(glob)
	}
	for _, repository := range r.Repositories {
		if match(strings.ReplaceAll(glob, "{repo}", text.GlobLiteral(repository))) {
			return true
		}
	}
	return false
}

func unambiguous(u *url.URL) error {
	path := strings.ReplaceAll(strings.ToLower(u.Path), "%2e", ".") // for a server that decodes twice
	if u.Opaque != "" || strings.ContainsFunc(path, func(r rune) bool { return r < ' ' || r == 0x7f || r == '\\' }) {
		return errors.New("its path has a backslash or a control character")
	}
	for segment := range strings.SplitSeq(strings.ReplaceAll(path, "%2f", "/"), "/") {
		segment, _, _ = strings.Cut(segment, ";")
		if segment == "." || segment == ".." {
			return errors.New("its path has a dot segment")
		}
	}
	if u.Query().Has("_method") {
		return errors.New("it names a second method")
	}
	return nil
}
