// Package gitconfig reads and edits git's config files without running git.
// It follows git's grammar byte for byte: a line that the two read differently
// could hide a setting.
package gitconfig

import (
	"bytes"
	"fmt"
	"strings"
)

// MaxSize is the largest config file that callers read.
const MaxSize = 4 << 20

// An Entry is one setting.
type Entry struct {
	// Key is as git prints it: section and name in lower case, a subsection as written.
	Key   string
	Value string
	// Bare marks a name without "=", which means true.
	Bare bool
	// Start and End bound the entry in the file, its line end included.
	Start, End int
}

// Parts splits the key. A subsection may hold dots.
func (e Entry) Parts() (section, subsection, name string) {
	first, last := strings.IndexByte(e.Key, '.'), strings.LastIndexByte(e.Key, '.')
	if first < last {
		subsection = e.Key[first+1 : last]
	}
	return e.Key[:max(first, 0)], subsection, e.Key[last+1:]
}

// Last returns the value that counts for key, or "".
func Last(entries []Entry, key string) (value string) {
	for _, e := range entries {
		if e.Key == key {
			value = e.Value
		}
	}
	return value
}

// maxSection keeps memory linear, since each key repeats its section.
const maxSection = 4096

// Parse returns a file's entries in order. It follows no include.
func Parse(data []byte) ([]Entry, error) {
	p := parser{data: data, at: len(data) - len(bytes.TrimPrefix(data, []byte("\xef\xbb\xbf")))}
	// Git cuts a key or value short at a NUL, and never writes one.
	if i := bytes.IndexByte(data, 0); i >= 0 {
		return nil, p.bad(i)
	}
	var entries []Entry
	var section string
	for p.at < len(data) {
		start, ok := p.at, true
		switch c := p.next(); {
		case isSpace(c):
		case c == '#' || c == ';':
			p.skipLine()
		case c == '[':
			section, ok = p.section()
			ok = ok && section != "" && len(section) <= maxSection
			section += "."
		case isLetter(c):
			var e Entry
			e, ok = p.entry(section, start)
			entries = append(entries, e)
		default:
			ok = false
		}
		if !ok {
			return nil, p.bad(start)
		}
	}
	return entries, nil
}

type parser struct {
	data []byte
	at   int
}

func (p *parser) bad(at int) error {
	return fmt.Errorf("line %d is not git config", 1+bytes.Count(p.data[:at], []byte("\n")))
}

// next reads CRLF and the end of the file as a line feed.
func (p *parser) next() byte {
	if p.at == len(p.data) {
		return '\n'
	}
	c := p.data[p.at]
	p.at++
	if c == '\r' && p.at < len(p.data) && p.data[p.at] == '\n' {
		return p.next()
	}
	return c
}

func (p *parser) skipLine() {
	for c := p.next(); c != '\n'; {
		c = p.next()
	}
}

func (p *parser) section() (string, bool) {
	start := p.at
	c := p.next()
	for isKeyChar(c) || c == '.' {
		c = p.next()
	}
	if c == '\n' || c != ']' && !isSpace(c) {
		return "", false
	}
	name := bytes.ToLower(p.data[start : p.at-1])
	if c == ']' {
		return string(name), true
	}
	for isSpace(c) && c != '\n' {
		c = p.next()
	}
	if c != '"' {
		return "", false
	}
	name = append(name, '.')
	for c = p.next(); c != '"'; c = p.next() {
		if c == '\\' {
			c = p.next()
		}
		if c == '\n' {
			return "", false
		}
		name = append(name, c)
	}
	return string(name), p.next() == ']'
}

func (p *parser) entry(section string, start int) (e Entry, ok bool) {
	for p.at < len(p.data) && isKeyChar(p.data[p.at]) {
		p.at++
	}
	e = Entry{Key: section + strings.ToLower(string(p.data[start:p.at])), Start: start}
	c := p.next()
	for c == ' ' || c == '\t' {
		c = p.next()
	}
	switch c {
	case '\n':
		e.Bare, ok = true, true
	case '=':
		e.Value, ok = p.value()
	}
	e.End = p.at
	return e, ok
}

func (p *parser) value() (string, bool) {
	var value []byte
	quoted, solid := false, 0 // solid is the length without trailing blanks
	for {
		switch c := p.next(); {
		case c == '\n':
			return string(value[:solid]), !quoted
		case !quoted && (c == '#' || c == ';'):
			p.skipLine()
			return string(value[:solid]), true
		case !quoted && isSpace(c):
			if len(value) > 0 {
				value = append(value, c)
			}
			continue
		case c == '"':
			quoted = !quoted
		case c == '\\':
			c = p.next()
			if c != '\n' {
				i := strings.IndexByte(`tbn\"`, c)
				if i < 0 {
					return "", false
				}
				value = append(value, "\t\b\n\\\""[i])
			}
		default:
			value = append(value, c)
		}
		solid = len(value)
	}
}

func isSpace(c byte) bool   { return c == ' ' || c == '\t' || c == '\n' || c == '\r' }
func isLetter(c byte) bool  { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isKeyChar(c byte) bool { return isLetter(c) || '0' <= c && c <= '9' || c == '-' }
