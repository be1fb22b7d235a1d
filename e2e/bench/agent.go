package main

import (
	"fmt"
	"strconv"
)

// standIn is a client with no work of its own. It takes as many steps as its last
// argument says: each rewrites one file, between the two hooks of a shell call.
const standIn = `#!/bin/sh
for steps; do :; done
hook() {
	crate-agent --hook <<END || exit
{"session_id":"s","hook_event_name":"$1","tool_name":"Bash","tool_use_id":"$steps","tool_input":{"command":"sed -i s/a/b/ step.txt"},"tool_response":{"stdout":""}}
END
}
while [ "$steps" -gt 0 ]; do
	hook PreToolUse
	echo "$$ $steps" >step.txt
	hook PostToolUse
	steps=$((steps - 1))
done
`

func (l *lab) client() string {
	return l.once("client/claude", func() {
		l.write("client/claude", standIn)
		l.sh(l.path("client"), "chmod +x claude")
	})
}

func wholeAgent(l *lab, name string, files, steps int) job {
	j := single(name, l.project(files), "crate", "agent", l.client(), strconv.Itoa(steps))
	j.Env = []string{"ANTHROPIC_API_KEY=made-up-for-the-benchmark"}
	return j
}

func agentStart(l *lab) contest {
	dir := l.project(small)
	alone := single("the client", dir, l.client(), "0")
	return contest{ours: wholeAgent(l, "crate", small, 0), base: &alone, peer: single("`sleep 0.3`", dir, "sleep", "0.3")}
}

func agentStep(l *lab) contest {
	const steps = 40
	idle := wholeAgent(l, "no step", large, 0)
	statuses := fmt.Sprintf("for i in $(seq %d); do git status; done", steps)
	return contest{ours: wholeAgent(l, "crate", large, steps), base: &idle, peer: single("40 × `git status`", idle.Dir, "sh", "-c", statuses)}
}

func agentDay(l *lab) contest {
	return contest{ours: wholeAgent(l, "crate", large, 5000), peer: wholeAgent(l, "500 steps", large, 500)}
}
