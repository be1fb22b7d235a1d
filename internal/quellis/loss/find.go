package loss

import (
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/quellis/change"
	"example.com/crate/internal/quellis/pattern"
	"example.com/crate/internal/shell"
)

// A candidate is a file as find's tests see it.
type candidate struct {
	fs.DirEntry
	// path is as find would print it, and abs is where it is.
	path, abs     string
	taken, pruned bool
}

type test func(*candidate) bool

// A finder reads find's expression.
type finder struct {
	dir                string
	args               []string
	minDepth, maxDepth int
	// acts says that the expression has an action, and so prints nothing by itself.
	acts bool
	// unknown says that it has a test that can't be followed.
	unknown bool
	nesting int
}

// find lists what a find command selects, of the files that could be lost and the
// folders above them. The rest of the tree is not listed a second time.
func (l *look) find(c *shell.Command) (names []string) {
	args := c.Args[1:]
	for len(args) > 0 && slices.Contains([]string{"-L", "-H", "-P", "-E", "-x"}, args[0]) {
		args = args[1:]
	}
	var roots []string
	for ; len(args) > 0 && !strings.HasPrefix(args[0], "-") && args[0] != "(" && args[0] != "!"; args = args[1:] {
		if c.IsGlob(args[0]) {
			roots = append(roots, expand(paths.From(c.Dir, args[0]), true)...)
		} else {
			roots = append(roots, args[0])
		}
	}
	if len(args) == len(c.Args)-1 {
		roots = []string{"."}
	}
	f := finder{dir: c.Dir, args: args, maxDepth: math.MaxInt}
	matches := f.either()
	if f.unknown {
		return nil
	}
	matters := map[string]bool{}
	var visit func(file *candidate, depth int)
	visit = func(file *candidate, depth int) {
		if depth >= f.minDepth && (matches(file) && !f.acts || file.taken) {
			names = append(names, file.path)
		}
		if !file.IsDir() || file.pruned || depth >= f.maxDepth || l.over() {
			return
		}
		entries, _ := os.ReadDir(file.abs) // find can't list it either
		for _, e := range entries {
			abs := filepath.Join(file.abs, e.Name())
			if matters[abs] || strings.Contains(abs, "/.git/objects") {
				visit(&candidate{DirEntry: e, path: strings.TrimSuffix(file.path, "/") + "/" + e.Name(), abs: abs}, depth+1)
			}
		}
	}
	for _, root := range roots {
		abs := change.Real(paths.From(c.Dir, root))
		for _, path := range l.atStake(abs, func() { l.walk(abs, removal(swept)) }) {
			for path = paths.From(abs, path); !matters[path]; path = filepath.Dir(path) {
				matters[path] = true
			}
		}
		if info, err := os.Stat(abs); err == nil {
			visit(&candidate{DirEntry: fs.FileInfoToDirEntry(info), path: root, abs: abs}, 0)
		}
	}
	return names
}

func (f *finder) next() string {
	if len(f.args) == 0 {
		return ""
	}
	word := f.args[0]
	f.args = f.args[1:]
	return word
}

func (f *finder) at(words ...string) bool {
	return len(f.args) > 0 && slices.Contains(words, f.args[0])
}

// either reads alternatives, each a row of tests, up to a closing bracket.
func (f *finder) either() test {
	rows := [][]test{nil}
	for len(f.args) > 0 && !f.at(")") {
		if f.at("-o", "-or") {
			f.next()
			rows = append(rows, nil)
		}
		rows[len(rows)-1] = append(rows[len(rows)-1], f.one())
	}
	return func(c *candidate) bool {
		return slices.ContainsFunc(rows, func(row []test) bool {
			return !slices.ContainsFunc(row, func(t test) bool { return !t(c) })
		})
	}
}

func always(*candidate) bool { return true }

func (f *finder) one() test {
	const maxNesting = 64
	f.nesting++
	defer func() { f.nesting-- }()
	if f.nesting > maxNesting {
		f.args = nil
	}
	switch word := f.next(); word {
	case "(":
		inner := f.either()
		f.next()
		return inner
	case "!", "-not":
		inner := f.one()
		return func(c *candidate) bool { return !inner(c) }
	case "-a", "-and", "-depth", "-xdev", "-mount", "-true":
	case "-maxdepth":
		f.maxDepth, _ = strconv.Atoi(f.next())
	case "-mindepth":
		f.minDepth, _ = strconv.Atoi(f.next())
	case "-prune":
		return func(c *candidate) bool { c.pruned = true; return true }
	case "-exec", "-execdir", "-ok", "-okdir", "-delete", "-print", "-print0":
		if strings.Contains(word, "-exec") || strings.Contains(word, "-ok") {
			// A command's exit code decides for the action after it.
			f.unknown = f.unknown || f.at("grep", "test", "[")
			for len(f.args) > 0 && !f.at(";", "+") {
				f.next()
			}
			f.next()
		}
		f.acts = true
		return func(c *candidate) bool { c.taken = true; return true }
	case "-empty": // in which nothing is lost
		return func(c *candidate) bool {
			info, err := c.Info()
			return err == nil && info.Size() == 0 && !c.IsDir()
		}
	default:
		return f.valued(word, f.next())
	}
	return always
}

// valued reads a test that takes a value.
func (f *finder) valued(word, value string) test {
	switch word {
	case "-name":
		return func(c *candidate) bool { return pattern.Word(value, c.Name()) }
	case "-iname":
		return func(c *candidate) bool { return pattern.Word(strings.ToLower(value), strings.ToLower(c.Name())) }
	case "-path", "-wholename", "-ipath":
		return func(c *candidate) bool { return pattern.Word(value, c.path) }
	case "-regex":
		if re, err := regexp.Compile("^(?:" + strings.NewReplacer(`\(`, "(", `\)`, ")", `\|`, "|").Replace(value) + ")$"); err == nil {
			return func(c *candidate) bool { return re.MatchString(c.path) }
		}
	case "-newer":
		if mark, err := os.Stat(paths.From(f.dir, value)); err == nil {
			return compare("+0", func(info fs.FileInfo) int64 { return int64(info.ModTime().Sub(mark.ModTime())) })
		}
	case "-regextype":
		return always
	case "-type":
		return func(c *candidate) bool { return value == "d" && c.IsDir() || value == "f" && c.Type().IsRegular() }
	case "-mtime", "-mmin":
		unit := map[string]time.Duration{"-mtime": 24 * time.Hour, "-mmin": time.Minute}[word]
		return compare(value, func(info fs.FileInfo) int64 { return int64(time.Since(info.ModTime()) / unit) })
	case "-size":
		number := strings.TrimRight(value, "ckMG")
		unit := map[string]int64{"": 512, "c": 1, "k": 1 << 10, "M": 1 << 20, "G": 1 << 30}[value[len(number):]]
		return compare(number, func(info fs.FileInfo) int64 { return (info.Size() + unit - 1) / max(unit, 1) })
	}
	f.unknown = true
	return always
}

// compare reads find's +N, -N and N.
func compare(value string, measure func(fs.FileInfo) int64) test {
	n, _ := strconv.ParseInt(strings.TrimLeft(value, "+-"), 10, 64)
	return func(c *candidate) bool {
		info, err := c.Info()
		switch {
		case err != nil:
			return false
		case strings.HasPrefix(value, "+"):
			return measure(info) > n
		case strings.HasPrefix(value, "-"):
			return measure(info) < n
		}
		return measure(info) == n
	}
}
