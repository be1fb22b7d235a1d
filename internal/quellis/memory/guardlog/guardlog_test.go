package guardlog

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"example.com/crate/internal/quellis/memory"
)

const originalLine = `{"event_type": "fire", "git_branch": "main", "hook": "PreToolUse", "match_text": "git reset --hard", ` +
	`"schema_version": "log.v1", "session_id": "s", "timestamp": "2026-01-02T03:04:05.678Z", "tool": "Bash", ` +
	`"trigger_id": "non-negotiable.git-reset-hard-unpushed", "user_response": "unknown"}`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func project(t *testing.T, folders ...string) (root, log string) {
	t.Setenv("QUELLIS_HOME", t.TempDir())
	root = t.TempDir()
	for _, folder := range folders {
		must(t, os.MkdirAll(filepath.Join(root, folder), 0o700))
	}
	return root, filepath.Join(root, ".quellis", fileName)
}

func block(match string) Entry { return Entry{Event: Blocked, Trigger: "t", Match: match} }

func read(t *testing.T, root string) []Entry {
	t.Helper()
	entries, skipped, err := Read(root)
	if err != nil || skipped > 0 {
		t.Fatalf("Read skipped %d lines: %v", skipped, err)
	}
	return entries
}

func TestAProjectWithoutTheFolderStaysUntouched(t *testing.T) {
	root, _ := project(t)
	must(t, Append(root, block("mine")))
	must(t, Append(t.TempDir(), block("another project's")))
	must(t, Append(root, Entry{Trigger: "t", Session: memory.Canary}))
	if files, _ := os.ReadDir(root); len(files) > 0 {
		t.Errorf("the project got %v", files)
	}
	if got := read(t, root); len(got) != 1 || got[0].Match != "mine" {
		t.Errorf("Read = %+v", got)
	}
}

func TestTheOriginalsLinesOpen(t *testing.T) {
	root, log := project(t, ".quellis", ".git/objects", ".git/refs")
	must(t, os.WriteFile(filepath.Join(root, ".git/HEAD"), []byte("ref: refs/heads/topic/x\n"), 0o600))
	must(t, os.WriteFile(log, []byte("\ufeff"+originalLine+"\r\n\n{\"cut\n"), 0o600))
	must(t, Append(root, block("new")))
	got, skipped, err := Read(root)
	if err != nil || skipped != 1 || len(got) != 2 || got[0].Match != "git reset --hard" || got[1].Branch != "topic/x" {
		t.Errorf("Read = %+v, %d skipped, %v", got, skipped, err)
	}
}

func TestSecretsAreRedactedEvenAtTheCut(t *testing.T) {
	token := "gh" + "p_" + strings.Repeat("aB3", 12)
	for pad := keptChars - 45; pad < keptChars; pad++ {
		if got := Excerpt(strings.Repeat("é", pad) + " " + token + " tail"); strings.Contains(got, "aB3") || len([]rune(got)) > keptChars {
			t.Fatalf("Excerpt = %q", got)
		}
	}
}

func TestParallelHooksLoseNoLineAcrossARotation(t *testing.T) {
	root, log := project(t, ".quellis")
	must(t, os.WriteFile(log, bytes.Repeat([]byte(strings.Repeat(" ", 1023)+"\n"), maxBytes/1024-8), 0o600))
	var wg sync.WaitGroup
	for range 100 {
		wg.Go(func() {
			if err := Append(root, block(strings.Repeat("x", 300))); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if got := len(read(t, root)); got != 100 {
		t.Errorf("%d of 100 lines are there", got)
	}
	if info, err := os.Stat(log); err == nil && info.Size() >= maxBytes {
		t.Errorf("the log holds %d bytes", info.Size())
	}
}

func TestAPlantedLinkOrFIFOIsNotWritten(t *testing.T) {
	root, log := project(t, ".quellis")
	outside := t.TempDir()
	must(t, os.Symlink(filepath.Join(outside, "victim"), log))
	if Append(root, block("x")) == nil {
		t.Error("a symlink gave no error")
	}
	must(t, os.Remove(log))
	must(t, syscall.Mkfifo(log, 0o600))
	if Append(root, block("x")) == nil {
		t.Error("a FIFO gave no error")
	}
	must(t, os.RemoveAll(filepath.Dir(log)))
	must(t, os.Symlink(outside, filepath.Dir(log)))
	must(t, Append(root, block("x")))
	if files, _ := os.ReadDir(outside); len(files) > 0 {
		t.Errorf("wrote %v outside the project", files)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(originalLine + "\n{"))
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, _, _ := parse(bytes.NewReader(data))
		for _, e := range entries {
			if e.Trigger == "" || e.Schema != Schema {
				t.Fatalf("took %+v for an entry", e)
			}
		}
	})
}
