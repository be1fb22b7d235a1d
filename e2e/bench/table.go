package main

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A result is a row with its medians.
type result struct {
	row
	contest
	ourTime, peerTime figure
	otherTimes        []figure
	// floor is the peak of a program that does nothing, which is that of the process that started it.
	floor int64
}

func (r row) measure(l *lab, cpu bool) (result, error) {
	l.err = nil
	c := r.setUp(l)
	if l.err != nil {
		return result{}, l.err
	}
	jobs := append([]job{c.ours, c.peer}, c.others...)
	if c.base != nil {
		jobs = append(jobs, *c.base)
	}
	times, err := race(jobs, r, cpu)
	if err != nil {
		return result{}, err
	}
	if c.base != nil {
		times[0].time -= times[len(times)-1].time
	}
	idle, err := single("true", "", "true").runApart()
	return result{r, c, times[0], times[1], times[2 : 2+len(c.others)], idle.Peak}, err
}

func header() string {
	var name unix.Utsname
	_ = unix.Uname(&name)
	return fmt.Sprintf("%s %s, %d cores of %s, %s:\n\n", unix.ByteSliceToString(name.Sysname[:]),
		unix.ByteSliceToString(name.Release[:]), runtime.NumCPU(), processor(), runtime.Version()) +
		"| Row | Work | Time | Peak | Peer | Its time | Its peak | Ratio | Limit | Verdict |\n" +
		"|---|---|--:|--:|---|--:|--:|--:|---|---|\n"
}

func (r result) lines() string {
	limit := fmt.Sprintf("%g ×", r.limit)
	if r.aim > 0 {
		limit += fmt.Sprintf(" (aim %g)", r.aim)
	}
	if r.limitMB > 0 {
		limit += fmt.Sprintf(", %d MB", r.limitMB)
	}
	lines := []string{r.line("`"+r.name+"`", r.work, r.ourTime, limit, r.verdict())}
	for i, s := range r.otherTimes {
		lines = append(lines, r.line("", r.others[i].Name, s, "", ""))
	}
	return strings.Join(lines, "")
}

func (r result) line(name, work string, s figure, limit, verdict string) string {
	return fmt.Sprintf("| %s | %s | %s | %s | %s | %s | %s | %.2f | %s | %s |\n",
		name, work, clock(s.time), r.size(s.peak), r.peer.Name, clock(r.peerTime.time), r.size(r.peerTime.peak),
		ratio(s.time, r.peerTime.time), limit, verdict)
}

func (r result) verdict() string {
	switch got := ratio(r.ourTime.time, r.peerTime.time); {
	case got > r.limit, r.limitMB > 0 && r.ourTime.peak > r.limitMB*1e6:
		return "**over**"
	case got <= r.aim:
		return "meets the aim"
	}
	return "holds"
}

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }

func (r result) size(bytes int64) string {
	if most := r.floor + r.floor/10; bytes <= most {
		return fmt.Sprintf("≤ %.0f MB", float64(most)/1e6)
	}
	return fmt.Sprintf("%.0f MB", float64(bytes)/1e6)
}

func clock(d time.Duration) string {
	if d >= time.Second {
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
	return fmt.Sprintf("%.1f ms", d.Seconds()*1e3)
}

func processor() string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	if m := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); m != nil {
		return string(m[1])
	}
	return runtime.GOARCH
}

const (
	page                 = "docs/performance.md"
	tableStart, tableEnd = "<!-- bench -->\n", "<!-- /bench -->"
)

// update puts the new rows into the page, and keeps those that weren't measured.
func update(measured map[string]string) error {
	text, err := os.ReadFile(page)
	if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(text), tableStart)
	old, after, ok := strings.Cut(rest, tableEnd)
	if !ok {
		return fmt.Errorf("%s has no place for the table", page)
	}
	table := []string{before, tableStart, header()}
	for _, r := range rows {
		kept := regexp.MustCompile("(?m)^\\| `" + r.name + "` .*\n(\\|  .*\n)*").FindString(old)
		table = append(table, cmp.Or(measured[r.name], kept))
	}
	return os.WriteFile(page, []byte(strings.Join(table, "")+"\n"+tableEnd+after), 0o644)
}
