package scrub

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

// wholeWordBelow is the length under which a value is hidden only as a whole word.
const wholeWordBelow = 8

// setting reports whether value is a switch or a small number.
func setting(value string) bool {
	switch strings.ToLower(value) {
	case "true", "false", "yes", "no", "on", "off", "none", "null", "nil", "undefined", "enabled", "disabled", "auto", "always", "never":
		return true
	}
	return len(value) < 6 && digits.all(value)
}

// plain reports whether hiding value everywhere would wreck a log and protect
// nothing: a setting, a short word, or a stock password.
func plain(value string) bool {
	if len(value) < 4 || setting(value) || len(value) < 6 && strings.Trim(value, "abcdefghijklmnopqrstuvwxyz") == "" {
		return true
	}
	switch strings.ToLower(value) {
	case "password", "secret", "default", "example", "testing", "postgres", "localhost", "development", "production", "/tmp", "/dev/null":
		return true
	}
	return false
}

func literals(values []string) (patterns []pattern) {
	var all []string
	for _, value := range values {
		all = append(all, spellings(value)...)
	}
	slices.Sort(all)
	for _, s := range slices.Compact(all) {
		patterns = append(patterns, pattern{anchor: s, literal: true, match: func(text []byte, i int, final bool) finding {
			end := i + len(s)
			if len(s) < wholeWordBelow {
				if end == len(text) && !final {
					return finding{undecided: true}
				}
				if !startsWord(text, i) || end < len(text) && alnum.has(text[end]) {
					return finding{}
				}
			}
			return finding{from: i, to: end}
		}})
	}
	return patterns
}

// spellings gives the forms in which value may turn up in a log.
func spellings(value string) []string {
	value = strings.TrimSpace(value)
	if plain(value) {
		return nil
	}
	forms := []string{value, url.QueryEscape(value)}
	if !token68.all(value) {
		for _, html := range []bool{true, false} {
			var b bytes.Buffer
			enc := json.NewEncoder(&b)
			enc.SetEscapeHTML(html)
			_ = enc.Encode(value) // a string always encodes
			forms = append(forms, b.String()[1:b.Len()-2])
		}
	}
	if strings.Contains(value, "\n") {
		// A terminal turns LF into CRLF, and a logger puts a prefix on each line.
		forms = append(forms, strings.ReplaceAll(value, "\n", "\r\n"))
		for line := range strings.Lines(value) {
			line = strings.TrimSpace(line)
			if len(line) >= wholeWordBelow && !plain(line) && !strings.HasPrefix(line, pemRule) {
				forms = append(forms, line)
			}
		}
	}
	if len(value) >= 12 {
		// Inside a longer base64 text, such as a Basic header, a value starts
		// at one of three offsets. Only whole groups are the same every time.
		for skip := range 3 {
			whole := value[skip:]
			forms = append(forms, base64.StdEncoding.EncodeToString([]byte(whole[:len(whole)/3*3])))
		}
	}
	return forms
}
