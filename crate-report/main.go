// Command crate-report tells what the latest crate agent did in this workspace.
package main

import (
	"errors"
	"os"

	"golang.org/x/term"

	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/internal/quellis/report"
	"example.com/crate/pkg/cli"
)

const exitNoReport = 1

var tool = cli.Tool{
	Name:  "crate-report",
	Typed: "crate report",
	About: `Tell what the latest crate agent did in this project: whether its tests passed on the files as they are now, what it sent, what was refused and what it changed. The agent may still be running.

Examples:

    crate report
    crate report --markdown | gh pr comment --body-file -
    crate report --html /tmp/day.html`,
	UsageExit: 2,
}

type flags struct {
	All      bool `xor:"form" help:"List everything, not only what fits a screen."`
	JSON     bool `xor:"form" name:"json" help:"Print the report as JSON."`
	Markdown bool `xor:"form" help:"Print the report for a pull request."`
	// HTML is a pointer, so that an empty name is an error and not the report on the terminal.
	HTML *string `xor:"form" name:"html" placeholder:"FILE" help:"Write a page with the timeline and each step's diff. With -, print it."`
}

func main() {
	var f flags
	tool.Parse(&f)
	if err := f.run(); err != nil {
		tool.Exit(exitNoReport, err)
	}
}

func (f *flags) run() error {
	if os.Getenv("CRATE_RUN") != "" {
		return errors.New("the records are out of reach inside the sandbox; the user can run this in another terminal")
	}
	place, err := checkpoint.Locate(".")
	if err != nil {
		return err
	}
	day, err := report.Open(place)
	if err != nil {
		return err
	}
	defer day.Close()
	switch {
	case f.JSON:
		return day.WriteJSON(os.Stdout)
	case f.Markdown:
		return day.WriteMarkdown(os.Stdout)
	case f.HTML != nil:
		return savePage(day, *f.HTML)
	}
	width, _, _ := term.GetSize(int(os.Stdout.Fd())) // zero for a pipe
	return day.WriteText(os.Stdout, report.TextOptions{Width: width, Colour: cli.Colour(os.Stdout), All: f.All})
}

func savePage(day *report.Day, path string) error {
	switch path {
	case "":
		return errors.New("--html needs the name of a file")
	case "-":
		return day.WritePage(os.Stdout)
	}
	if err := day.SavePage(path); err != nil {
		return err
	}
	tool.Say("wrote %s; open it in a browser", path)
	return nil
}
