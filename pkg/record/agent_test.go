package record_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"example.com/crate/pkg/record"
)

func TestAnAgentsTrailReadsBackWhileItGoesOn(t *testing.T) {
	home, workspace := t.TempDir(), t.TempDir()
	t.Setenv("CRATE_HOME", home)
	if _, err := record.LatestAgent(home, workspace); !errors.Is(err, record.ErrNoRun) {
		t.Fatalf("with no run: %v", err)
	}
	begin := func() *record.Run {
		run, err := record.Start(workspace, "")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = run.Close() })
		return run
	}
	agent := begin()
	started := record.AgentStarted{Client: "claude", Hooks: true}
	call := record.ToolCall{Claimed: record.CallClaim{Tool: "Bash", Command: "make", ExitCode: new(2)}, After: record.Checkpoint{Tree: "t", Seq: 3}}
	if err := agent.MarkAgent(started); err != nil {
		t.Fatal(err)
	}
	agent.Audit(call)
	trail, err := os.OpenFile(filepath.Join(agent.State, record.AuditFile), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer trail.Close()
	if _, err := trail.WriteString(`{"schema":"audit.v1","event":"of_a_later_version"}` + "\n" + `{"schema":"aud`); err != nil {
		t.Fatal(err)
	}
	begin() // a plain run, which is newer

	found, err := record.LatestAgent(home, workspace)
	if err != nil || found.ID != agent.ID || !found.Running() {
		t.Fatalf("found %+v, %v; want %s, running", found, err, agent.ID)
	}
	var events []record.Event
	for e, err := range found.Entries() {
		if err != nil || e.Time.IsZero() {
			t.Fatalf("%+v, %v", e, err)
		}
		events = append(events, e.Event)
	}
	if want := []record.Event{started, call}; !reflect.DeepEqual(events, want) {
		t.Errorf("got %+v, want %+v", events, want)
	}
}
