// Package stack holds what is known about languages and their tools, as data:
// one file in data/ for each stack, and system.toml for what all of them share.
// Parsing them would double crate-plan's start-up, so go generate turns them
// into compiled.go.
package stack

//go:generate go test -run TestCompiled -update

// A Stack is one file. Its paths are templates: see Expander.
type Stack struct {
	Name string `toml:"-"`
	// Markers are the names of files that show the stack to be in use.
	Markers []string `toml:"markers"`
	// Read lists toolchains and the host's caches. Those that exist are granted.
	Read       []string `toml:"read"`
	ReadLinux  []string `toml:"read_linux"`
	ReadDarwin []string `toml:"read_darwin"`
	// Signs are names that mark the folder above a bin folder as one toolchain.
	Signs []string `toml:"signs"`
	// Defaults stand in for variables that are not set. The settings in
	// DefaultsFiles outrank them, the last one most: see Expander.AddDefaults.
	Defaults      Vars     `toml:"defaults"`
	DefaultsFiles []string `toml:"defaults_files"`

	// Env is always set, and EnvCached when the workspace has a cache folder.
	Env       Vars `toml:"env"`
	EnvCached Vars `toml:"env_cached"`
	// EnvReplica is set when the command runs in a copy of the workspace.
	EnvReplica Vars `toml:"env_replica"`
	// EnvFound holds paths, each set if it exists.
	EnvFound Vars `toml:"env_found"`
	// EnvOffline is set when nothing outside can be reached, and EnvNarrow when
	// an offline profile was given a few hosts or ports.
	EnvOffline Vars `toml:"env_offline"`
	EnvNarrow  Vars `toml:"env_narrow"`

	Registries []Registry `toml:"registry"`

	Settings []Settings `toml:"settings"`
	Seeds    []Seed     `toml:"seed"`
	Covers   []Cover    `toml:"cover"`
	// BuildCache is the host's Go build cache, which is read through.
	BuildCache string `toml:"go_build_cache"`
	// Programs is the folder of the cache into which the stack's tools install programs.
	Programs string `toml:"programs"`

	Folders FolderNames `toml:"folders"`
}

// FolderNames names the folders that a stack's tools fill, by what that means to
// us. The variable Folders holds those of every stack.
type FolderNames struct {
	// Packages hold downloaded packages, which no one opens as a project, so nothing in them is protected.
	Packages []string `toml:"packages"`
	// Downloads hold no secret of the user's. Vendored may also name people's own folders.
	Downloads []string `toml:"downloads"`
	Vendored  []string `toml:"vendored"`
	// Generated are summed up in one line of a list of changes.
	Generated []string `toml:"generated"`
	// Bulky are too large to search at each of an agent's commands.
	Bulky []string `toml:"bulky"`
}

// Settings is a file that a tool needs and that may hold a credential. With neither
// Env nor Link, a copy is shown in a mirror of $XDG_CONFIG_HOME, if the file lies there.
type Settings struct {
	Path string `toml:"path"`
	// Env is the variable that points the tool at a copy without credentials.
	Env string `toml:"env"`
	// Link is the folder of the cache in which the tool looks for the file.
	Link string `toml:"link"`
	// Stop is the variable that keeps the tool from also finding the file by walking
	// up from the current folder. It is set to the last folder below the home folder.
	Stop string `toml:"stop"`
}

// A Registry says how to learn from one of the user's tools where it downloads from.
type Registry struct {
	// Ask is a command, whose output holds the answer. Without one, Files do.
	Ask []string `toml:"ask"`
	// Files are the settings that the answer depends on, and Variables globs for the variables, in lower case.
	Files     []string `toml:"files"`
	Variables []string `toml:"variables"`
	// Match is a regular expression whose group is a URL or a host.
	Match string `toml:"match"`
	// Below also allows the names beneath that host.
	Below bool `toml:"below"`
	// When, if set, holds file names, one of which must be at the top of the workspace.
	When []string `toml:"when"`
	// Credential is the kind that logs in there.
	Credential string `toml:"credential"`
}

// A Cover describes a plan.Cover, for a workspace that has the stack's markers.
type Cover struct {
	Own     string   `toml:"own"`
	Host    string   `toml:"host"`
	Keep    []string `toml:"keep"`
	Records []string `toml:"records"`
	// When holds file names, one of which must be in the workspace for the mount and for Env.
	When []string `toml:"when"`
	// Env names variables that point the tool at Own.
	Env []string `toml:"env"`
}

// A Seed describes a plan.Seed.
type Seed struct {
	// When holds file names, one of which must be in the workspace.
	When  []string `toml:"when"`
	From  string   `toml:"from"`
	To    string   `toml:"to"`
	Match []string `toml:"match"`
	// Locked has the lock file that When found choose, in place of Match.
	Locked bool `toml:"locked"`
	// Unless names a folder beside that file which makes the seed needless.
	Unless string `toml:"unless"`
	// Offline marks links that would be in the way of a download.
	Offline bool `toml:"offline"`
	// NoHosts takes them away already when one host is allowed, which may be the registry.
	NoHosts bool   `toml:"no_hosts"`
	Copy    bool   `toml:"copy"`
	Watch   string `toml:"watch"`
}

// A Var is a variable and the template of its value. Unlike a map, a list of
// them is laid out by the linker.
type Var struct{ Name, Template string }

// Vars is a TOML table of variables, sorted by name.
type Vars []Var

// All returns every stack, sorted by name. Callers must not change it.
func All() []Stack { return stacks }
