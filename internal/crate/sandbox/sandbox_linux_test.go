package sandbox

import (
	"bufio"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"example.com/crate/internal/crate/sandbox/filter"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

func TestMain(m *testing.M) {
	Supervise()
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPortsChangeAndRefusalsArriveWhileTheCommandRuns(t *testing.T) {
	host, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer host.Close()
	port := netip.MustParseAddrPort(host.Addr().String()).Port()
	input, ask, err := os.Pipe()
	must(t, err)
	answers, output, err := os.Pipe()
	must(t, err)
	dir := t.TempDir()
	script := fmt.Sprintf(`while read -r; do (: <>/dev/tcp/127.0.0.1/%d) 2>&- && echo reached || echo refused; done`, port)
	policy := Policy{
		Argv: []string{"bash", "-c", script}, Root: dir, Dir: dir, Temp: dir, Read: []string{"/usr", "/bin", "/lib", "/lib64"},
		Network: plan.Loopback, Limits: plan.DefaultLimits, ReportEvery: time.Nanosecond,
	}

	box := Launch(false)
	defer box.Close()
	seen, ended := make(chan record.Denial, 8), make(chan error, 1)
	go func() {
		defer output.Close()
		hooks := Hooks{Started: func(Applied) {}, Seen: func(d record.Denial) { seen <- d }}
		_, err := box.Run(policy, [3]*os.File{input, output, output}, hooks)
		ended <- err
	}()
	lines := bufio.NewScanner(answers)
	try := func(want string) {
		t.Helper()
		fmt.Fprintln(ask)
		if !lines.Scan() || lines.Text() != want {
			t.Fatalf("got %q, want %s", lines.Text(), want)
		}
		for want == "refused" && (<-seen).Target != host.Addr().String() {
			t.Log("passed over another refusal")
		}
	}
	try("refused")
	try("refused")
	must(t, box.SetPorts([]uint16{port}))
	try("reached")
	must(t, box.SetPorts(nil))
	try("refused")

	must(t, ask.Close())
	must(t, <-ended)
	if box.SetPorts(nil) == nil {
		t.Error("ports were set after the end")
	}
}

func TestWhatIsGivenWithoutABrokerIsReported(t *testing.T) {
	ports := []uint16{3000}
	for _, c := range []struct {
		policy Policy
		abi    int
		gaps   []record.Guarantee
		note   string
	}{
		{Policy{Network: plan.None}, 7, nil, ""},
		{Policy{Network: plan.Loopback}, 7, nil, "--allow-port"},
		{Policy{Network: plan.Loopback, Ports: ports}, 3, nil, "--profile open"},
		{Policy{Network: plan.Filtered, Ports: ports}, 4, []record.Guarantee{record.Network, record.Listeners}, "on any machine"},
		{Policy{Network: plan.Open}, 7, []record.Guarantee{record.Listeners}, ""},
		{Policy{Network: plan.Open, PreferSockets: true}, 7, []record.Guarantee{record.Listeners, record.HostSockets}, "every unix socket"},
		{Policy{Network: plan.None, Sockets: []string{"/run/db"}}, 7, nil, "not even an allowed one"},
	} {
		options, applied := filter.Options{BrokerMetadata: true}, Applied{Gaps: map[record.Guarantee]string{}}
		withoutBroker(&c.policy, c.abi, "cause", &options, &applied)
		notes := strings.Join(applied.Notes, "\n")
		ok := len(applied.Gaps) == len(c.gaps) && strings.Contains(notes, c.note) && (notes == "") == (c.note == "")
		for _, g := range c.gaps {
			ok = ok && applied.Gaps[g] != ""
		}
		if !ok || options.LandlockPorts != (applied.Gaps[record.Network] != "") || options.AnyUnixSocket != (applied.Gaps[record.HostSockets] != "") {
			t.Errorf("%+v on Landlock %d gives %+v and %+v", c.policy, c.abi, options, applied)
		}
	}
}

func TestWSLGetsAdviceThatItCanFollow(t *testing.T) {
	if !strings.Contains(whyNoListener("6.6.87.2-microsoft-standard-WSL2"), "networkingMode=nat") || strings.Contains(whyNoListener("6.8.0-generic"), "WSL") {
		t.Error("the advice does not follow the kernel's name")
	}
}
