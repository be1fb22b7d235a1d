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
	return NewReader(t).Of(changes)
}

// NewReader prepares to give many patches of one timeline, and to look for its secret files only once.
func NewReader(t *checkpoint.Timeline) *Reader {
	return &Reader{timeline: t, judge: secretfile.New(t.Workspace, t.Git)}
}

// Of is the function of that name.
func (s *Reader) Of(changes []checkpoint.Change) iter.Seq[File] {
	return func(yield func(File) bool) {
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

// A Reader gives the patches of a timeline.
type Reader struct {
	timeline *checkpoint.Timeline
	judge    *secretfile.Judge
	// secrets has the content of every secret file on the timeline, once a version is to be shown.
	secrets map[checkpoint.ID]string
}

func (s *Reader) fill(side *Side, path string, v checkpoint.Version) Omission {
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
func (s *Reader) isCopyOfSecret(v checkpoint.Version) bool {
	// A fresh .env is often a plain copy of its example, which is then hidden too.
	return s.Secrets()[v.ID] != ""
}

// Secrets gives the content of every version of a secret file, for one who must keep it out of other text.
func (s *Reader) Secrets() map[checkpoint.ID]string {
	if s.secrets == nil {
		s.secrets = map[checkpoint.ID]string{}
		for path, v := range s.timeline.Named(secretfile.MayBe) {
			if content, err := s.timeline.Content(v); err == nil && v.Size > 0 && s.judge.SecretWith(path, v.Mode, content) {
				s.secrets[v.ID] = content
			}
		}
	}
	return s.secrets
}
