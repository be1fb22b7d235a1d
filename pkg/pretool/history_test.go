package pretool

import (
	"bytes"
	"path/filepath"
	"testing"
	"time"

	"example.com/crate/internal/document"
)

func TestABlockWaitsForRowsThatComeLate(t *testing.T) {
	p := newProject(t, map[string]string{"a.txt": "one\n"})
	p.commit()
	p.put("totals.json", "{}")
	p.row("user", "Why is the total wrong?")
	_, err := Hook(bytes.NewReader(p.payload("SessionStart", "", nil)))
	p.must(err)
	expect(t, p.bash("unlink totals.json"), "loss.untracked", "with no row to come")

	defer func(lag time.Duration) { transcriptLag = lag }(transcriptLag)
	transcriptLag = time.Minute
	payload := p.payload("PreToolUse", "Bash", input{"command": "rm totals.json"})
	p.ran("node try.js > totals.json", "", false)
	written := make(chan error, 1)
	time.AfterFunc(100*time.Millisecond, func() {
		written <- document.ReplaceFile(filepath.Join(p.home, "session.jsonl"), 0o600, p.transcript)
	})
	v, err := Hook(bytes.NewReader(payload))
	p.must(err)
	p.must(<-written)
	expect(t, v, "", "once the row has come")
}
