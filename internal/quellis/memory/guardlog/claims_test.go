package guardlog

import (
	"testing"
	"time"
)

func TestUnbackedClaims(t *testing.T) {
	got := UnbackedClaims([]Entry{
		{Hook: "Stop", Event: Blocked, Timestamp: "2026-01-05T09:59:59.999Z", Match: "old"},
		{Hook: "PreToolUse", Event: Blocked, Timestamp: "2026-01-05T10:00:01.000Z", Match: "rm -r src"},
		{Hook: "Stop", Event: Blocked, Timestamp: "2026-01-05T10:00:00.000Z", Match: "All tests pass"},
	}, time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC))
	if len(got) != 1 || got[0].Match != "All tests pass" {
		t.Errorf("got %+v", got)
	}
}
