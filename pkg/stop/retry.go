package stop

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"example.com/crate/internal/client"
	"example.com/crate/internal/quellis/memory"
	"example.com/crate/pkg/hook"
)

// retriesUnmarked reports whether p.StopHookActive may be false after a block.
func retriesUnmarked(p *hook.Payload) bool {
	return client.Named(string(p.Client)).Payload.RetriesUnmarked
}

// blockOnce releases v if the turn has been blocked before, and else remembers
// the block. It serves a client that has no id for a turn either; but a retry's
// final text begins with the blocked one.
func blockOnce(v *Verdict, state *memory.Session, p *hook.Payload, t *turn) error {
	// In the transcript, any hook's reason looks like a prompt that the user never sent.
	if t.previous != "" && p.Prompt != "" && !strings.Contains(t.prompt, p.Prompt) && strings.Contains(p.FinalText, t.previous+"\n") {
		v.release()
		return nil
	}
	const key, format = "blocked", "%d %s %d"
	digest := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(p.Prompt+"\x00"+text))) }
	var size int
	var sum string
	var start int64
	last, _ := state.Get(key)
	if _, err := fmt.Sscanf(last, format, &size, &sum, &start); err == nil && 0 <= size && size <= len(p.FinalText) && sum == digest(p.FinalText[:size]) {
		// The same answer to the same prompt may also be a new turn's.
		if size < len(p.FinalText) || start == t.start.UnixMilli() {
			v.release()
			return nil
		}
	}
	return state.Put(key, fmt.Sprintf(format, len(p.FinalText), digest(p.FinalText), t.start.UnixMilli()))
}

func endsWith(text, end string) bool {
	return strings.HasSuffix(strings.TrimSpace(text), strings.TrimSpace(end))
}
