package page

import (
	"strings"
	"testing"
)

func TestBlocks(t *testing.T) {
	got := Blocks("<!-- file: a.toml -->\n```toml\nx = 1\n```\n\n- item\n  <!-- needs: jq -->\n  ```sh\n  false # exits 1\n  ```\n")
	if len(got) != 2 || got[0].File != "a.toml" || got[1].File != "" || got[1].Needs[0] != "jq" || got[1].First != 9 {
		t.Fatalf("got %+v", got)
	}
	if script := got[1].Script(); !strings.Contains(script, "\nfalse && got=0") {
		t.Errorf("the exit code is not checked:\n%s", script)
	}
}
