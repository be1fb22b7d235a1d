package denial

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/tree"
	"example.com/crate/pkg/record"
)

// confirm finds the name in a complaint that the sandbox really refused.
func (j *Judge) confirm(c complaint) (record.Denial, bool) {
	for _, name := range c.names {
		path := j.locate(name, c.dir)
		if c.kind == missing {
			if d, ok := j.confirmMissing(c, name, path); ok {
				return d, true
			}
			continue
		}
		if c.kind == special {
			// Git names it from the top of the work tree.
			path = filepath.Join(j.in.Root, name)
			if slices.Contains(j.hidden, path) {
				d, ok := j.File(path, record.Read)
				d.Reason += "; add it to .gitignore, and git will pass over it"
				return d, ok
			}
			continue
		}
		if j.inPrivateTmp(filepath.Clean(path)) && c.kind != readOnly || strings.ContainsRune(path, 0) {
			continue
		}
		if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeSocket != 0 && c.kind == refused && !c.removes {
			return j.socket(path)
		}
		access, ok := j.accessOf(c, name, path)
		if !ok || c.kind == busy && !j.isProtected(j.resolve(path)) && !slices.Contains(j.hidden, j.resolve(path)) {
			continue
		}
		if d, ok := j.file(path, access, c.removes); ok {
			return d, true
		}
		// The message is about this file, so its other words are not paths.
		if exists(path) && !c.removes && c.kind != readOnly && len(c.names) > 1 && !strings.Contains(c.names[1], "/") {
			break
		}
	}
	return record.Denial{}, false
}

// locate makes a name absolute. The command may have changed folder, so the
// folders that it is known to have entered are tried too.
func (j *Judge) locate(name, entered string) string {
	if filepath.IsAbs(name) {
		return name
	}
	bases := []string{entered}
	for i, word := range j.words[:max(len(j.words)-1, 0)] {
		if word == "cd" || word == "-C" {
			bases = append(bases, j.words[i+1])
		}
	}
	for _, base := range bases {
		if base == "" {
			continue
		}
		if !filepath.IsAbs(base) {
			base = j.in.Cwd + "/" + base
		}
		if exists(base+"/"+name) || exists(base) && !exists(j.in.Cwd+"/"+name) {
			return base + "/" + name
		}
	}
	return j.in.Cwd + "/" + name
}

// accessOf decides what the command tried, where the message does not say.
func (j *Judge) accessOf(c complaint, name, path string) (record.Access, bool) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		// Only making a file can be refused for one that isn't there, and only
		// in a folder that is. A bare word must be vouched for by a verb.
		likely := c.access == record.Write || c.access == "" && exists(filepath.Dir(path)) && strings.ContainsAny(name, "/.")
		return record.Write, likely || c.shell || c.kind != refused
	case c.kind != refused:
		return record.Write, true
	case c.access != "":
		return c.access, true
	case j.redirected(name, ">") || j.writtenByCode(name):
		return record.Write, true
	case c.shell && (info.IsDir() || info.Mode()&0o111 != 0 || isScript(j.resolve(path)) || j.redirected(name, "<", "source", ".")):
		return record.Read, true
	case c.shell:
		return record.Write, true
	case j.readable(j.resolve(path)):
		return record.Write, info.Mode().IsRegular() && !isScript(j.resolve(path))
	}
	return record.Read, true
}

// redirected reports whether the command line has one of the operators just before name.
func (j *Judge) redirected(name string, operators ...string) bool {
	for i, word := range j.words {
		if i > 0 && filepath.Base(word) == filepath.Base(name) && slices.Contains(operators, j.words[i-1]) {
			return true
		}
	}
	return false
}

// writtenByCode reads a script given on the command line, which Python's
// traceback leaves out and Node's message does not describe.
func (j *Judge) writtenByCode(name string) bool {
	return slices.ContainsFunc(j.in.Command, func(arg string) bool {
		return (opensForWriting(arg) || strings.Contains(arg, "writeFile") || strings.Contains(arg, "appendFile")) &&
			strings.Contains(arg, filepath.Base(name))
	})
}

// isScript reports whether a file is meant to be run or sourced. Running one
// that lacks its execute bit gives the same message as a refused write.
func isScript(path string) bool {
	if ext := filepath.Ext(path); ext == ".sh" || ext == ".bash" || ext == ".env" {
		return true
	}
	dir, err := tree.Open(filepath.Dir(path))
	if err != nil {
		return false
	}
	defer dir.Close()
	f, err := dir.File(filepath.Base(path))
	if err != nil {
		return false
	}
	defer f.Close()
	var head [2]byte
	_, _ = f.Read(head[:])
	return string(head[:]) == "#!" || string(head[:]) == "\x7fE"
}

// confirmMissing explains a file that the host has and the command could not see.
func (j *Judge) confirmMissing(c complaint, name, path string) (record.Denial, bool) {
	p, clean := j.in.Plan, filepath.Clean(path)
	if paths.WithinAny(clean, j.hidden) {
		return j.File(clean, record.Read)
	}
	// A shell leaves a pattern as it is when it can't list the folder.
	if dir, pattern := filepath.Split(clean); strings.Contains(pattern, "*") {
		if matched, _ := filepath.Glob(clean); len(matched) > 0 {
			return j.File(dir, record.Read)
		}
	}
	if j.inPrivateTmp(clean) {
		if info, err := os.Stat(clean); err == nil && info.Mode()&fs.ModeSocket != 0 {
			return j.socket(clean)
		}
		writes := c.access == record.Write || j.redirected(name, ">") || j.writtenByCode(name)
		if dir := filepath.Dir(clean); writes && (exists(clean) || dir != "/tmp" && exists(dir)) {
			return j.file(clean, record.Write, c.removes)
		}
		return j.File(clean, record.Read)
	}
	// A replica has no neighbours, and tools often spell ../other out in full.
	if rel, err := filepath.Rel(j.in.Root, clean); err == nil && j.in.Root != p.Workspace && !exists(clean) {
		beside := filepath.Join(p.Workspace, rel)
		nearby := strings.HasPrefix(name, "../") || strings.HasPrefix(rel, "../") && !strings.HasPrefix(rel, "../../../")
		if nearby && !paths.Within(beside, p.Workspace) && exists(beside) && !paths.TooWide(beside, j.home) {
			if d, ok := j.File(beside, record.Read); ok && d.Flag == "" {
				return d, true
			} else if ok {
				d.Reason, d.Flag = "nothing lies beside a replica", "--direct "+d.Flag
				return d, true
			}
			return record.Denial{Access: record.Read, Target: beside, Reason: "nothing lies beside a replica", Flag: "--direct"}, true
		}
	}
	return record.Denial{}, false
}

// inPrivateTmp reports whether the command saw its own /tmp at path, not the host's.
func (j *Judge) inPrivateTmp(path string) bool {
	return j.in.PrivateTmp() && paths.Within(path, "/tmp") && !paths.WithinAny(path, j.read)
}

// shellWords splits a command line roughly, keeping < and > as words.
func shellWords(command []string) []string {
	line := strings.NewReplacer(">>", " > ", ">", " > ", "<", " < ").Replace(strings.Join(command, " "))
	return strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()'\"", r) })
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
