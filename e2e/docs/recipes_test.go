package docs

import (
	_ "embed"
	"net"
	"strings"
	"testing"
	"time"

	"example.com/crate/e2e/internal/harness"
)

// checkRecipes stands at the other end of two recipes: as the log collector
// and as the MCP client.
func checkRecipes(t *testing.T, a *harness.Account, follow func()) {
	socket := a.Outside + "/log"
	collector, err := net.ListenPacket("unixgram", socket)
	if err != nil {
		t.Fatal(err)
	}
	defer collector.Close()
	a.Own(socket)
	a.Setenv("SYSLOG_SOCKET", socket)
	collected := make(chan string, 1)
	go func() {
		var log string
		for buf := make([]byte, 1<<16); !strings.Contains(log, "run_ended"); {
			n, _, err := collector.ReadFrom(buf)
			if err != nil {
				break
			}
			log += string(buf[:n]) + "\n"
		}
		collected <- log
	}()

	follow()

	if err := collector.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	log := <-collected
	for _, event := range []string{"run_started", "denial", "run_ended"} {
		if !strings.Contains(log, `"event":"`+event+`"`) {
			t.Errorf("the collector got no %s event:\n%s", event, log)
		}
	}
	if harness.Registry() {
		a.Write("~/.ssh/id_ed25519", "canary")
		client := a.Write("~/mcp/client.mjs", mcpClient)
		a.Run("node", client, "confined").OK().Says("project: ok", "key: refused", "write: refused")
		a.Run("node", client, "bare").OK().Says("project: ok", "key: ok", "write: ok")
	}
}

//go:embed testdata/client.mjs
var mcpClient string
