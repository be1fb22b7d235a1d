package main

import (
	"fmt"
	"time"

	"example.com/crate/internal/quellis/report/testday"
	"example.com/crate/pkg/record"
)

// longReport compares a long day with one a tenth as long. It also fails if the page is slow or large.
func longReport(l *lab) contest {
	const steps, patience, room = 5000, 2 * time.Second, 8e6
	day := func(name string, steps int) job {
		a := testday.New(l.path(fmt.Sprint("day", steps)), testday.Files{"go.mod": "module shop\n"}, l.check)
		if l.err == nil {
			a.Start(record.AgentStarted{Client: "claude", Hooks: true}).Long(steps)
			a.End()
		}
		return single(name, a.Place.Workspace, "crate", "report", "--html", l.path("day.html"))
	}
	long, short := day("crate", steps), day("500 steps", steps/10)
	took, err := long.run()
	l.check(err)
	if size := l.bytesIn("day.html"); took.CPU > patience || size > room {
		l.check(fmt.Errorf("the page of %d steps took %v of CPU time and %d bytes", steps, took.CPU, size))
	}
	return contest{ours: long, peer: short, others: []job{single("on the terminal", long.Dir, "crate", "report")}}
}
