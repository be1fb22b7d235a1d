package record

// AgentStarted marks a run of crate agent. It is written just before the client starts.
type AgentStarted struct {
	// Client is the name that crate agent takes. It is empty for any other program.
	Client string `json:"client,omitempty"`
	// Hooks says that the client was given hooks, so that tool calls should follow.
	Hooks bool `json:"hooks"`
	// Checkpoint is the workspace at the start. It is empty if none could be taken.
	Checkpoint Checkpoint `json:"checkpoint,omitzero"`
}

// A Checkpoint is a state of the workspace, observed outside the sandbox. As an
// event it is one that no tool call asked for.
type Checkpoint struct {
	// Tree is the id of the files that git does not ignore.
	Tree string `json:"tree"`
	// Seq is its place among all of the workspace's checkpoints.
	Seq int64 `json:"seq"`
	// Step is its number on the timeline, or 0 if nothing changed.
	Step int64 `json:"step,omitempty"`
}

// ToolCall is one finished use of a tool by an agent.
type ToolCall struct {
	// Claimed is what a hook said from inside the sandbox, where the agent could have made it up.
	Claimed CallClaim `json:"claimed"`
	// TreeBefore is the tree when the call began, and After the checkpoint once it
	// had ended. Both are observed outside, and empty if no checkpoint could be taken.
	TreeBefore string     `json:"tree_before,omitempty"`
	After      Checkpoint `json:"after,omitzero"`
}

// A CallClaim describes a tool call. Its text is redacted, and cut if it was long.
type CallClaim struct {
	// Tool is the client's own name for it.
	Tool string `json:"tool"`
	// Command is the script of a shell call, and Cwd the folder where it ran.
	Command string `json:"command,omitempty"`
	Cwd     string `json:"cwd,omitempty"`
	// Paths are the files that an editing tool named, relative to the workspace if they are in it.
	Paths []string `json:"paths,omitempty"`
	// Failed says that the client reported a failure. ExitCode is absent where it gave none.
	Failed   bool `json:"failed,omitempty"`
	ExitCode *int `json:"exit_code,omitempty"`
	// Background says that the command went on after the call had ended.
	Background bool `json:"background,omitempty"`
	// Output is the end of what was printed. It is kept for a failure and for checks.
	Output string `json:"output,omitempty"`
	// Checks are the tests, builds and linters that the command ran, in order.
	Checks []Check `json:"checks,omitempty"`
}

// A Check is one run of tests, a build, a linter or a type checker.
type Check struct {
	// Kind is a runner's kind in a pack, such as test-run.
	Kind    string `json:"kind"`
	Command string `json:"command"`
	// Outcome is passed, failed, empty, running or unknown.
	Outcome string `json:"outcome"`
	// Narrow says that the command picked some tests or files, and left the rest.
	Narrow bool `json:"narrow,omitempty"`
	// Sign is the line of output that decided, if one did.
	Sign string `json:"sign,omitempty"`
}

// GuardNote is a line of the guard's log.
type GuardNote struct {
	// Claimed is what a hook said from inside the sandbox.
	Claimed GuardClaim `json:"claimed"`
}

// A GuardClaim says what the guard did. One with Hook Stop and Action fire is a claim that had no evidence.
type GuardClaim struct {
	// Action is fire for a block, or another event_type of the guard's log.
	Action string `json:"action"`
	// Hook is PreToolUse, PostToolUse or Stop, whatever the client calls it.
	Hook string `json:"hook"`
	// Trigger is the id of the rule or gate, and Match the command, path or claim that met it.
	Trigger string `json:"trigger"`
	Match   string `json:"match"`
	Tool    string `json:"tool,omitempty"`
}

// TurnEnded says that the agent handed back to the person.
type TurnEnded struct {
	// Claimed is the end of its last message, as a hook passed it on.
	Claimed string `json:"claimed,omitempty"`
	// After is observed outside.
	After Checkpoint `json:"after,omitzero"`
}

// Granted tells of a host or port that the person allowed while the agent ran.
type Granted struct {
	// Kind is host or port.
	Kind  string `json:"kind"`
	Value string `json:"value"`
}

// Warning is a fault that leaves an agent's records short, such as a checkpoint that failed.
type Warning struct {
	Text string `json:"text"`
}

func (AgentStarted) event() string { return "agent_started" }
func (Checkpoint) event() string   { return "checkpoint" }
func (ToolCall) event() string     { return "tool_call" }
func (GuardNote) event() string    { return "guard" }
func (TurnEnded) event() string    { return "turn_ended" }
func (Granted) event() string      { return "granted" }
func (Warning) event() string      { return "warning" }
