// Package compat holds today's tools to each earlier release. It builds the
// release from this repository's history, so only `make compat` runs it.
package compat

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crate/e2e/internal/harness"
)

// TestReleases checks each commit that CRATE_TEST_RELEASES names.
func TestReleases(t *testing.T) {
	commits := strings.Fields(os.Getenv("CRATE_TEST_RELEASES"))
	if len(commits) == 0 {
		t.Skip("builds earlier releases; `make compat` runs it")
	}
	for _, commit := range commits {
		t.Run(commit, func(t *testing.T) {
			r := checkOut(t, commit)
			t.Run("api", r.testAPI)
			t.Run("flags", r.testFlags)
			t.Run("replica", r.testReplica)
			t.Run("undoable", r.testUndoable)
			t.Run("put back", r.testPutBack)
			t.Run("receipt", r.testReceipt)
			t.Run("plan", r.testPlan)
			t.Run("profiles", r.testProfiles)
			t.Run("guard", r.testGuard)
			t.Run("installed hooks", r.testInstalledHooks)
		})
	}
}

// A release is the source and the built tools of one commit.
type release struct{ source, bin string }

func checkOut(t *testing.T, commit string) release {
	t.Helper()
	r := release{source: harness.Dir(t)}
	r.bin = filepath.Join(r.source, "bin")
	build := exec.Command("sh", "-ec", `git archive -o "$2/source.tar" "$1"; cd "$2"; tar xf source.tar; make build`, "sh", commit, r.source)
	build.Dir = harness.Root(t)
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("build %s, which a shallow clone may lack: %v\n%s", commit, err, out)
	}
	return r
}

// sh runs a script with the release's tools in place of today's.
func (r release) sh(a *harness.Account, script string, args ...string) harness.Result {
	return a.Sh(`PATH=$1:$PATH; shift; `+script, append([]string{r.bin}, args...)...)
}
