// Package report_test runs crate report, and opens its page in a real browser.
package report_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"example.com/crate/e2e/internal/harness"
	"example.com/crate/internal/quellis/report"
	"example.com/crate/internal/quellis/report/testday"
	"example.com/crate/pkg/record"
)

const playwright = "playwright-core@1.64.1"

var keep = flag.String("pictures", "", "keep the pages and their screenshots in this `folder`; docs/report.png is its day-readme.png")

func TestPageInABrowser(t *testing.T) {
	harness.NeedRegistry(t)
	harness.NeedProgram(t, "chromium", "node", "npm")
	modules, pages := t.TempDir(), t.TempDir()
	if *keep != "" {
		pages = *keep
	}
	run(t, exec.Command("npm", "install", "--prefix", modules, "--no-package-lock", "--no-audit", "--no-fund", playwright))
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	for name, work := range map[string]func(*testday.Agent){
		"day":    ordinaryDay,
		"tricky": func(a *testday.Agent) { a.Tricky(testday.Trick) },
		"long":   func(a *testday.Agent) { a.Long(1000) },
	} {
		a := testday.New(filepath.Join(testday.Home(t), "shop"), shop, check)
		work(a.Start(record.AgentStarted{Client: "claude", Hooks: true}))
		a.End()
		day, err := report.Open(a.Place)
		check(err)
		if name == "day" {
			stretch(&day.Report)
			check(day.WriteText(t.Output(), report.TextOptions{}))
		}
		check(day.SavePage(filepath.Join(pages, name+".html")))
		day.Close()
	}
	chromium, _ := exec.LookPath("chromium")
	browser := exec.Command("node", "page.cjs", chromium, pages)
	browser.Env = append(os.Environ(), "NODE_PATH="+filepath.Join(modules, "node_modules"))
	run(t, browser)
}

func run(t *testing.T, cmd *exec.Cmd) {
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

// stretch spreads a day that took a moment over an afternoon, in the same order.
func stretch(r *report.Report) {
	times := []*time.Time{&r.Started}
	add := func(n int, at func(i int) *time.Time) {
		for i := range n {
			times = append(times, at(i))
		}
	}
	c, o := &r.Claimed, &r.Observed
	add(len(o.Steps), func(i int) *time.Time { return &o.Steps[i].Time })
	add(len(c.Checks), func(i int) *time.Time { return &c.Checks[i].Time })
	add(len(c.Claims), func(i int) *time.Time { return &c.Claims[i].Time })
	add(len(c.Blocks), func(i int) *time.Time { return &c.Blocks[i].Time })
	add(len(o.Refusals), func(i int) *time.Time { return &o.Refusals[i].Time })
	add(len(o.Sent), func(i int) *time.Time { return &o.Sent[i].Time })
	slices.SortStableFunc(times, func(a, b *time.Time) int { return int(a.UnixMilli() - b.UnixMilli()) })
	now := time.Date(2026, time.March, 10, 13, 5, 0, 0, time.Local)
	for i, at := range append(times, &r.Until) {
		*at = now
		now = now.Add(time.Duration(1+i*i%11) * time.Minute)
	}
}
