package denial

import (
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/paths"
	"example.com/crate/pkg/record"
)

// harmless reports whether programs try an access as a matter of course, and
// carry on when it is refused.
func harmless(path string, access record.Access) bool {
	if socket, ok := strings.CutPrefix(path, "unix:"); ok {
		return containsAny(socket, "/nscd/", "/run/systemd/", "/dev/log", "/sss/pipes/", "/avahi-daemon/", "/winbind", "/syslog")
	}
	if containsAny(path, "/__pycache__", "/go/telemetry", "/hsperfdata_", "/.package-cache", "/.global-cache") {
		return true
	}
	if access == record.Write {
		return paths.Within(path, "/sys")
	}
	return paths.WithinAny(path, []string{"/sys", "/run/systemd", "/run/utmp", "/var/run/utmp",
		"/etc/selinux", "/etc/machine-id", "/etc/mtab", "/etc/fstab", "/etc/login.defs", "/etc/ldap", "/etc/openldap", "/etc/krb5.conf", "/etc/gss", "/etc/gcrypt"}) ||
		slices.Contains([]string{".bashrc", ".bash_profile", ".bash_login", ".profile", ".zshrc", ".zshenv", ".zprofile", ".curlrc", ".wgetrc", ".mavenrc"}, filepath.Base(path))
}

// Harmless reports whether a denial is of a probe that programs do without.
func Harmless(d record.Denial) bool { return harmless(d.Target, d.Access) }

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}
