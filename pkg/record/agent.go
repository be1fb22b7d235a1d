package record

import (
	"fmt"
	"os"
	"path/filepath"

	"example.com/crate/internal/document"
)

// agentMark is an empty file in an agent's run folder, so that a search reads no trail.
const agentMark = "agent"

// MarkAgent audits the start of an agent, and lets LatestAgent find the run.
func (r *Run) MarkAgent(e AgentStarted) error {
	r.Audit(e)
	return document.ReplaceFile(filepath.Join(r.State, agentMark), 0o600, nil)
}

// IsAgent reports whether crate agent made the run.
func (r *Run) IsAgent() bool {
	_, err := os.Lstat(filepath.Join(r.State, agentMark))
	return err == nil
}

// LatestAgent finds the workspace's run of crate agent that was the last to start or
// end. As with Recent, it is for reading. It was killed if it is not Running and has no Result.
func LatestAgent(home, workspace string) (*Run, error) {
	for r := range Recent(home, workspace) {
		if r.IsAgent() {
			return r, nil
		}
	}
	return nil, fmt.Errorf("%w of crate agent is stored for %s; start one with: crate agent claude", ErrNoRun, workspace)
}
