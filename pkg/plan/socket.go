package plan

import (
	"path/filepath"
	"strings"
)

// socketRisks knows sockets by the usual words in their paths, in lower case.
var socketRisks = []struct {
	signs []string
	gives string
}{
	{
		[]string{"docker.sock", "docker.raw.sock", "docker-cli.sock", "podman", "containerd", "crio.sock", "buildkitd.sock", "/lxd/", "/incus/", "libvirt"},
		"a container engine's socket: through it the command can mount any folder and run anything outside the sandbox, often as root",
	},
	{
		[]string{"/ssh-", "/.ssh/", "ssh-agent", "openssh_agent", "agent.sock", "/keyring/", "/gcr/ssh", "/s.gpg-agent"},
		"a key agent's socket: through it the command can log in and sign as you",
	},
	{
		[]string{"/bus\n", "system_bus_socket", "/systemd/private", "/tmux-", "/.x11-unix/", "/wayland-", "vscode-ipc", "_interop\n"},
		"a socket of your desktop or terminal: through it the command can run programs outside the sandbox",
	},
}

// SocketRisk says what allowing the unix socket at path gives away, if it is
// of a well-known kind that leads out of the sandbox. Otherwise it returns "".
func SocketRisk(path string) string {
	line := strings.ToLower(filepath.Clean(path)) + "\n" // so that a sign can match the end
	for _, risk := range socketRisks {
		for _, sign := range risk.signs {
			if strings.Contains(line, sign) {
				return path + " is " + risk.gives
			}
		}
	}
	return ""
}
