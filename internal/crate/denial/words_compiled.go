// Code generated from words.toml by go generate. DO NOT EDIT.

package denial

var known = vocabulary{
	Writing:  []string{"creat", "touch", "writ", "mkdir", "mkdirall", "makedirs", "mktemp", "mkstemp", "mkdtemp", "output", "append", "tee", "truncat", "chang", "chmod", "chown", "setting", "utime", "lock", "symlink", "link", "save", "saving", "temporary", "install", "fileoutputstream", "newoutputstream", "filewriter"},
	Removing: []string{"remov", "unlink", "rmdir", "rmtree", "delet", "renam", "move"},
	Reading:  []string{"read", "cat", "scandir", "opendir", "listdir", "exec", "spawn", "source", "load", "access", "interpreter", "grep", "find", "ls", "head", "tail", "wc", "cmp", "diff", "fileinputstream", "newinputstream"},
	Lookups:  []string{"could not resolve", "couldn't resolve", "unable to resolve", "failed to resolve", "name resolution", "name or service not known", "nodename nor servname", "eai_again", "enotfound", "dial tcp: lookup", ": lookup ", "unknownhostexception", "unknown host", "failed to lookup address", "dns error", "bad address '", "temporary failure resolving"},
	Errors: []errorWordings{
		{
			Kind:     "refused",
			Wordings: []string{"permission denied", "operation not permitted", "eacces", "eperm:", "accessdeniedexception", "(os error 13)", "[errno 13]", "access is denied", "failed to create directory", "can't create directory", "unable to access jarfile"},
		},
		{
			Kind:     "read-only",
			Wordings: []string{"read-only file system", "erofs", "cross-device link", "exdev"},
		},
		{Kind: "special", Wordings: []string{"can only add regular files", "unsupported file type"}},
		{Kind: "busy", Wordings: []string{"device or resource busy", "resource busy", "ebusy"}},
		{
			Kind:     "missing",
			Wordings: []string{"no such file", "enoent", "nosuchfileexception", "not found", "directory nonexistent", "cannot find module", "can't cd", "does not exist"},
		},
	},
	Offline: []offlineWordings{
		{
			Variable: "GOSUMDB",
			Value:    "off",
			Wordings: []string{"reading file://", "cannot find module providing package", "toolchain not available"},
		},
		{
			Variable: "CARGO_NET_OFFLINE",
			Value:    "true",
			Wordings: []string{"using offline mode", "offline mode (via", "--offline was specified", "could not be found in registry index"},
		},
		{
			Variable: "npm_config_prefer_offline",
			Value:    "true",
			Wordings: []string{"dnsresolvefailed downloading"},
		},
		{Variable: "PIP_RETRIES", Value: "0", Wordings: []string{"(from versions: none)"}},
		{
			Variable: "UV_OFFLINE",
			Value:    "1",
			Wordings: []string{"network connectivity is disabled", "network was disabled"},
		},
	},
	Harmless: probes{
		Sockets:     []string{"/nscd/", "/run/systemd/", "/dev/log", "/sss/pipes/", "/avahi-daemon/", "/winbind", "/syslog"},
		Parts:       []string{"/__pycache__", "/go/telemetry", "/hsperfdata_", "/.package-cache", "/.global-cache"},
		ReadFolders: []string{"/sys", "/run/systemd", "/run/utmp", "/var/run/utmp", "/etc/selinux", "/etc/machine-id", "/etc/mtab", "/etc/fstab", "/etc/login.defs", "/etc/ldap", "/etc/openldap", "/etc/krb5.conf", "/etc/gss", "/etc/gcrypt"},
		ReadNames:   []string{".bashrc", ".bash_profile", ".bash_login", ".profile", ".zshrc", ".zshenv", ".zprofile", ".curlrc", ".wgetrc", ".mavenrc"},
	},
}
