package login

import (
	"fmt"
	"path/filepath"
	"strings"
)

// A netrc holds the login of each machine. The default entry is left out, since it names no host.
type netrc map[string]Secret

func (f *finder) netrc() netrc {
	for _, file := range f.read("$NETRC", "~/.netrc") {
		return parseNetrc(file.text)
	}
	return nil
}

func parseNetrc(text string) netrc {
	var words []string
	inMacro := false
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		inMacro = len(fields) > 0 && (inMacro || fields[0] == "macdef")
		if !inMacro && len(fields) > 0 && !strings.HasPrefix(fields[0], "#") {
			words = append(words, fields...)
		}
	}
	logins := netrc{}
	entry := map[string]string{}
	finish := func() {
		machine := strings.ToLower(entry["machine"])
		if _, known := logins[machine]; !known && machine != "" && entry["password"] != "" {
			logins[machine] = pair(entry["login"], entry["password"])
		}
		clear(entry)
	}
	for i := 0; i < len(words); i++ {
		key := words[i]
		if key == "machine" || key == "default" {
			finish()
		}
		if (key == "machine" || key == "login" || key == "password" || key == "account") && i+1 < len(words) {
			i++
			entry[key] = unquote(words[i])
		}
	}
	finish()
	return logins
}

func unquote(word string) string {
	if len(word) >= 2 && (word[0] == '"' || word[0] == '\'') && word[len(word)-1] == word[0] {
		return word[1 : len(word)-1]
	}
	return word
}

// find gives the login of the first of the names that has one.
func (n netrc) find(names ...string) (Secret, bool) {
	for _, name := range names {
		if secret, ok := n[name]; ok {
			return secret, true
		}
	}
	return Secret{}, false
}

// offerNetrc gives the command a netrc with a login's stand-in. Some tools look a host up with its port.
func (f *finder) offerNetrc(l *Login) {
	for _, machine := range []string{l.Host.String(), l.Host.Name} {
		f.Files["netrc"] += fmt.Sprintf("machine %s login crate password %s\n", machine, l.StandIn)
	}
	f.Env["NETRC"] = filepath.Join(f.Dir, "netrc")
}
