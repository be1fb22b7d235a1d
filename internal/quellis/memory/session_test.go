package memory

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func tempHome(t *testing.T) string {
	home := filepath.Join(t.TempDir(), "state")
	t.Setenv("QUELLIS_HOME", home)
	return home
}

func TestFacts(t *testing.T) {
	tempHome(t)
	for name, s := range map[string]*Session{"stored": Open("../../a/b"), "scratch": Scratch()} {
		t.Run(name, func(t *testing.T) {
			if s.Has("k/../x") {
				t.Fatal("a new session knows a fact")
			}
			for _, want := range []string{"one", ""} {
				if err := s.Put("k/../x", want); err != nil {
					t.Fatal(err)
				}
				if got, ok := s.Get("k/../x"); !ok || got != want {
					t.Fatalf("Get = %q, %v; want %q", got, ok, want)
				}
			}
			if first, _ := s.Once("k/../x"); first {
				t.Error("Once took a known fact for new")
			}
			if err := s.Forget("k/../x"); err != nil || s.Has("k/../x") {
				t.Errorf("the fact outlived Forget: %v", err)
			}
		})
	}
}

func TestSessionsAreApart(t *testing.T) {
	tempHome(t)
	if err := Open("a").Guard("/p"); err != nil {
		t.Fatal(err)
	}
	if project, ok := Open("a").Get("guarded"); !ok || project != "/p" {
		t.Errorf("Get = %q, %v", project, ok)
	}
	if _, ok := Open("b").Get("guarded"); ok {
		t.Error("another session is guarded too")
	}
}

func TestOneRacerWins(t *testing.T) {
	tempHome(t)
	var wins atomic.Int32
	var wg sync.WaitGroup
	for range 32 {
		wg.Go(func() {
			first, err := Open("s").Once("blocked")
			if err != nil {
				t.Error(err)
			}
			if first {
				wins.Add(1)
			}
		})
	}
	wg.Wait()
	if wins.Load() != 1 {
		t.Errorf("%d racers won", wins.Load())
	}
}

func TestCanaryLeavesNoTrace(t *testing.T) {
	home := tempHome(t)
	s := Open(Canary)
	if s.Guard("/p") != nil || s.Fired(Hook{"/p", "claude", "Stop"}) != nil {
		t.Fatal("the canary's session failed")
	}
	if _, err := os.Stat(home); err == nil {
		t.Error("the state folder was made")
	}
}

func TestFired(t *testing.T) {
	tempHome(t)
	h := Hook{"/p", "claude", "Stop"}
	for range 2 { // made, then touched
		before := time.Now().Add(-time.Second)
		if err := Open("s").Fired(h); err != nil {
			t.Fatal(err)
		}
		if got := h.LastFired(); got.Before(before) {
			t.Errorf("LastFired = %v", got)
		}
		path, _ := h.path()
		if err := os.Chtimes(path, time.Unix(1, 0), time.Unix(1, 0)); err != nil {
			t.Fatal(err)
		}
	}
	if got := (Hook{"/p", "codex", "Stop"}).LastFired(); !got.IsZero() {
		t.Errorf("another client's hook fired at %v", got)
	}
}

func TestStateIsBounded(t *testing.T) {
	home := tempHome(t)
	old := Open("old")
	if err := old.Guard("/p"); err != nil {
		t.Fatal(err)
	}
	if err := os.Chtimes(old.dir, time.Unix(1, 0), time.Unix(1, 0)); err != nil {
		t.Fatal(err)
	}
	for i := range maxSessions + 10 {
		if err := Open(strconv.Itoa(i)).Guard("/p"); err != nil {
			t.Fatal(err)
		}
	}
	if kept, _ := os.ReadDir(filepath.Join(home, "sessions")); len(kept) > maxSessions {
		t.Errorf("%d sessions are kept", len(kept))
	}
	if old.Has("guarded") || !Open(strconv.Itoa(maxSessions+9)).Has("guarded") {
		t.Error("want the stalest session gone and the newest kept")
	}
}

func TestNoStateFolderIsAnError(t *testing.T) {
	for _, name := range []string{"QUELLIS_HOME", "XDG_STATE_HOME", "HOME"} {
		t.Setenv(name, "")
	}
	first, err := Open("s").Once("k")
	if first || err == nil || !strings.Contains(err.Error(), "QUELLIS_HOME") {
		t.Errorf("Once = %v, %v", first, err)
	}
}
