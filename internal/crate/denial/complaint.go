package denial

import (
	"slices"
	"strings"

	"example.com/crate/pkg/record"
)

// Bounds on the work that a command's output can cause.
const (
	maxLine       = 8 << 10
	maxComplaints = 200
	maxNames      = 24
)

// An errorKind groups the error numbers that have the same causes.
type errorKind string

const (
	refused  errorKind = "refused"   // EACCES, EPERM
	readOnly errorKind = "read-only" // EROFS, EXDEV
	busy     errorKind = "busy"      // EBUSY, which a mount point gives
	missing  errorKind = "missing"   // ENOENT
	special  errorKind = "special"   // git, of the device that masks a hidden file
)

// A complaint is one error message that may be the sandbox's doing.
type complaint struct {
	kind errorKind
	// names are what may be the path in question, the likeliest first.
	names []string
	// access is "" if the message does not tell.
	access record.Access
	// removes marks a change to the folder that holds the path.
	removes bool
	// shell marks bash's message, which is the same for <, > and running a file.
	shell bool
	// dir is the folder that make had entered.
	dir string
}

// splitLines returns the lines of output, without a terminal's escapes.
func splitLines(output []byte) []string {
	var lines []string
	for line := range strings.FieldsFuncSeq(string(output), func(r rune) bool { return r == '\n' || r == '\r' }) {
		parts := strings.Split(line[:min(len(line), maxLine)], "\x1b[")
		for i := 1; i < len(parts); i++ {
			parts[i] = parts[i][strings.IndexFunc(parts[i], func(r rune) bool { return r >= '@' && r <= '~' })+1:]
		}
		line = strings.TrimSpace(strings.Join(parts, ""))
		if line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func complaints(lines []string) []complaint {
	var found []complaint
	dir := ""
	seen := map[string]bool{}
	for i, line := range lines {
		if _, entered, ok := strings.Cut(line, ": Entering directory "); ok {
			dir = strings.Trim(entered, "'`")
		}
		lower := asciiLower(line)
		// A tool that only warns has carried on, so something else made it fail.
		if seen[line] || strings.HasPrefix(lower, "warning") && !strings.Contains(lower, "unable to access") {
			continue
		}
		if kind, at := errorIn(lower); at >= 0 {
			c := parse(lines[max(i-12, 0):i], line, at, lines[i+1:min(i+7, len(lines))])
			c.kind, c.dir = kind, dir
			found, seen[line] = append(found, c), at > 0
		}
	}
	return found[max(len(found)-maxComplaints, 0):]
}

// errorIn finds an error's wording in a line, and gives its index or -1.
func errorIn(lower string) (errorKind, int) {
	for _, e := range known.Errors {
		for _, wording := range e.Wordings {
			if at := strings.Index(lower, wording); at >= 0 {
				return e.Kind, at
			}
		}
	}
	return "", -1
}

// parse reads a line whose error wording starts at the index at.
func parse(before []string, line string, at int, after []string) complaint {
	if last := len(before) - 1; last > 0 && before[last] == "Caused by:" { // Cargo and other Rust tools
		line = before[last-1] + ": " + line
		at += len(before[last-1]) + 2
	}
	c := complaint{names: names(line, at)}
	c.access, c.removes = intent(line, c.names)
	switch {
	case c.access != "":
	case strings.Contains(line, "[Errno "):
		c.access, c.removes = pythonIntent(before)
	case strings.Contains(line, "Exception") || strings.Contains(line, "Error: E"): // a stack trace follows
		c.access, c.removes = intent(strings.Join(after, " "), nil)
	default:
		program, rest, _ := strings.Cut(line, ": ")
		c.shell = strings.HasPrefix(rest, "line ") || program == "zsh"
		if strings.HasSuffix(program, "bash") && !c.shell && strings.Contains(rest, "/.") {
			c.names = nil // a start-up file, which bash does without
		}
	}
	return c
}

// pythonIntent reads the source lines of a traceback.
func pythonIntent(traceback []string) (record.Access, bool) {
	for _, line := range slices.Backward(traceback) {
		if strings.HasPrefix(line, "Traceback") {
			break
		}
		if _, function, ok := strings.Cut(line, ", in "); ok && strings.HasPrefix(line, "File ") {
			line = function
		} else if opensForWriting(line) {
			return record.Write, false
		}
		if access, removes := intent(line, quoted(line)); access != "" {
			return access, removes
		}
	}
	return "", false
}

func opensForWriting(code string) bool {
	return strings.Contains(code, "open(") && slices.ContainsFunc(quoted(code), func(mode string) bool {
		mode = strings.TrimRight(mode, `\`)
		return len(mode) <= 3 && strings.Trim(mode, "rwaxbt+") == "" && strings.ContainsAny(mode, "wax+")
	})
}

// intent looks for a telling verb among the words that are not part of a path.
func intent(line string, names []string) (access record.Access, removes bool) {
	for _, name := range names {
		if strings.ContainsAny(name, "/.") && !strings.Contains(name, " ") || strings.Contains(line, "'"+name+"'") {
			line = strings.ReplaceAll(line, name, "")
		}
	}
	line = strings.ReplaceAll(asciiLower(line), "read-only", "write")
	words := strings.FieldsFunc(line, func(r rune) bool { return r < 'a' || r > 'z' })
	says := func(stems []string) bool {
		return slices.ContainsFunc(words, func(word string) bool {
			return slices.ContainsFunc(stems, func(stem string) bool {
				return word == stem || len(stem) > 3 && strings.HasPrefix(word, stem) && word != "accessdeniedexception"
			})
		})
	}
	switch {
	case strings.Contains(line, "for reading"):
		return record.Read, false
	case says(known.Removing):
		return record.Write, true
	case says(known.Writing):
		return record.Write, false
	case says(known.Reading):
		return record.Read, false
	}
	return "", false
}

// names returns what may be the path that a line complains of: quoted text,
// then the field just before the error's wording, then the one after it.
func names(line string, at int) []string {
	found := quoted(line)
	lead := strings.TrimRight(line[:at], " :([,")
	if fields := strings.Split(lead, ": "); len(fields) > 1 || strings.ContainsAny(lead, " /") {
		found = append(found, endings(fields[len(fields)-1])...)
		if len(fields) > 2 && strings.HasPrefix(fields[len(fields)-1], "Cannot ") { // tar
			found = append(found, fields[len(fields)-2])
		}
		if len(fields) > 2 && strings.Contains(fields[len(fields)-1], "shared object") || strings.HasSuffix(lead, "bad interpreter") {
			found = append(found, fields[max(len(fields)-2, 0)])
		}
	}
	if _, tail, ok := strings.Cut(line[at:], ": "); ok {
		found = append(found, strings.Split(tail, " -> ")...)
	}
	for word := range strings.FieldsSeq(line[at:]) {
		if strings.HasPrefix(strings.TrimLeft(word, "."), "/") {
			found = append(found, strings.TrimRight(word, ".,:;)"))
		}
	}
	found = slices.DeleteFunc(found, func(name string) bool { return name == "" || strings.Contains(name, "://") })
	return found[:min(len(found), maxNames)]
}

// endings returns the ways in which a field such as "open /a b/c" can end in a path.
func endings(field string) []string {
	if strings.ContainsAny(field, "'\"‘`") {
		return nil
	}
	words := strings.Split(field, " ")
	var paths []string
	for i, word := range words[:min(len(words), maxNames)] {
		if strings.Contains(word, "/") {
			paths = append(paths, strings.Join(words[i:], " "), word)
		}
	}
	if len(paths) == 0 || !strings.Contains(words[0], "/") {
		paths = append(paths, words[len(words)-1])
	}
	return paths
}

// quoted returns the pieces of a line that stand in any kind of quotes.
func quoted(line string) []string {
	var found []string
	for _, pair := range [][2]string{{"'", "'"}, {`"`, `"`}, {"‘", "’"}, {"`", "`"}, {"`", "'"}} {
		for from := 0; len(found) < maxNames; {
			i := strings.Index(line[from:], pair[0])
			if i < 0 {
				break
			}
			from += i + len(pair[0])
			if open := from - len(pair[0]); open > 0 && isLetter(line[open-1]) && !strings.HasSuffix(line[:open], " b") {
				continue // can't
			}
			if inside, _, closed := strings.Cut(line[from:], pair[1]); closed {
				found = append(found, inside)
				from += len(inside) + len(pair[1])
			}
		}
	}
	return found
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// asciiLower keeps every index, which strings.ToLower does not.
func asciiLower(s string) string {
	b := []byte(s)
	for i, c := range b {
		if isLetter(c) {
			b[i] |= 0x20
		}
	}
	return string(b)
}
