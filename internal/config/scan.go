package config

import (
	"bytes"
	"fmt"
	"strings"
)

// Place returns "name:line" for the line that sets key, or name alone. The
// decoder keeps positions to itself, so each part of the key is looked for in
// turn, from the line of the one before.
func Place(name string, data []byte, key ...string) string {
	number := 0
	for line := range strings.Lines(string(data)) {
		number++
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		for len(key) > 0 && holdsKey(line, key[0]) {
			key = key[1:]
		}
		if len(key) == 0 {
			return fmt.Sprintf("%s:%d", name, number)
		}
	}
	return name
}

func holdsKey(line, part string) bool {
	header := strings.HasPrefix(strings.TrimSpace(line), "[")
	if !header {
		line = line[:max(strings.LastIndexByte(line, '='), 0)]
	}
	for field := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune("[]{},.=", r) }) {
		if strings.EqualFold(strings.Trim(field, " \t\"'"), part) {
			return true
		}
	}
	return false
}

// tooDeep returns the first line that nests brackets or dotted keys past
// MaxDepth, or 0. The decoder's time and memory grow with the square of both.
func tooDeep(data []byte) int {
	var outer []int // the depth at each open bracket
	depth := 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '#':
			for i+1 < len(data) && data[i+1] != '\n' {
				i++
			}
		case '"', '\'':
			i = stringEnd(data, i)
		case '[', '{':
			depth++
			outer = append(outer, depth)
		case '.':
			depth++
		case ']', '}':
			outer = outer[:max(len(outer)-1, 0)]
		case ',', '\n':
			depth = 0
			if len(outer) > 0 {
				depth = outer[len(outer)-1]
			}
		}
		if depth > MaxDepth {
			return 1 + bytes.Count(data[:i], []byte("\n"))
		}
	}
	return 0
}

// stringEnd returns the index of the last byte of the string that opens at start.
func stringEnd(data []byte, start int) int {
	quote := data[start]
	fence := []byte{quote, quote, quote}
	if !bytes.HasPrefix(data[start:], fence) {
		fence = fence[:1]
	}
	for i := start + len(fence); i < len(data); i++ {
		if data[i] == '\\' && quote == '"' {
			i++
		} else if data[i] == quote && bytes.HasPrefix(data[i:], fence) {
			for len(fence) > 1 && i+3 < len(data) && data[i+3] == quote {
				i++ // a long string may end in its own quote
			}
			return i + len(fence) - 1
		}
	}
	return len(data) - 1
}
