package harness

import (
	"os"
	"os/exec"
	"testing"
)

// Need skips the test unless the machine has what it needs. Under
// CRATE_TEST_NO_SKIP=1 the test fails instead.
func Need(t testing.TB, have bool, what string) {
	t.Helper()
	switch {
	case have:
	case noSkip():
		t.Fatalf("needs %s, and CRATE_TEST_NO_SKIP forbids skipping", what)
	default:
		t.Skipf("needs %s", what)
	}
}

// NeedProgram is [Need] for programs on PATH.
func NeedProgram(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		_, err := exec.LookPath(name)
		Need(t, err == nil, name+" on PATH")
	}
}

// NeedRegistry marks a test that downloads packages or drives a real client.
// Only `make e2e` runs those.
func NeedRegistry(t testing.TB) {
	t.Helper()
	if !Registry() {
		t.Skip("downloads packages; `make e2e` runs it")
	}
}

// Registry reports whether tests may download packages.
func Registry() bool { return os.Getenv("CRATE_TEST_E2E") == "1" }

// IsRoot reports whether the tests run as root.
func IsRoot() bool { return os.Geteuid() == 0 }

func noSkip() bool { return os.Getenv("CRATE_TEST_NO_SKIP") == "1" }
