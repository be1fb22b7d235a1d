// Package e2e tests the built tools from outside, as their users run them.
package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"example.com/crate/e2e/internal/harness"
)

// TestScripts runs each folder of testdata as a subtest of that name.
func TestScripts(t *testing.T) {
	areas, err := os.ReadDir("testdata")
	if err != nil {
		t.Fatal(err)
	}
	for _, area := range areas {
		t.Run(area.Name(), func(t *testing.T) {
			t.Parallel()
			harness.Scripts(t, filepath.Join("testdata", area.Name()))
		})
	}
}
