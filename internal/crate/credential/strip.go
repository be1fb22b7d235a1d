package credential

import (
	"slices"
	"strings"

	"example.com/crate/pkg/scrub"
)

// Held reports whether the text of a settings file holds a credential.
func Held(text string) bool { return Strip(text) != text }

// Strip returns the text of a settings file without its credentials. It knows
// what INI, TOML, YAML, properties and XML files have in common, and would
// rather drop a harmless setting than keep a secret.
func Strip(text string) string {
	xml := strings.HasPrefix(strings.TrimSpace(text), "<")
	if xml {
		text = emptyElements(text)
	}
	var kept strings.Builder
	var setting string
	for line := range strings.Lines(text) {
		setting += line
		if goesOn(setting) {
			continue
		}
		setting = dropUserInfo(setting)
		switch {
		case xml:
			kept.WriteString(redact(setting))
		case !labelled(setting) && !shaped(setting):
			kept.WriteString(setting)
		case strings.HasPrefix(setting, "["): // the lines below stay in their section
			header, _, _ := strings.Cut(setting, "]")
			kept.WriteString(redact(header) + "]\n")
		}
		setting = ""
	}
	return kept.String()
}

// goesOn reports whether a setting continues on the next line. One that never
// ends is dropped.
func goesOn(setting string) bool {
	const longest = 16 << 10
	return len(setting) < longest && (strings.HasSuffix(setting, "\\\n") || strings.HasSuffix(setting, "\\\r\n") ||
		strings.Count(setting, `"""`)%2 == 1 || strings.Contains(setting, "-----BEGIN") && !strings.Contains(setting, "-----END"))
}

// shaped judges the name and the value apart, since the names are labelled's to judge.
func shaped(setting string) bool {
	name, value, _ := strings.Cut(setting, "=")
	return redact(name) != name || redact(value) != value
}

// redact hides well-known token shapes. They are all long, so most files never
// pay for a Redactor's tables.
func redact(text string) string {
	const shortestToken = 20
	run := 0
	for _, c := range []byte(text) {
		run++
		if !isWordByte(c) {
			run = 0
		} else if run == shortestToken {
			return shapes.String(text)
		}
	}
	return text
}

var shapes = new(scrub.Redactor)

func isWordByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' || c == '-'
}

// labelled reports whether a telling name is given a value in the line: as its
// first word, or before any "=" or ":".
func labelled(line string) bool {
	line = strings.TrimSpace(line)
	if first, _, more := strings.Cut(line, " "); more && !strings.ContainsAny(first, "=[") && telling(first) {
		return true
	}
	for i, c := range []byte(line) {
		if c == '=' || c == ':' {
			if telling(line[max(i-64, 0):i]) {
				return true
			}
		}
	}
	return false
}

// telling reports whether the last word of text names a credential.
func telling(text string) bool {
	text = strings.TrimRight(text, " \t\"'")
	start := len(text)
	for start > 0 && isWordByte(text[start-1]) {
		start--
	}
	word := strings.ToLower(text[start:])
	if word == "signingkey" || word == "always-auth" { // git's is a key's id
		return false
	}
	return slices.ContainsFunc([]string{"token", "secret", "password", "passwd", "passphrase", "authident", "authorization", "cookie"},
		func(part string) bool { return strings.Contains(word, part) }) ||
		slices.ContainsFunc([]string{"key", "auth", "pass", "extraheader"},
			func(end string) bool { return strings.HasSuffix(word, end) })
}

// dropUserInfo takes "user:password@" and "token@" out of URLs, but not ssh's "git@".
func dropUserInfo(line string) string {
	var b strings.Builder
	for {
		before, rest, found := strings.Cut(line, "://")
		b.WriteString(before)
		if !found {
			return b.String()
		}
		b.WriteString("://")
		authority := rest
		if end := strings.IndexAny(rest, "/ \t\"'<\n"); end >= 0 {
			authority = rest[:end]
		}
		if at := strings.LastIndexByte(authority, '@'); at >= 0 && (!strings.HasSuffix(before, "ssh") || strings.Contains(authority[:at], ":")) {
			rest = rest[at+1:]
		}
		line = rest
	}
}

// emptyElements empties comments, each XML element with a telling name, and Maven's
// servers, whose headers may carry a token under any name.
func emptyElements(text string) string {
	var b strings.Builder
	for {
		before, rest, found := strings.Cut(text, "<")
		b.WriteString(before)
		if !found {
			return b.String()
		}
		b.WriteByte('<')
		text = rest
		if strings.HasPrefix(rest, "!--") { // it may hold an old password, or a lone tag
			_, text, _ = strings.Cut(rest, "-->")
			b.WriteString("!-- -->")
			continue
		}
		name := rest[:max(strings.IndexAny(rest, "> \t\r\n<"), 0)]
		if name == "servers" || telling(name) && name[0] != '/' {
			if tag, _, _ := strings.Cut(rest, ">"); !strings.HasSuffix(tag, "/") {
				_, text, _ = strings.Cut(rest, "</"+name+">")
				b.WriteString(name + "></" + name + ">")
			}
		}
	}
}
