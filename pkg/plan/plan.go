// Package plan defines the document that crate-plan writes and crate-exec
// enforces. A plan holds rules and names, never a secret's value, and a key
// that is left out always means the tighter choice.
package plan

import "cmp"

// Schema names this version of the document.
const Schema = "plan.v1"

// A Plan says what one command may do. Its paths are absolute and clean.
type Plan struct {
	Schema  string `json:"schema"`
	Profile string `json:"profile"`
	// ProfileFile is empty for a built-in profile.
	ProfileFile string `json:"profile_file,omitempty"`
	Workspace   string `json:"workspace"`
	Mode        Mode   `json:"mode"`
	// Git is nil outside a repository.
	Git         *Git        `json:"git,omitempty"`
	Stacks      []string    `json:"stacks,omitempty"`
	Filesystem  Filesystem  `json:"filesystem"`
	Network     Network     `json:"network"`
	Environment Environment `json:"environment"`
	Limits      Limits      `json:"limits"`
	// Debug lets the run's processes trace one another, as a debugger does.
	Debug bool `json:"debug,omitempty"`
	// Credentials are the logins that the command can use and never holds.
	Credentials []Credential `json:"credentials,omitempty"`
	// Remotes are git URLs that the user has agreed to. The credentials git and
	// gh count them as the project's, besides the remotes that the user added.
	Remotes []string `json:"remotes,omitempty"`
	// Cache is nil when the caches last for one run only.
	Cache *Cache `json:"cache,omitempty"`
	// Remembered is nil if no grant came from crate allow.
	Remembered *Remembered `json:"remembered,omitempty"`
	// Warnings name what was asked for and left out. They reach the report.
	Warnings []string `json:"warnings,omitempty"`
}

// A Credential names one of the user's logins. The hosts that it is bound to
// are allowed with it.
type Credential struct {
	// Kind is a name such as git, gh or npm, or NAME@HOST[:PORT] for a variable's value.
	Kind string `json:"kind"`
	// Optional lets the run start when the user has no such login.
	Optional bool `json:"optional,omitempty"`
}

// Remembered tells which of a plan's grants came from crate allow. It grants nothing itself.
type Remembered struct {
	// File is where the repository's grants are kept.
	File string `json:"file"`
	// Grants holds each as the words that follow crate allow.
	Grants []string `json:"grants,omitempty"`
}

// TakesRemembered reports whether the plan's profile gets remembered grants. All but the built-in safe do.
func (p *Plan) TakesRemembered() bool { return p.Profile != "safe" || p.ProfileFile != "" }

// Mode says where the command runs.
type Mode string

// The modes.
const (
	Direct  Mode = "direct"  // in the workspace
	Replica Mode = "replica" // in a filtered copy of it
)

// Git locates the workspace's repository. The two differ in a linked worktree.
type Git struct {
	Dir       string `json:"dir"`
	CommonDir string `json:"common_dir"`
}

// Filesystem lists the subtrees that the command can reach. crate-exec adds a
// private temp folder, the usual devices and, on Linux, /proc.
type Filesystem struct {
	// Read grants reading and running. Naming one of the workspace's secret
	// files exactly makes it readable.
	Read []string `json:"read"`
	// Write grants changes too. Naming a protected file exactly lifts its protection.
	Write []string `json:"write"`
	// Create holds the folders in Write that are made for the run, and removed
	// after it if they are still empty.
	Create []string `json:"create,omitempty"`
	// Links are symlinks beneath /tmp that lead to a grant. A private /tmp shows them too.
	Links []string `json:"links,omitempty"`
	// Credentials are paths beneath a grant that stay unreadable.
	Credentials []string `json:"credentials,omitempty"`
	// Deny holds absolute globs of paths that stay unreadable.
	Deny []string `json:"deny,omitempty"`
	// WriteProtected lets the command change every protected file.
	WriteProtected bool `json:"write_protected,omitempty"`
	// Copies stand in for settings files that hold a credential.
	Copies []Copy `json:"copies,omitempty"`
}

// Network says what the command can connect to. The host's unix sockets are
// out of reach in every mode, but for those in Sockets.
type Network struct {
	Mode NetworkMode `json:"mode"`
	// Hosts are the exact names, "*.suffix" patterns and addresses that Filtered allows.
	// "*" is every public host.
	Hosts []string `json:"hosts,omitempty"`
	// Ports are the host's loopback ports that Loopback and Filtered allow.
	Ports []uint16 `json:"ports,omitempty"`
	// Sockets are the host's unix sockets that every mode allows. Their paths hold no symlink.
	Sockets []string `json:"sockets,omitempty"`
}

// NetworkMode is how much of the network a command gets.
type NetworkMode string

// The network modes, from tightest to widest.
const (
	None     NetworkMode = "none"     // its own unix sockets
	Loopback NetworkMode = "loopback" // its own TCP listeners too
	Filtered NetworkMode = "filtered" // allowed hosts too, through a proxy
	Open     NetworkMode = "open"     // any address
)

// Environment says which variables the command gets. Patterns match whole
// names, with * as the only wildcard.
type Environment struct {
	// KeepSecrets turns the built-in rules for names and values off.
	KeepSecrets bool     `json:"keep_secrets,omitempty"`
	Remove      []string `json:"remove,omitempty"`
	// Keep outranks Remove and the built-in rules.
	Keep []string `json:"keep,omitempty"`
	// Set adds variables after scrubbing. TempVar in a value is replaced.
	Set map[string]string `json:"set,omitempty"`
	// Kept and Removed are crate-scrub's forecast; crate-exec applies the rules anew.
	Kept    []string `json:"kept,omitempty"`
	Removed []string `json:"removed,omitempty"`
}

// TempVar stands for the run's private temp folder in Environment.Set.
const TempVar = "{temp}"

// Limits bound a run. Zero means the value in DefaultLimits.
type Limits struct {
	// CPUSeconds and OpenFiles hold for each process, the rest for the whole run.
	CPUSeconds uint64 `json:"cpu_seconds"`
	OpenFiles  uint64 `json:"open_files"`
	// MemoryMB defaults to most of the machine's memory.
	MemoryMB    uint64 `json:"memory_mb"`
	Processes   uint64 `json:"processes"`
	WallSeconds uint64 `json:"wall_seconds"`
	// LogBytes bounds each log file, never the live output.
	LogBytes uint64 `json:"log_bytes"`
}

// DefaultLimits stop a runaway, not an ordinary build.
var DefaultLimits = Limits{
	CPUSeconds:  24 * 60 * 60,
	OpenFiles:   65536,
	Processes:   8192,
	WallSeconds: 7 * 24 * 60 * 60,
	LogBytes:    32 << 20,
}

// OrDefaults fills in the limits that are zero.
func (l Limits) OrDefaults() Limits {
	d := DefaultLimits
	return Limits{
		CPUSeconds:  cmp.Or(l.CPUSeconds, d.CPUSeconds),
		OpenFiles:   cmp.Or(l.OpenFiles, d.OpenFiles),
		MemoryMB:    cmp.Or(l.MemoryMB, d.MemoryMB),
		Processes:   cmp.Or(l.Processes, d.Processes),
		WallSeconds: cmp.Or(l.WallSeconds, d.WallSeconds),
		LogBytes:    cmp.Or(l.LogBytes, d.LogBytes),
	}
}
