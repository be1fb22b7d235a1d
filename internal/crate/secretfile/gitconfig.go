package secretfile

import (
	"path/filepath"
	"strings"

	"example.com/crate/internal/git/gitconfig"
	"example.com/crate/internal/text"
	"example.com/crate/internal/tree"
)

// tokenLength is the length from which a user name with no password is taken for a token.
const tokenLength = 20

// CleanGitConfig returns a git config file less the credentials that it holds, as
// CI checkouts and clones by token leave them. It reports false if there are none.
// The file cannot simply be hidden, since git stops without it.
func CleanGitConfig(path string) (clean []byte, found bool) {
	dir, err := tree.Open(filepath.Dir(path))
	if err != nil {
		return nil, false
	}
	defer dir.Close()
	data, _ := dir.ReadFile(filepath.Base(path), gitconfig.MaxSize)
	entries, _ := gitconfig.Parse(data)
	var kept []gitconfig.Entry
	for _, e := range entries {
		if _, subsection, name := e.Parts(); isCredential(name, e.Value) || withoutLogin(subsection) != subsection {
			found = true
			continue
		}
		value := withoutLogin(e.Value)
		found = found || value != e.Value
		e.Value = value
		kept = append(kept, e)
	}
	if !found {
		return nil, false
	}
	return gitconfig.Append(nil, kept), true
}

// isCredential is narrow, since a config that is taken to hold one cannot be written during a run.
func isCredential(name, value string) bool {
	switch {
	case value == "" || value == "true" || value == "false":
		return false
	case name == "helper":
		return strings.Contains(value, "password=") && !strings.Contains(value, "password=$")
	}
	return text.EndsInAny(name, "extraheader", "token", "secret", "password", "smtppass", "apikey", "api-key") || name == "pass"
}

// withoutLogin takes a password or a token out of a URL.
func withoutLogin(url string) string {
	scheme, rest, _ := strings.Cut(url, "://")
	authority, _, _ := strings.Cut(rest, "/")
	end := strings.LastIndexByte(authority, '@')
	if end < 0 {
		return url
	}
	if login := authority[:end]; strings.Contains(login, ":") || len(login) >= tokenLength && strings.HasSuffix(strings.TrimSuffix(scheme, "s"), "http") {
		return scheme + "://" + rest[end+1:]
	}
	return url
}
