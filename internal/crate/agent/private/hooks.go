package private

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/crate/internal/text"
)

// patience is how many times the guard's usual timeout the hook gets, since it may wait for a large checkpoint.
const patience = 6

// addHooks gives the file of that name our hook for each event, after the user's own.
func (s *Start) addHooks(files map[string]table, name string) {
	c := s.User.client
	entry := table{"type": "command", "command": text.ShellLine(s.Hook), "timeout": c.Hooks.Timeout * patience}
	if c.Hooks.Exec {
		entry["command"], entry["args"] = s.Hook[0], s.Hook[1:]
	}
	item := table{"hooks": []table{entry}}
	if c.Hooks.Flat {
		item = entry
	}
	e := c.Events
	for _, event := range slices.Concat(e.SessionStart[:1], e.Prompt[:1], e.BeforeTool[:1], e.AfterTool, e.Stop[:1]) {
		keys := []string{"hooks", event}
		own, _ := get(files[name], keys).([]any)
		set(files[name], keys, append(own, item))
		for _, f := range s.User.files {
			if f.Trusts == name {
				trust(files[f.Name], filepath.Join(s.Folder.Dir, name), event, len(own), entry)
			}
		}
	}
}

// trust records the hook as reviewed, by the hash that the client computes. The flag that waives the
// review would also waive that of the project's hooks.
func trust(settings table, file, event string, index int, entry table) {
	event = strings.ToLower(regexp.MustCompile(`\B[A-Z]`).ReplaceAllString(event, "_$0"))
	normal := table{"async": false}
	merge(normal, entry, true)
	var identity bytes.Buffer
	encoder := json.NewEncoder(&identity)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(table{"event_name": event, "hooks": []table{normal}}) // strings and numbers always encode
	hash := fmt.Sprintf("sha256:%x", sha256.Sum256(bytes.TrimSpace(identity.Bytes())))
	set(settings, []string{"hooks", "state", fmt.Sprintf("%s:%s:%d:0", file, event, index)}, table{"trusted_hash": hash})
}
