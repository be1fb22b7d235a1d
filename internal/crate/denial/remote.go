package denial

import (
	"bytes"
	"slices"
	"strings"

	"example.com/crate/internal/crate/remote"
	"example.com/crate/internal/git"
	"example.com/crate/pkg/record"
)

// ownRemote judges a git that was refused the way to one of the project's
// remotes over https. Allowing just the host would only bring it as far as the login.
func (j *Judge) ownRemote() (record.Denial, bool) {
	const complaint = "unable to access '"
	refused := slices.ContainsFunc(j.in.Seen, func(d record.Denial) bool { return d.Access == record.Connect })
	if !refused || j.in.Plan.Git == nil || !bytes.Contains(j.in.Output, []byte(complaint)) {
		return record.Denial{}, false
	}
	settings, _ := (*git.Repo)(j.in.Plan.Git).Config() // with none there is no advice
	for _, raw := range remote.Listed(settings) {
		u, err := remote.Parse(raw)
		if err == nil && bytes.Contains(j.in.Output, []byte(complaint+strings.TrimSuffix(u.String(), "/")+"/'")) {
			return j.hinted(Hint{Target: "your git login", Reason: "it stays outside the sandbox, and brings the remote's host with it", Flag: "--credential git"})
		}
	}
	return record.Denial{}, false
}
