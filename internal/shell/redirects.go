package shell

import (
	"cmp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

type redirect struct {
	Write
	stdout bool
}

// redirects sets the streams in s, and returns the files opened for writing.
func (w *walker) redirects(list []*syntax.Redirect, s *scope) []redirect {
	var files []redirect
	for _, r := range list {
		if r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc {
			s.base.Stdin, s.base.stdinFile = w.heredoc(r, *s), ""
			continue
		}
		word := w.text(r.Word, *s)
		target := strings.ReplaceAll(word, wildcard, "")
		op := Replace
		switch r.Op {
		case syntax.WordHdoc:
			s.base.Stdin, s.base.stdinFile = target+"\n", ""
			continue
		case syntax.RdrIn:
			s.base.stdinFile = s.abs(target)
			s.base.Stdin = cmp.Or(w.written[s.base.stdinFile], Unknown)
			continue
		case syntax.DplIn:
			continue
		case syntax.DplOut:
			if strings.Trim(target, "0123456789-"+Unknown) == "" {
				continue
			}
		case syntax.AppOut, syntax.AppAll:
			op = Append
		case syntax.RdrInOut:
			op = Modify
		}
		file := redirect{Write: Write{Op: op, Path: s.abs(target), Text: Unknown, Glob: target != word}}
		if op != Modify && (r.N == nil || r.N.Value == "1") {
			file.stdout, s.base.Stdout, s.base.Piped = true, file.Path, false
		}
		if target != "" {
			files = append(files, file)
		}
	}
	return files
}
