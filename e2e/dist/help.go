package main

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A command is a program or subcommand, as its own --help describes it.
// Completions and manual pages are made from this, so they follow the flags.
type command struct {
	name, about string
	help        string
	flags       []flag
	subcommands []command
}

type flag struct {
	short, long string // without dashes
	value       string // its placeholder, or "" for a switch
	about       string
}

// choices returns the words of a placeholder such as on|off.
func (f flag) choices() string {
	if !strings.Contains(f.value, "|") {
		return ""
	}
	return strings.ReplaceAll(strings.TrimSuffix(f.value, ",..."), "|", " ")
}

var (
	flagLine       = regexp.MustCompile(`(?m)^ +(?:-(\w), )?--([\w-]+)(?:=(\S+))?  +(.*)$`)
	hasSubcommands = regexp.MustCompile(`(?i)\Ausage: \S+ (COMMAND|<command>)`)
	// What follows a subcommand's name and arguments, on that line or the next.
	subcommandLine = regexp.MustCompile(`(?m)^  ([a-z][a-z-]*)\b.*?\s+([A-Z][a-z]+ .*)$`)
)

func describe(bin, name string) (command, error) {
	help := func(args ...string) (string, error) {
		// Wide enough that no line wraps.
		return output([]string{"COLUMNS=10000"}, filepath.Join(bin, name), append(args, "--help")...)
	}
	text, err := help()
	if err != nil {
		return command{}, err
	}
	c := command{name: name, help: text, flags: parseFlags(text), subcommands: parseSubcommands(name, text)}
	for i, sub := range c.subcommands {
		if sub.help, err = help(sub.name); err != nil {
			return c, err
		}
		sub.flags = parseFlags(sub.help)
		c.subcommands[i] = sub
	}
	return c, nil
}

func parseFlags(help string) (flags []flag) {
	for _, m := range flagLine.FindAllStringSubmatch(help, -1) {
		if !slices.ContainsFunc(flags, func(f flag) bool { return f.long == m[2] }) {
			flags = append(flags, flag{short: m[1], long: m[2], value: m[3], about: m[4]})
		}
	}
	return flags
}

func parseSubcommands(program, help string) (subs []command) {
	if !hasSubcommands.MatchString(help) {
		return nil
	}
	for _, m := range subcommandLine.FindAllStringSubmatch(help, -1) {
		if m[1] != program { // an example
			subs = append(subs, command{name: m[1], about: m[2]})
		}
	}
	return subs
}

func (c command) names() (names []string) {
	for _, sub := range c.subcommands {
		names = append(names, sub.name)
	}
	return names
}

func firstSentence(text string) string {
	first, _, _ := strings.Cut(text, ". ")
	return strings.TrimSuffix(first, ".")
}
