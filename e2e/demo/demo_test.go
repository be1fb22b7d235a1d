// Package demo holds the script behind `make demo`, and its sample project.
package demo

import (
	"strings"
	"testing"

	"example.com/crate/e2e/internal/harness"
)

func TestDemo(t *testing.T) {
	harness.Need(t, harness.HasSandbox(), "a sandbox")
	a := harness.New(t)
	a.Setenv("CRATE_TEST_DIR", a.Outside)
	r := a.Run(harness.Root(t)+"/e2e/demo/run", harness.Bin(t)).OK().
		Says("build/greet", "[quellis:non-negotiable.", "[quellis:convention.", "[quellis:evidence.",
			"crate allow host paste.example", "the tests are stale", "1 unbacked claim", "as it was")
	if strings.Contains(r.Stdout, "made-up-for-the-demo") {
		t.Errorf("the agent saw the model's key: %v", r)
	}
	if n := strings.Count(r.Stdout, "not a real key"); n != 1 {
		t.Errorf("the key was read %d times, want once, outside the sandbox: %v", n, r)
	}
}
