package scrub

import (
	"bytes"
	"slices"
	"strings"

	"example.com/crate/internal/text"
)

// maxPeek is how much of a value is read to judge it.
const maxPeek = 32

// labelPatterns find values by what they are called: DB_PASSWORD=x,
// "api_key": "x", --token x, Authorization: Basic x.
func labelPatterns() (patterns []pattern) {
	for _, word := range []string{"token", "secret", "pass", "pwd", "key", "auth"} {
		patterns = append(patterns, pattern{anchor: word, anyCase: true, match: matchLabel})
	}
	for _, name := range secretParameters {
		patterns = append(patterns,
			pattern{anchor: "?" + name + "=", match: matchParameter},
			pattern{anchor: "&" + name + "=", match: matchParameter})
	}
	return append(patterns, pattern{anchor: "cookie", anyCase: true, match: matchCookie})
}

// secretParameters name a secret in a URL's query, though not in other text.
var secretParameters = []string{"key", "auth", "pass", "pw", "otp", "jwt", "sig", "signature", "Signature", "X-Amz-Signature", "X-Goog-Signature"}

// matchParameter finds the value in ?key=VALUE.
func matchParameter(text []byte, i int, final bool) finding {
	from := i + bytes.IndexByte(text[i:], '=') + 1
	c := cursor{text: text, at: from}
	value := c.run(bareValue, maxPeek)
	if c.short && !final {
		return finding{undecided: true}
	}
	if len(value) == 0 || placeholder(value) || !random(value) && (len(value) < 6 || !digits.all(string(value))) {
		return finding{} // as in ?key=name
	}
	return finding{from: from, to: c.at, then: bareValue}
}

// matchCookie finds all that follows the first name in a Cookie or Set-Cookie header.
func matchCookie(text []byte, i int, final bool) finding {
	c := cursor{text: text, at: i + len("cookie")}
	var value []byte
	if c.take(":") != 0 {
		c.run(blanks, 16)
		if len(c.run(dotted, 2*maxPeek)) > 0 && c.take("=") != 0 {
			value = c.run(headerValue, maxPeek)
		}
	}
	if c.short && !final {
		return finding{undecided: true}
	}
	if len(value) == 0 || placeholder(value) {
		return finding{}
	}
	return finding{from: c.at - len(value), to: c.at, then: headerValue}
}

// A cursor reads forward and remembers whether it ran out of text.
type cursor struct {
	text  []byte
	at    int
	short bool
}

// take steps over one byte if it is among set, and gives it or 0.
func (c *cursor) take(set string) byte {
	if c.at == len(c.text) {
		c.short = true
		return 0
	}
	if strings.IndexByte(set, c.text[c.at]) < 0 {
		return 0
	}
	c.at++
	return c.text[c.at-1]
}

// run steps over at most limit bytes of a class and gives them.
func (c *cursor) run(of *class, limit int) []byte {
	start := c.at
	c.at = of.end(c.text, start, limit)
	c.short = c.short || c.at == len(c.text)
	return c.text[start:c.at]
}

// quote steps over a quotation mark, if there is one, and gives the class of
// what it may enclose. JSON inside a JSON string has its marks escaped.
func (c *cursor) quote() *class {
	start := c.at
	switch c.take(`"'\`) {
	case '"':
		return doubleQuoted
	case '\'':
		return singleQuoted
	case '\\':
		if c.take(`"`) != 0 {
			return escapeQuoted
		}
	}
	c.at = start
	return bareValue
}

func matchLabel(text []byte, i int, final bool) finding {
	c := cursor{text: text, at: i}
	found := readLabelled(&c)
	if c.short && !final {
		return finding{undecided: true}
	}
	return found
}

func readLabelled(c *cursor) finding {
	start := c.at
	for stop := max(c.at-lookBehind+1, 0); start > stop && base64URL.has(c.text[start-1]); {
		start--
	}
	c.run(base64URL, maxPeek)
	label := c.text[start:c.at]
	quotedLabel := c.quote() != bareValue
	spaced := len(c.run(blanks, 16)) > 0
	sign := c.take("=:")
	flag := spaced && !quotedLabel && bytes.HasPrefix(label, []byte("--"))
	// Test logs and JSON are full of these two, so they are turned away early.
	if sign == 0 && !flag || bytes.EqualFold(label, []byte("key")) || bytes.EqualFold(label, []byte("pass")) {
		return finding{}
	}
	// NAME=value is an assignment for sure. The looser forms are also prose
	// and source code, so there the value must look the part.
	sure := sign == '=' && !spaced
	if !sure {
		c.run(blanks, 16)
	}
	of := c.quote()
	sure = sure || quotedLabel && of != bareValue
	from := c.at
	value := c.run(of, maxPeek)
	if len(value) == 0 || placeholder(value) || of == bareValue && code(label, value) || !secretLabel(string(label)) {
		return finding{}
	}
	if scheme, _, _ := bytes.Cut(value, []byte(" ")); authScheme(scheme) {
		c.at = from + len(scheme)
		if c.take(" ") == 0 {
			return finding{}
		}
		from, of, sure = c.at, token68, true
		value = c.run(of, maxPeek)
		if len(value) < 6 {
			return finding{}
		}
	}
	folder := value[0] == '/' && (!sure || bytes.EqualFold(bytes.TrimPrefix(label, []byte("OLD")), []byte("pwd")))
	if !folder && (sure && !setting(string(value)) || random(value) && !bytes.ContainsAny(value, "([")) {
		return finding{from: from, to: c.at, then: of}
	}
	return finding{}
}

// code reports whether label=value is an argument in a traceback's line of source.
func code(label, value []byte) bool {
	value = bytes.TrimRight(value, ",)")
	return bytes.EqualFold(value, label) || bytes.HasPrefix(value, []byte("self.")) || string(value) == "None"
}

func authScheme(word []byte) bool {
	return slices.Contains([]string{"basic", "bearer", "token", "negotiate"}, strings.ToLower(string(word)))
}

// secretLabel reports whether a flag, a key or a variable in running text names a secret.
func secretLabel(label string) bool {
	w := words(label)
	if len(w) == 0 {
		return false
	}
	last := w[len(w)-1]
	asVariable := len(w) > 1 && label == strings.ToUpper(label)
	switch {
	case text.EndsInAny(last, "PASSWORD", "PASSWD", "PASSPHRASE", "SECRET", "TOKEN", "APIKEY", "AUTHORIZATION") || last == "PWD":
		return true
	case last == "KEY" && len(w) > 1:
		return asVariable && secretName(label, "?") || slices.Contains(keyKinds, w[len(w)-2])
	case last == "PASS":
		return len(w) > 1 && asVariable
	case last == "AUTH":
		return strings.HasSuffix(strings.ToLower(label), "_auth") && (asVariable || label[0] == '_')
	}
	return asVariable && slices.Contains(w, "SECRET") && !slices.Contains(aboutSecrets, last)
}

// placeholder reports whether value stands for a secret without being one:
// $TOKEN, ${TOKEN}, {{token}}, <token>, %s, ****.
func placeholder(value []byte) bool {
	switch value[0] {
	case '$':
		return len(value) > 1 && (value[1] == '{' || value[1] == '(' || 'A' <= value[1] && value[1] <= 'Z' && string(bytes.ToUpper(value)) == string(value))
	case '{', '<':
		return bytes.ContainsAny(value, "}>") || len(value) <= 2
	case '=': // a comparison
		return true
	}
	return len(bytes.Trim(value, "*")) == 0 || string(value) == "%s" || bytes.HasPrefix(value, []byte(Marker))
}

// random reports whether value looks generated rather than like a word.
func random(value []byte) bool {
	var digit, upper, lower int
	for _, b := range value {
		switch {
		case digits.has(b):
			digit++
		case capitals.has(b):
			upper++
		case alnum.has(b):
			lower++
		}
	}
	return len(value) >= 7 && digit > 0 && upper+lower > 0 || len(value) >= 20 && upper*3 > len(value) && lower > 0
}
