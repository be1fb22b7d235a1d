package hook

import (
	"os"
	"slices"
	"strings"

	"example.com/crate/internal/client"
)

// senderOf says which client sent the payload.
func senderOf(o object, event string) *client.Client {
	clients := client.Guarded()
	// An event's name is the surest sign, where only one client uses it.
	users := slices.DeleteFunc(slices.Clone(clients), func(c *client.Client) bool { return eventOf(c, event) == "" })
	if len(users) == 1 {
		return users[0]
	}
	for _, c := range clients {
		mark := c.Payload.TranscriptMark
		if o.text(c.Payload.Marks...) != "" || mark != "" && strings.Contains(o.text("transcript_path"), mark) {
			return c
		}
	}
	return client.Named(client.Default)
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
