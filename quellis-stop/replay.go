package main

import (
	"os"

	"example.com/crate/pkg/cli"
	"example.com/crate/pkg/replay"
)

type replayFlags struct {
	Transcripts []string `arg:"" name:"transcript" help:"Transcripts of any client that the guard works in."`
	Project     string   `placeholder:"DIR" help:"Use this project's packs. Default: those of the folder in which each session ran."`
	JSON        bool     `help:"Print one JSON line a block."`
}

// serveReplay returns at once unless this is `quellis replay`.
func serveReplay() {
	if len(os.Args) < 2 || os.Args[1] != "--replay" {
		return
	}
	sub := cli.Tool{
		Name:      "quellis replay",
		About:     "Show what the guard would have blocked in past sessions. Writes nothing.\n\nExample:\n\n  quellis replay ~/.claude/projects/*/*.jsonl",
		UsageExit: 64,
	}
	var f replayFlags
	os.Args = os.Args[1:]
	sub.Parse(&f)
	player := replay.Player{Project: f.Project, Blocked: replay.Printer(os.Stdout, f.JSON), Warn: func(s string) { sub.Say("%s", s) }}
	code := 0
	for _, path := range f.Transcripts {
		if err := player.Play(path); err != nil {
			sub.Say("%v", err)
			code = 1
		}
	}
	sub.Say("%v", player.Totals)
	os.Exit(code)
}
