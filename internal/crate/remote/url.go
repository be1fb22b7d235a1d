// Package remote knows which remotes are a project's own: it reads git's URLs,
// and remembers which of a repository's settings a confined command may have written.
package remote

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"example.com/crate/internal/git/gitconfig"
)

// A URL is a repository on another machine.
type URL struct {
	// Scheme is https, http or ssh.
	Scheme string
	// User and Password are as the URL gave them. Over https either may be a token.
	User, Password string
	// Host is in lower case. Over ssh it may be an alias.
	Host string
	// Port is 0 if the URL has none.
	Port uint16
	// Path is as git sends it to the server.
	Path string
}

// ErrLocal is the error for a path, or for a transport that takes no login.
var ErrLocal = errors.New("a remote is an https:// or ssh:// URL, or USER@HOST:PATH")

// plainWord cannot be taken for an option, and means nothing to a shell: ssh
// may put a host and a user into a ProxyCommand.
var plainWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w:][\w.:@+-]*$`) })

// Parse reads a URL as git does. An error never repeats it, since it may hold a password.
func Parse(raw string) (URL, error) {
	var u URL
	if strings.Contains(raw, "://") {
		parsed, err := url.Parse(raw)
		if err != nil || parsed.RawQuery != "" || parsed.Fragment != "" {
			return URL{}, errors.New("the remote's URL is malformed")
		}
		u = URL{Scheme: parsed.Scheme, User: parsed.User.Username(), Host: parsed.Hostname(), Path: parsed.Path}
		u.Password, _ = parsed.User.Password()
		port, err := strconv.ParseUint(cmp.Or(parsed.Port(), "0"), 10, 16)
		if err != nil {
			return URL{}, errors.New("the remote's port is not a number from 1 to 65535")
		}
		u.Port = uint16(port)
		switch u.Scheme {
		case "ssh", "git+ssh", "ssh+git":
			u.Scheme = "ssh"
			if strings.HasPrefix(u.Path, "/~") {
				u.Path = u.Path[1:]
			}
		case "http", "https":
		default:
			return URL{}, ErrLocal
		}
	} else {
		host, path, found := strings.Cut(raw, ":")
		if !found || strings.Contains(host, "/") || strings.HasPrefix(path, ":") {
			return URL{}, ErrLocal
		}
		u = URL{Scheme: "ssh", Host: host, Path: path}
		if at := strings.LastIndexByte(host, '@'); at >= 0 {
			u.User, u.Host = host[:at], host[at+1:]
		}
	}
	u.Host = strings.TrimSuffix(strings.ToLower(u.Host), ".")
	if !plainWord().MatchString(u.Host) || u.Scheme == "ssh" && u.User != "" && !plainWord().MatchString(u.User) {
		return URL{}, errors.New("the remote's host or user is not a plain name")
	}
	if u.Repository() == "" || strings.HasPrefix(u.Path, "-") || strings.ContainsFunc(u.Path, func(r rune) bool { return r < ' ' || r == 0x7f }) {
		return URL{}, errors.New("the remote's URL names no repository")
	}
	return u, nil
}

// Repository is the path without the slashes around it or a final ".git".
func (u URL) Repository() string { return strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git") }

// Authority is the host, and the port if the URL has one.
func (u URL) Authority() string {
	return strings.TrimSuffix(net.JoinHostPort(u.Host, strconv.Itoa(int(u.Port))), ":0")
}

// String gives the URL without anything that could be a secret.
func (u URL) String() string {
	out := url.URL{Scheme: u.Scheme, Host: u.Authority(), Path: u.Path}
	if u.Scheme != "ssh" {
		return out.String()
	}
	if u.User != "" {
		out.User = url.User(u.User)
	}
	// In a URL, git takes /~ for ~.
	if strings.HasPrefix(u.Path, "/") && !strings.HasPrefix(u.Path, "/~") || u.Port != 0 || strings.Contains(u.Host, ":") {
		return out.String()
	}
	return strings.TrimPrefix(u.User+"@", "@") + u.Host + ":" + u.Path
}

// Same reports whether two URLs reach one repository in one way.
func (u URL) Same(other URL) bool {
	if u.Scheme == "ssh" && (u.User != other.User || strings.HasPrefix(u.Path, "/") != strings.HasPrefix(other.Path, "/")) {
		return false
	}
	return u.Scheme == other.Scheme && u.Host == other.Host && u.Port == other.Port && u.Repository() == other.Repository()
}

// Listed gives the URLs of the remotes and submodules in settings, as written.
func Listed(settings []gitconfig.Entry) (urls []string) {
	for _, e := range settings {
		section, _, name := e.Parts()
		if (section == "remote" || section == "submodule") && (name == "url" || name == "pushurl") {
			urls = append(urls, e.Value)
		}
	}
	return urls
}

// Rewritten gives the URLs that git would use for raw, to fetch and to push,
// after the insteadOf rules in settings.
func Rewritten(raw string, settings []gitconfig.Entry) []string {
	rewrite := func(rule string) (result string) {
		longest := -1
		for _, e := range settings {
			section, base, name := e.Parts()
			if section == "url" && name == rule && strings.HasPrefix(raw, e.Value) && len(e.Value) > longest {
				result, longest = base+raw[len(e.Value):], len(e.Value)
			}
		}
		return result
	}
	urls := []string{cmp.Or(rewrite("insteadof"), raw)}
	if push := rewrite("pushinsteadof"); push != "" {
		urls = append(urls, push)
	}
	return urls
}
