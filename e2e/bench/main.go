// Bench measures each tool beside a peer and prints the table of
// docs/performance.md. `make bench` runs it.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"example.com/crate/pkg/cli"
)

var tool = cli.Tool{
	Name:      "bench",
	About:     "Measure each tool beside a peer.\n\nExample: make bench ROWS='start pretool'",
	UsageExit: 2,
}

type flags struct {
	Bin    string   `default:"bin" type:"existingdir" help:"The folder with the built tools."`
	Dir    string   `default:"/var/tmp" type:"existingdir" help:"Where to make the projects. It needs 3 GB."`
	Rounds int      `help:"Timed runs of each command, in place of the row's own number."`
	CPU    bool     `name:"cpu" xor:"use" help:"Measure CPU time, not the clock."`
	Update bool     `xor:"use" help:"Write the rows into docs/performance.md."`
	Rows   []string `arg:"" optional:"" help:"The rows to measure. Default: all."`
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == peakMode {
		peakMain()
		return
	}
	var f flags
	tool.Parse(&f)
	if err := run(f); err != nil {
		tool.Exit(1, err)
	}
}

func run(f flags) error {
	chosen, err := choose(f.Rows)
	if err != nil {
		return err
	}
	lab, err := newLab(f.Bin, f.Dir)
	if err != nil {
		return err
	}
	defer lab.close()
	fmt.Print(header())
	var failures []error
	measured := map[string]string{}
	for _, r := range chosen {
		if f.Rounds > 0 {
			r.rounds = f.Rounds
		}
		began := time.Now()
		switch result, err := r.measure(lab, f.CPU); {
		case errors.Is(err, exec.ErrNotFound):
			tool.Say("%s: left out: %v", r.name, err)
		case err != nil:
			failures = append(failures, fmt.Errorf("%s: %w", r.name, err))
		default:
			measured[r.name] = result.lines()
			fmt.Print(measured[r.name])
			tool.Say("%s took %s", r.name, time.Since(began).Round(time.Second))
		}
	}
	if f.Update {
		failures = append(failures, update(measured))
	}
	return errors.Join(failures...)
}

func choose(names []string) ([]row, error) {
	if len(names) == 0 {
		return rows, nil
	}
	var known []string
	for _, r := range rows {
		known = append(known, r.name)
	}
	var chosen []row
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			return nil, fmt.Errorf("no row %q; the rows are %s", name, strings.Join(known, ", "))
		}
		chosen = append(chosen, rows[i])
	}
	return chosen, nil
}
