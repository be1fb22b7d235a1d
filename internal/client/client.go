// Package client holds what is known about coding clients, as data: one file in
// data/ for each. The guard reads it to understand a hook's payload and to set
// its hooks up, and both sides read it to protect what a client runs.
//
// A file with no [hooks] table describes a program that the guard does not run
// in. Only its files are protected.
package client

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/paths"
)

//go:generate go test -run TestCompiled -update

// A Client is one data file.
type Client struct {
	// Name is the file's name, and the word that users give to --client.
	Name  string `toml:"-"`
	Title string `toml:"title"`
	// Programs are the commands that start the client.
	Programs []string `toml:"programs"`
	// UserFolders are the places of its settings for every project. Each starts
	// with "~" or a variable, and the first whose variable is set counts.
	UserFolders []string `toml:"user_folders"`
	// Transcripts is the folder of its transcripts, in the user's folder.
	Transcripts string `toml:"transcripts"`
	// Credentials are the files that hold its logins.
	Credentials []string `toml:"credentials"`
	// Hosts serve its models.
	Hosts []string `toml:"hosts"`
	// Files are what it runs from a project.
	Files []File `toml:"file"`

	Hooks   Hooks   `toml:"hooks"`
	Payload Payload `toml:"payload"`
	Answers Answers `toml:"answers"`
	Events  Events  `toml:"events"`
	Tools   Tools   `toml:"tools"`
	Outcome Outcome `toml:"outcome"`
	Agent   Agent   `toml:"agent"`
}

// Hooks says how the client is told to run a hook.
type Hooks struct {
	// File is the project's settings file that takes hooks. The user's folder
	// holds UserFile, or else one of the same name.
	File     string `toml:"file"`
	UserFile string `toml:"user_file"`
	// LocalFile is the one that stays out of version control, if there is one.
	LocalFile string `toml:"local_file"`
	// AlsoRuns names a client whose hooks in a project this one runs too.
	AlsoRuns string `toml:"also_runs"`
	// Version, if set, is the number that the file must give under that key.
	Version int `toml:"version"`
	// Flat says that an event lists its hooks directly, not in groups.
	Flat bool `toml:"flat"`
	// Untried says that all this is from the client's documentation alone.
	Untried bool `toml:"untried"`
	// Comments and ByteOrderMark say that the client loads a file that has them.
	Comments      bool `toml:"comments"`
	ByteOrderMark bool `toml:"byte_order_mark"`
	// Timeout is ten seconds, in the client's unit.
	Timeout int `toml:"timeout"`
	// Exec says that a hook can name a program to run without a shell.
	Exec bool `toml:"exec"`
	// LoginShell says that hooks run in the user's own shell, which may be fish.
	LoginShell bool `toml:"login_shell"`
	// OffKey is the setting that switches all hooks off when it is OffValue.
	OffKey   []string `toml:"off_key"`
	OffValue string   `toml:"off_value"`
}

// Payload says how what the client sends to a hook is recognised and read.
type Payload struct {
	// Marks are fields that give the client away. At the start of a session
	// there may be only TranscriptMark, a part of the transcript's path.
	Marks          []string `toml:"marks"`
	TranscriptMark string   `toml:"transcript_mark"`
	// ProjectVariables give a hook the project's root; the first that is set counts.
	ProjectVariables []string `toml:"project_variables"`
	// Variable is set for this client's hooks and no other's.
	Variable string `toml:"variable"`
	// Transcript is the session's file in the folder of transcripts, with a
	// star for the session's id, where some payloads do not name it.
	Transcript string `toml:"transcript"`
	// TranscriptLags says that a turn ends before its last rows are written.
	TranscriptLags bool `toml:"transcript_lags"`
	// RetriesUnmarked says that the end of a turn does not reliably tell of an
	// earlier block, so that the guard has to remember its own.
	RetriesUnmarked bool `toml:"retries_unmarked"`
}

// Answers are what a hook prints for the client: JSON, in which $message stands
// for a string. Without one, a block is exit code 2 and a line on stderr.
type Answers struct {
	// Deny refuses a tool call, and comes with that exit code.
	Deny string `toml:"deny"`
	// Continue sends the agent back to work at the end of its turn.
	Continue string `toml:"continue"`
	// Warn shows the user a message and holds nothing up.
	Warn string `toml:"warn"`
	// Tell adds to what the agent reads after a tool. $event is the payload's event.
	Tell string `toml:"tell"`
	// Ask leaves a tool call to the user. AskModes, if set, are the permission
	// modes in which that works, and Unattended is a variable, as NAME=VALUE,
	// which says that nobody is there to answer.
	Ask        string   `toml:"ask"`
	AskModes   []string `toml:"ask_modes"`
	Unattended string   `toml:"unattended"`
	// FailureDenies says that any exit code but 0 refuses a tool call.
	FailureDenies bool `toml:"failure_denies"`
}

// Events are the client's names for the moments at which a hook runs. The
// first of each list is the one to set a hook for.
type Events struct {
	SessionStart []string `toml:"session_start"`
	Prompt       []string `toml:"prompt"`
	BeforeTool   []string `toml:"before_tool"`
	AfterTool    []string `toml:"after_tool"`
	Stop         []string `toml:"stop"`
}

// Tools are the client's names for the tools that the guard looks into.
type Tools struct {
	Shell []string `toml:"shell"`
	Read  []string `toml:"read"`
	Write []string `toml:"write"`
	Edit  []string `toml:"edit"`
	// OtherChanges also change files, and have no counterpart in other clients.
	OtherChanges []string `toml:"other_changes"`
}

// Default names the client that is meant where none is named or recognised.
const Default = "claude"

// All returns every data file, sorted by name. Callers must not change them.
func All() []*Client { return clients }

// Guarded returns the clients that the guard runs in.
func Guarded() []*Client {
	return slices.DeleteFunc(slices.Clone(clients), func(c *Client) bool { return c.Hooks.File == "" })
}

// Named returns the client of that name, or nil.
func Named(name string) *Client {
	for _, c := range clients {
		if c.Name == name {
			return c
		}
	}
	return nil
}

// Names lists the guarded clients for people: "a, b or c".
func Names() string {
	var names []string
	for _, c := range Guarded() {
		names = append(names, c.Name)
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " or " + names[last]
}

// Pick returns the guarded clients that are named, or all of them for no name.
func Pick(names []string) ([]*Client, error) {
	guarded := Guarded()
	for _, name := range names {
		if !slices.Contains(guarded, Named(name)) {
			return nil, fmt.Errorf("unknown client %q; use %s", name, Names())
		}
	}
	return slices.DeleteFunc(guarded, func(c *Client) bool { return len(names) > 0 && !slices.Contains(names, c.Name) }), nil
}

// IsProgram reports whether the command of that name starts a client.
func IsProgram(name string) bool {
	return slices.ContainsFunc(clients, func(c *Client) bool { return slices.Contains(c.Programs, name) })
}

// UserFolder returns the folder of the client's settings for every project.
func (c *Client) UserFolder() string {
	for _, folder := range c.UserFolders {
		start, rest, _ := strings.Cut(folder, "/")
		dir := paths.Home()
		if start != "~" {
			dir = os.Getenv(start[1:])
		}
		if dir != "" {
			return filepath.Join(dir, rest)
		}
	}
	return ""
}
