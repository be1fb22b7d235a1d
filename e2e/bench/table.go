package main

import (
	"fmt"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A result is a row with its medians.
type result struct {
	row
	contest
	ourTime, peerTime sample
	otherTimes        []sample
}

func (r row) measure(l *lab) (result, error) {
	l.err = nil
	c := r.setUp(l)
	if l.err != nil {
		return result{}, l.err
	}
	jobs := append([]job{c.ours, c.peer}, c.others...)
	if c.base != nil {
		jobs = append(jobs, *c.base)
	}
	times, err := race(jobs, r.rounds)
	if err != nil {
		return result{}, err
	}
	if c.base != nil {
		times[0].wall -= times[len(times)-1].wall
		times[0].cpu -= times[len(times)-1].cpu
	}
	return result{r, c, times[0], times[1], times[2 : 2+len(c.others)]}, nil
}

func header() string {
	var name unix.Utsname
	_ = unix.Uname(&name)
	return fmt.Sprintf("%s %s, %s, %d cores, %s\n\n", unix.ByteSliceToString(name.Sysname[:]),
		unix.ByteSliceToString(name.Release[:]), runtime.GOARCH, runtime.NumCPU(), runtime.Version()) +
		"| Row | Work | Time | Peak | Peer | Its time | Its peak | Ratio | CPU ratio | Limit | Verdict |\n" +
		"|---|---|--:|--:|---|--:|--:|--:|--:|---|---|\n"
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

func (r result) line(name, work string, s sample, limit, verdict string) string {
	return fmt.Sprintf("| %s | %s | %s | %s | %s | %s | %s | %.2f | %.2f | %s | %s |\n",
		name, work, clock(s.wall), size(s.peak), r.peer.Name, clock(r.peerTime.wall), size(r.peerTime.peak),
		ratio(s.wall, r.peerTime.wall), ratio(s.cpu, r.peerTime.cpu), limit, verdict)
}

func (r result) verdict() string {
	switch got := ratio(r.ourTime.wall, r.peerTime.wall); {
	case got > r.limit, r.limitMB > 0 && r.ourTime.peak > r.limitMB*1e6:
		return "**over**"
	case got <= r.aim:
		return "meets the aim"
	}
	return "holds"
}

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }

func size(bytes int64) string { return fmt.Sprintf("%.0f MB", float64(bytes)/1e6) }

func clock(d time.Duration) string {
	if d >= time.Second {
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
	return fmt.Sprintf("%.1f ms", d.Seconds()*1e3)
}
