package patch

import (
	"iter"
	"strings"

	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/internal/crate/secretfile"
)

// Of yields the patch for changes of a timeline, file by file. Git folders are passed
// over. A secret or ignored file is named, and none of its content is given.
func Of(t *checkpoint.Timeline, changes []checkpoint.Change) iter.Seq[File] {
	return func(yield func(File) bool) {
		s := &stepFiles{timeline: t, judge: secretfile.New(t.Workspace, t.Git)}
		for _, c := range changes {
			before, after := Side{Mode: ModeOf(c.Before.Stat())}, Side{Mode: ModeOf(c.After.Stat())}
			if before.Mode == "" && after.Mode == "" || c.Before.Same(c.After) || checkpoint.GitFolder(c.Path) != "" {
				continue
			}
			files := []File{{Path: c.Path, Omitted: max(s.fill(&before, c.Path, c.Before), s.fill(&after, c.Path, c.After))}}
			if files[0].Omitted == 0 {
				files = Between(c.Path, before, after)
			}
			for _, f := range files {
				if !yield(f) {
					return
				}
			}
		}
	}
}

type stepFiles struct {
	timeline *checkpoint.Timeline
	judge    *secretfile.Judge
	// secrets has the content of every secret file on the timeline, once a version is to be shown.
	secrets map[checkpoint.ID]bool
}

func (s *stepFiles) fill(side *Side, path string, v checkpoint.Version) Omission {
	switch {
	case side.Mode == "":
		return 0
	case v.Size > MaxFile:
		return Binary
	}
	content, err := s.timeline.Content(v)
	switch {
	case s.judge.SecretWith(path, v.Mode, content) || s.isCopyOfSecret(v):
		return Secret
	case !v.Source:
		return Ignored
	case err != nil:
		return Unsaved
	case strings.Contains(content, "\x00"):
		return Binary
	}
	side.Content = content
	return 0
}

// isCopyOfSecret finds a secret file under another name, such as a .env that was renamed.
func (s *stepFiles) isCopyOfSecret(v checkpoint.Version) bool {
	if s.secrets == nil {
		s.secrets = map[checkpoint.ID]bool{}
		for path, v := range s.timeline.Named(secretfile.MayBe) {
			if content, err := s.timeline.Content(v); err == nil && v.Size > 0 && s.judge.SecretWith(path, v.Mode, content) {
				s.secrets[v.ID] = true
			}
		}
	}
	// A fresh .env is often a plain copy of its example, which is then hidden too.
	return s.secrets[v.ID]
}
