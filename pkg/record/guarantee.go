package record

// A Guarantee is one promise of the sandbox. A result lists those that its
// plan asks for: an open network makes no promise under Network.
type Guarantee string

// The guarantees.
const (
	Files          Guarantee = "files"
	Syscalls       Guarantee = "syscalls"
	Network        Guarantee = "network"
	HostSockets    Guarantee = "host_sockets"
	Listeners      Guarantee = "listeners"
	Metadata       Guarantee = "metadata"
	Signals        Guarantee = "signals"
	NoSurvivors    Guarantee = "no_survivors"
	SecretFiles    Guarantee = "secret_files"
	DeniedPaths    Guarantee = "denied_paths"
	ProtectedFiles Guarantee = "protected_files"
	PrivateDevices Guarantee = "private_devices"
	PrivateTmp     Guarantee = "private_tmp"
	Records        Guarantee = "records"
)

// Level says how far a guarantee held.
type Level string

// The levels.
const (
	Enforced    Level = "enforced"
	Detected    Level = "detected" // not prevented, but found and undone afterwards
	Unavailable Level = "unavailable"
)
