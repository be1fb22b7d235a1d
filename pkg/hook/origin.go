package hook

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/client"
)

// senderOf says which client sent the payload.
func senderOf(o object, event string) *client.Client {
	// An event's name is the surest sign, where only one client uses it.
	clients := slices.DeleteFunc(client.Guarded(), func(c *client.Client) bool { return eventOf(c, event) == "" })
	switch len(clients) {
	case 0:
		clients = client.Guarded()
	case 1:
		return clients[0]
	}
	for _, c := range clients {
		if mark := c.Payload.TranscriptMark; mark != "" && strings.Contains(o.text("transcript_path", "transcriptPath"), mark) {
			return c
		}
	}
	// Two clients may share a mark. One whose variable is missing comes second.
	sender := client.Named(client.Default)
	for _, c := range clients {
		if o.text(c.Payload.Marks...) == "" {
			continue
		}
		sender = c
		if c.Payload.Variable == "" || os.Getenv(c.Payload.Variable) != "" {
			break
		}
	}
	return sender
}

// transcriptOf returns where the client keeps a session's transcript, if that follows from its id.
func transcriptOf(c *client.Client, session string) string {
	if c.Payload.Transcript == "" || !filepath.IsLocal(session) {
		return ""
	}
	return filepath.Join(c.UserFolder(), c.Transcripts, strings.Replace(c.Payload.Transcript, "*", session, 1))
}

// sender returns the client's data. With no payload, as when that could not be
// read, only the environment can tell which client waits for the answer.
func (p *Payload) sender() *client.Client {
	for _, c := range client.All() {
		if p != nil && c.Name == string(p.Client) || p == nil && os.Getenv(c.Payload.Variable) != "" {
			return c
		}
	}
	return client.Named(client.Default)
}

// eventOf translates a client's name for an event, or returns "".
func eventOf(c *client.Client, name string) Event {
	switch {
	case slices.Contains(c.Events.SessionStart, name):
		return SessionStart
	case slices.Contains(c.Events.Prompt, name):
		return Prompt
	case slices.Contains(c.Events.BeforeTool, name):
		return BeforeTool
	case slices.Contains(c.Events.AfterTool, name):
		return AfterTool
	case slices.Contains(c.Events.Stop, name):
		return Stop
	}
	return ""
}

// CommonTool gives Claude Code's name for the tool, where it has one.
func (c Call) CommonTool() string {
	for _, known := range client.All() {
		switch {
		case slices.Contains(known.Tools.Shell, c.Tool):
			return "Bash"
		case slices.Contains(known.Tools.Read, c.Tool):
			return "Read"
		case slices.Contains(known.Tools.Write, c.Tool):
			return "Write"
		case slices.Contains(known.Tools.Edit, c.Tool):
			return "Edit"
		}
	}
	return c.Tool
}
