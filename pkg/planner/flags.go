package planner

import "example.com/crate/pkg/plan"

// Flags are those that shape a plan, tagged for [example.com/crate/pkg/cli.Tool.Parse].
type Flags struct {
	GrantFlags
	Replica bool `xor:"mode" help:"Run in a filtered copy of the workspace."`
	Direct  bool `xor:"mode" help:"Run in the workspace itself."`
}

// GrantFlags leave out the mode, for a tool that has only one.
type GrantFlags struct {
	Workspace   string   `placeholder:"DIR" help:"The project's folder. Default: the git work tree around the current folder, else that folder."`
	Read        []string `sep:"none" placeholder:"PATH" help:"Also allow reading PATH."`
	Write       []string `sep:"none" placeholder:"PATH" help:"Also allow changing PATH, or lift a protected file."`
	Env         []string `placeholder:"NAME" help:"Keep this variable, even if it looks like a secret."`
	AllowHost   []string `placeholder:"HOST" help:"Allow this host or *.suffix through a proxy, and no other. * is every public host."`
	AllowPort   []uint16 `placeholder:"PORT" help:"Allow this port on the host's loopback."`
	AllowSocket []string `sep:"none" placeholder:"PATH" help:"Allow this unix socket of the host. A container engine's gives away the whole machine."`
	Credential  []string `placeholder:"KIND" help:"Let the command use a login without holding it: git, gh, npm, pip, cargo, go, maven, or NAME@HOST for a variable's value."`
	AllowDebug  bool     `help:"Let the run's processes trace one another, as gdb and strace do."`
}

// Options gives what the flags ask for, under a profile.
func (f *GrantFlags) Options(profile string) Options {
	return Options{
		Profile: profile, Workspace: f.Workspace, Read: f.Read, Write: f.Write,
		Env: f.Env, Hosts: f.AllowHost, Ports: f.AllowPort, Sockets: f.AllowSocket, Debug: f.AllowDebug,
		Credentials: f.Credential,
	}
}

// Options gives what the flags ask for, under a profile.
func (f *Flags) Options(profile string) Options {
	o := f.GrantFlags.Options(profile)
	if f.Replica {
		o.Mode = plan.Replica
	} else if f.Direct {
		o.Mode = plan.Direct
	}
	return o
}
