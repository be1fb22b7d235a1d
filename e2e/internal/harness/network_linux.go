package harness

import (
	"flag"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Addresses that only a test's own network routes.
const (
	// PublicAddress is reserved for documentation.
	PublicAddress = "203.0.113.10"
	// PrivateAddress stands for a machine on the user's own network.
	PrivateAddress = "10.20.30.40"
)

// insideVariable is set once the test runs in its namespaces.
const insideVariable = "CRATE_TEST_INSIDE"

// OwnNetwork runs the test again in a network that leads nowhere else, with
// hosts as /etc/hosts, and reports whether this is that run.
func OwnNetwork(t *testing.T, hosts string) bool {
	if os.Getenv(insideVariable) != "" {
		return true
	}
	Need(t, HasSandbox() && HasMountView(), "Landlock and user namespaces")
	NeedProgram(t, "unshare", "ip")
	// Local routes, unlike addresses on lo, do not count as this machine's own.
	const script = `ip link set lo up && ip route add local ` + PublicAddress + ` dev lo && ip route add local ` + PrivateAddress + ` dev lo &&
		mount --bind "$1" /etc/hosts && shift && exec "$@"`
	run := "^" + t.Name() + "$"
	if _, subtests, found := strings.Cut(flag.Lookup("test.run").Value.String(), "/"); found {
		run += "/" + subtests
	}
	cmd := exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--net", "--mount", "sh", "-c", script,
		"sh", New(t).Write("hosts", hosts), os.Args[0], "-test.v", "-test.run="+run)
	cmd.Env = append(os.Environ(), insideVariable+"=1", "CRATE_TEST_BIN="+Bin(t))
	out, err := cmd.CombinedOutput()
	t.Logf("%s", out)
	must(t, err)
	return false
}
