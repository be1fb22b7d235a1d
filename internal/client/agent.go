package client

import "strings"

// Agent says how crate agent starts the client, in a folder of its own.
//
// A place is "$NAME" for a variable, or "FILE:key.key" for a setting in the
// user's folder. In a key, {workspace} stands for the workspace, and {PLACE} for
// what is at that place. A list of places gives the first value that is there.
type Agent struct {
	// Variable moves all of the client's state. Folder is the one that the client adds to its value.
	Variable string `toml:"variable"`
	Folder   string `toml:"folder"`
	// Args come before the user's, and Env holds NAME=VALUE, where {temp} is the run's temp folder.
	Args []string `toml:"args"`
	Env  []string `toml:"env"`
	// UnpacksIn is the variable for the folder into which the client unpacks its own
	// code, and UnpackOnly the NAME=VALUE with which it does that and no more.
	UnpacksIn  string `toml:"unpacks_in"`
	UnpackOnly string `toml:"unpack_only"`
	// Chatter are hosts that it tries by itself and does without. A refusal is reported only if a tool call met it.
	Chatter []string `toml:"chatter"`
	// Clashes are arguments that turn the client's own sandbox on, which can't start inside another.
	Clashes []string `toml:"clashes"`

	// Carry holds globs for what is brought in from the user's folder at each start,
	// and Keep for what lasts from one start to the next. All else is dropped.
	Carry []string `toml:"carry"`
	Keep  []string `toml:"keep"`
	// Instructions are the files that it reads in every folder above the project.
	Instructions []string   `toml:"instructions"`
	Settings     []Settings `toml:"settings"`
	// ReadRules are places with lists of rules, of which those like Read(PATH) deny a
	// path. A FILE that starts with "./" is the project's.
	ReadRules []string `toml:"read_rules"`
	// ProjectKeys are places in the project from which the client takes a key.
	ProjectKeys []string `toml:"project_keys"`

	// Models are the ways in which it reaches a model. The first that applies counts.
	Models []Model `toml:"model"`
	// Login holds globs for a login that is made inside, and LoginHosts serve it.
	Login      []string `toml:"login"`
	LoginHosts []string `toml:"login_hosts"`
	// KeyAdvice tells a user who has no key how to get one.
	KeyAdvice string `toml:"key_advice"`
}

// Settings is a file of JSON, TOML or variables that is rewritten on its way in.
type Settings struct {
	// Name is its name in the client's folder, and may be a glob. Elsewhere is
	// where the user has it unless the client's Variable is set.
	Name      string `toml:"name"`
	Elsewhere string `toml:"elsewhere"`
	// Flag, if set, gives the client this file. The user's is then the one that they name with it.
	Flag string `toml:"flag"`
	// Overrides are flags that take KEY=VALUE, and Profiles flags that pick a table
	// in profiles or a file NAME.FILE. Both change what a place in this file holds.
	Overrides []string `toml:"overrides"`
	Profiles  []string `toml:"profiles"`

	// Drop lists keys that stay outside, and Only keys whose siblings do.
	Drop []string `toml:"drop"`
	Only []string `toml:"only"`
	// Keep lists answers that were given inside, and count where the user's file has none.
	Keep []string `toml:"keep"`
	// Set is JSON that outranks the user's settings, and Default JSON that theirs
	// outrank. In them, {key_end} is the last 20 characters of the key's stand-in, and
	// {endpoint} is the model's.
	Set     string `toml:"set"`
	Default string `toml:"default"`
	// Hooks says that the hooks go here. Trusts names the file whose hooks are
	// skipped unless this one holds their hashes.
	Hooks  bool   `toml:"hooks"`
	Trusts string `toml:"trusts"`
}

// A Model is an endpoint, with the keys that the client sends to it.
type Model struct {
	// When, if set, are places of which one must hold a value.
	When []string `toml:"when"`
	// URL are places, and DefaultURL is for when they are empty.
	URL        []string `toml:"url"`
	DefaultURL string   `toml:"default_url"`
	// OtherURLs get the key too.
	OtherURLs []string `toml:"other_urls"`
	// Keys are places. Every value that is found there stays outside.
	Keys []string `toml:"keys"`
	// KeyVariable is a place that names a variable with the key, and KeyCommand one with a shell line that prints it.
	KeyVariable string `toml:"key_variable"`
	KeyCommand  string `toml:"key_command"`
	// Store is a place that gets the stand-in, wherever the key was found.
	Store string `toml:"store"`
	// Keyless says that the endpoint may need no key, unless KeyVariable names one.
	Keyless bool `toml:"keyless"`
}

// Outcome says how the payload after a shell tool is read. Paths are gjson's.
type Outcome struct {
	// Output are the paths of what was printed, and Error those of a failure's text.
	Output []string `toml:"output"`
	Error  []string `toml:"error"`
	// Exit is a regular expression whose last match in those gives the exit code.
	Exit string `toml:"exit"`
	// Wrapping is one for what the client puts around the output.
	Wrapping string `toml:"wrapping"`
	// Background are paths that are set if the command goes on.
	Background []string `toml:"background"`
	// InTranscript says that only the transcript has the exit code.
	InTranscript bool `toml:"in_transcript"`
}

// StartableNames lists the clients that crate agent can start, for people.
func StartableNames() string {
	var names []string
	for _, c := range Startable() {
		names = append(names, c.Name)
	}
	return strings.Join(names, ", ")
}

// Startable returns the clients that crate agent can start.
func Startable() (list []*Client) {
	for _, c := range clients {
		if c.Agent.Variable != "" {
			list = append(list, c)
		}
	}
	return list
}
