package memory

import (
	"os"

	"example.com/crate/internal/crate/agent/link"
)

const relayedKey = "relayed"

// MarkRelayed notes that the hook of crate agent judges this session.
func (s *Session) MarkRelayed() error {
	if s.Has(relayedKey) {
		return nil
	}
	return s.Put(relayedKey, "")
}

// Relayed reports whether a project's own hooks should stand down, since that of
// crate agent has been seen to run in the session. If it never does, they stay on.
func Relayed(session string) bool {
	return os.Getenv(link.Variable) != "" && session != "" && Open(session).Has(relayedKey)
}
