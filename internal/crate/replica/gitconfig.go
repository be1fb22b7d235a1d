package replica

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/crate/internal/git/gitconfig"
	"example.com/crate/pkg/scrub"
)

// cleanConfig writes a git config anew, without credentials, comments, includes
// or what ties it to the place it came from.
func cleanConfig(entries []gitconfig.Entry) []byte {
	var kept []gitconfig.Entry
	for _, e := range entries {
		section, subsection, name := e.Parts()
		if dropsSetting(section, name) || withoutLogins(subsection) != subsection {
			continue
		}
		e.Value = withoutLogins(e.Value)
		if cleanText(e.Key+" = "+e.Value) == e.Key+" = "+e.Value {
			kept = append(kept, e)
		}
	}
	// A copy has new inodes. Told to go by size and mtime, git need not read every file again.
	kept = append(kept, gitconfig.Entry{Key: "core.checkstat", Value: "minimal"}, gitconfig.Entry{Key: "core.trustctime", Value: "false"})
	return gitconfig.Append(nil, kept)
}

func dropsSetting(section, name string) bool {
	switch section {
	case "", "credential", "include", "includeif", "sendemail", "imap", "maintenance":
		return true
	case "core":
		return slices.Contains([]string{"worktree", "bare", "askpass", "sshcommand", "gitproxy", "fsmonitor"}, name)
	case "extensions":
		return name == "worktreeconfig" || name == "relativeworktrees"
	case "alias":
		return false
	}
	return namesSecret(name)
}

// holdsCredential reports whether a git config has a login, a token or a setting named like one.
func holdsCredential(config []byte) bool {
	entries, _ := gitconfig.Parse(config)
	return cleanText(string(config)) != string(config) || slices.ContainsFunc(entries, func(e gitconfig.Entry) bool {
		_, _, name := e.Parts()
		return namesSecret(name)
	})
}

func namesSecret(name string) bool {
	if strings.HasSuffix(name, "key") || strings.HasSuffix(name, "auth") || name == "pat" {
		return name != "signingkey"
	}
	return slices.ContainsFunc([]string{"token", "secret", "pass", "credential", "header", "cookie", "sslcert"},
		func(word string) bool { return strings.Contains(name, word) })
}

// logins matches what stands before the host in a URL, or in a proxy's address,
// which needs no scheme. A bare user name stays only for ssh: elsewhere it is
// often a token.
var logins = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)((?:https?|ftps?|socks\w*)://)[^/\s]*@|(://[^/\s:@]*):[^/\s]*(@)|^[^/\s:@]+:[^/\s]*@`)
})

// queries matches a URL's query, which in a remote's address is a signature or a token.
var queries = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(://[^\s?]*)\?[^\s'"]*`) })

func withoutLogins(s string) string {
	if strings.Contains(s, "@") {
		s = logins().ReplaceAllString(s, "$1$2$3")
	}
	if strings.Contains(s, "?") {
		s = queries().ReplaceAllString(s, "$1")
	}
	return s
}

// cleanText takes the logins and well-known tokens out of text that git wrote.
func cleanText(s string) string { return scrub.NewRedactor().String(withoutLogins(s)) }
