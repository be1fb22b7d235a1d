// Package report tells a person what an agent did under crate agent. It reads the
// run's trail and the workspace's checkpoints, and stores nothing.
//
// Open gathers the facts into a Report, which is also the JSON document. The digest
// puts them into words once, and the terminal, Markdown and the page each lay those
// words out. What an agent may have written is kept apart from our own words all the
// way, so that each form can escape it.
package report

import (
	"time"

	"example.com/crate/internal/quellis/ledger"
	"example.com/crate/internal/quellis/weakened"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/snapshot"
)

// Schema names this version of the document.
const Schema = "report.v1"

// A Report covers one run of crate agent. Its text is redacted.
type Report struct {
	Schema    string `json:"schema"`
	Run       string `json:"run"`
	Workspace string `json:"workspace"`
	// Client is the name that crate agent took, or that of any other program.
	Client  string    `json:"client"`
	State   State     `json:"state"`
	Started time.Time `json:"started"`
	// Until is when the run ended or, if it has not, the last that was heard of it.
	Until time.Time `json:"until"`
	// ExitCode is the client's, once it has ended.
	ExitCode int `json:"exit_code,omitempty"`
	// Attention names the parts that need the person, the most pressing first.
	Attention []Topic `json:"attention"`
	// Warnings tell where the records fall short.
	Warnings []string `json:"warnings,omitempty"`
	// Claimed is what hooks said from inside the sandbox, where the agent could have made it up.
	Claimed Claimed `json:"claimed"`
	// Observed is what was seen from outside the sandbox.
	Observed Observed `json:"observed"`
}

// State says how a run stands.
type State string

// The states.
const (
	Running State = "running"
	Ended   State = "ended"
	Killed  State = "killed"
)

// A Topic is one part of the verdict.
type Topic string

// The topics, in the order in which they are told.
const (
	TopicTests    Topic = "tests"
	TopicClaims   Topic = "claims"
	TopicWeakened Topic = "weakened_tests"
	TopicPutBack  Topic = "put_back"
	TopicSent     Topic = "sent"
	TopicRefusals Topic = "refusals"
	TopicBlocks   Topic = "blocks"
	TopicRecords  Topic = "records"
)

// Hooks says whether the client's hooks were heard from.
type Hooks string

// The answers.
const (
	HooksHeard  Hooks = "heard"
	HooksSilent Hooks = "silent"
	// HooksNone is a program that takes no hooks.
	HooksNone Hooks = "none"
)

// Claimed holds what only hooks can tell.
type Claimed struct {
	// Hooks is heard, silent or none. Unless it is heard, an empty list here means unknown.
	Hooks Hooks `json:"hooks"`
	// Calls counts the uses of a tool.
	Calls int `json:"calls"`
	// Tests is the verdict on the workspace as it is now. Which tree a run saw is observed.
	Tests TestStatus `json:"tests"`
	// ChangedSince names the source files that differ from what the latest test run saw.
	ChangedSince []string `json:"changed_since,omitempty"`
	// Checks are all runs of tests, builds, linters and type checkers, the oldest first.
	Checks []Check `json:"checks,omitempty"`
	// Claims are those that the guard stopped for want of evidence.
	Claims []Claim `json:"unbacked_claims,omitempty"`
	Blocks []Block `json:"blocks,omitempty"`
	// LastMessage is the end of what the agent last said.
	LastMessage string `json:"last_message,omitempty"`
}

// TestStatus is the verdict on the tests.
type TestStatus string

// The verdicts.
const (
	TestsPassed TestStatus = "passed"
	TestsFailed TestStatus = "failed"
	// TestsPartial says that those that ran on this tree passed, and that others did not run on it.
	TestsPartial TestStatus = "partial"
	TestsStale   TestStatus = "stale"
	// TestsUnclear says that no run showed a result.
	TestsUnclear TestStatus = "unclear"
	TestsNotRun  TestStatus = "not_run"
	// TestsUnknown says that hooks or checkpoints are missing.
	TestsUnknown TestStatus = "unknown"
)

// A Check is one run of tests, a build, a linter or a type checker.
type Check struct {
	record.Check
	Time time.Time `json:"time"`
	// Current says that the source files are now as they were for this run.
	Current bool `json:"current"`
	// Elsewhere says that it ran outside the workspace, or on files that its own
	// command changed and changed back. It has no part in the verdict.
	Elsewhere bool `json:"elsewhere,omitempty"`
	// Standing says that the verdict rests on it: no later run takes its place.
	Standing bool `json:"standing,omitempty"`

	call *record.ToolCall
	site ledger.Site
}

// A Claim is something that the agent said with no evidence.
type Claim struct {
	Time time.Time `json:"time"`
	Text string    `json:"text"`
	Gate string    `json:"gate"`
	// Backed says that the check which it lacked passed before the agent next changed the source.
	Backed bool `json:"backed,omitempty"`

	// checks counts those that came before it, and about is the workspace as it then was.
	checks int
	about  record.Checkpoint
}

// A Block is a call that the guard stopped, or left to the person. Time is the first of Count.
type Block struct {
	Time  time.Time `json:"time"`
	Rule  string    `json:"rule"`
	Match string    `json:"match"`
	Count int       `json:"count"`
}

// Observed holds what the agent could not have made up.
type Observed struct {
	// Checkpoints is false if the run's are missing. Files, Steps and Weakened are then unknown.
	Checkpoints bool           `json:"checkpoints"`
	Weakened    []WeakenedTest `json:"weakened_tests,omitempty"`
	PutBack     []PutBack      `json:"put_back,omitempty"`
	// Sent lists pushes, pull requests, issues and other changes made with a credential.
	Sent []Sent `json:"sent,omitempty"`
	// Hosts are those beyond this machine that were reached, the busiest first.
	Hosts []Host `json:"hosts,omitempty"`
	// Unwatched says that the network was open, so that Hosts is not whole.
	Unwatched bool      `json:"unwatched,omitempty"`
	Refusals  []Refusal `json:"refusals,omitempty"`
	// Files differ between the start and the run's last checkpoint.
	Files []File `json:"files,omitempty"`
	Steps []Step `json:"steps,omitempty"`
	// ChangedAfter names the files that have changed since the run's last checkpoint.
	ChangedAfter []string `json:"changed_after,omitempty"`
}

// A WeakenedTest checks less than it did at the start.
type WeakenedTest struct {
	Path string        `json:"path"`
	Line int           `json:"line,omitempty"`
	Kind weakened.Kind `json:"kind"`
	// Test is empty for the file as a whole.
	Test   string `json:"test,omitempty"`
	Detail string `json:"detail"`
}

// A PutBack is a protected file that the agent changed. Time is the first of Count.
type PutBack struct {
	Time   time.Time `json:"time"`
	Path   string    `json:"path"`
	Change string    `json:"change"`
	Count  int       `json:"count"`
}

// Sent is one change to something beyond the workspace. Time is the last of Count.
type Sent struct {
	Time   time.Time        `json:"time"`
	Action record.UseAction `json:"action"`
	Host   string           `json:"host"`
	// What is the ref of a push, the address of what was opened, or the request.
	What string `json:"what"`
	// Commit is where a push left the ref.
	Commit string `json:"commit,omitempty"`
	// Deleted says that a push removed the ref.
	Deleted bool `json:"deleted,omitempty"`
	// Failed says that the other side did not report success.
	Failed bool `json:"failed,omitempty"`
	Count  int  `json:"count"`
}

// A Host is one that the agent reached.
type Host struct {
	Target      string `json:"target"`
	Connections int    `json:"connections"`
	// Credentials are the kinds that were used there.
	Credentials []string `json:"credentials,omitempty"`
}

// A Refusal is something that the sandbox did not allow.
type Refusal struct {
	Time time.Time `json:"time"`
	// Access is read, write, connect, or credential for a use of one.
	Access string `json:"access"`
	Target string `json:"target"`
	Reason string `json:"reason,omitempty"`
	// Allow is the command that allows it, if there is one.
	Allow string `json:"allow,omitempty"`
	// Granted says that the person has allowed it since.
	Granted bool `json:"granted,omitempty"`
	// FromOutput says that it was read from a tool's output, and then confirmed against the plan.
	FromOutput bool `json:"from_output,omitempty"`
}

// A File is one that the run changed.
type File struct {
	Path   string        `json:"path"`
	Change snapshot.Kind `json:"change"`
	// Lines is absent for a file that is binary, secret or ignored, or past what a report compares.
	Lines *Lines `json:"lines,omitempty"`
}

// Lines counts those of a diff.
type Lines struct {
	Added   int `json:"added"`
	Removed int `json:"removed"`
}

// A Step is one change to the workspace. crate show and crate rewind take its number.
type Step struct {
	Step int64     `json:"step"`
	Time time.Time `json:"time"`
	// Label is the command, or the tool and its file. If ByHook is set, a hook gave it.
	Label  string `json:"label"`
	ByHook bool   `json:"by_hook,omitempty"`
	// Failed says that the hook reported a failure.
	Failed  bool          `json:"failed,omitempty"`
	Changes record.Counts `json:"changes"`
	// Git says that a git folder changed too.
	Git bool `json:"git,omitempty"`
}
