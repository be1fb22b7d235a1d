package main

import (
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// quote makes one word for bash and zsh.
func quote(text string) string {
	word, _ := syntax.Quote(text, syntax.LangBash) // fails only on NUL
	return word
}

func (c command) function() string { return "_" + strings.ReplaceAll(c.name, "-", "_") }

func bashCompletion(c command) string {
	var s strings.Builder
	fmt.Fprintf(&s, `%s() {
	local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]} words= i
	for ((i = 1; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} == -- ]] || continue
		declare -F _command_offset >/dev/null && _command_offset $((i + 1))
		return
	done
`, c.function())
	if len(c.subcommands) == 0 {
		s.WriteString(bashFlags(c.flags, "\t"))
	} else {
		fmt.Fprintf(&s, "\tcase $COMP_CWORD:${COMP_WORDS[1]} in\n\t1:*) words='%s --help --version' ;;\n", strings.Join(c.names(), " "))
		for _, sub := range c.subcommands {
			fmt.Fprintf(&s, "\t*:%s)\n%s\t\t;;\n", sub.name, bashFlags(sub.flags, "\t\t"))
		}
		s.WriteString("\tesac\n")
	}
	fmt.Fprintf(&s, "\tCOMPREPLY=($(compgen -W \"$words\" -- \"$word\"))\n}\ncomplete -o default -F %s %s\n", c.function(), c.name)
	return s.String()
}

func bashFlags(flags []flag, indent string) string {
	var names []string
	var values strings.Builder
	for _, f := range flags {
		names = append(names, "--"+f.long)
		if f.choices() != "" {
			fmt.Fprintf(&values, "%s[[ $previous == --%s ]] && words=%s\n", indent, f.long, quote(f.choices()))
		}
	}
	return fmt.Sprintf("%s[[ $word == -* ]] && words=%s\n%s", indent, quote(strings.Join(names, " ")), values.String())
}

func zshCompletion(c command) string {
	var s strings.Builder
	fmt.Fprintf(&s, `#compdef %s
local end=${words[(i)--]}
if (( end < CURRENT )); then
	shift end words
	(( CURRENT -= end ))
	_normal
	return
fi
`, c.name)
	if len(c.subcommands) == 0 {
		return s.String() + zshFlags(c.flags) + "\n"
	}
	s.WriteString("if (( CURRENT == 2 )); then\n\tlocal -a subcommands=(\n")
	for _, sub := range c.subcommands {
		fmt.Fprintf(&s, "\t\t%s\n", quote(sub.name+":"+firstSentence(sub.about)))
	}
	s.WriteString("\t)\n\t_describe command subcommands\n\treturn\nfi\nshift words\n(( CURRENT-- ))\ncase $words[1] in\n")
	for _, sub := range c.subcommands {
		fmt.Fprintf(&s, "%s) %s ;;\n", sub.name, zshFlags(sub.flags))
	}
	return s.String() + "esac\n"
}

func zshFlags(flags []flag) string {
	specs := []string{"_arguments"}
	for _, f := range flags {
		about := "[" + strings.NewReplacer("[", `\[`, "]", `\]`).Replace(firstSentence(f.about)) + "]"
		switch {
		case f.choices() != "":
			about = "=" + about + ":value:(" + f.choices() + ")"
		case f.value != "":
			about = "=" + about + ":value:_files"
		}
		specs = append(specs, quote("*--"+f.long+about))
	}
	return strings.Join(append(specs, "'*:file:_files'"), " \\\n\t")
}

func fishCompletion(c command) string {
	var s strings.Builder
	s.WriteString(fishFlags(c.name, "true", c.flags))
	for _, sub := range c.subcommands {
		fmt.Fprintf(&s, "complete -c %s -n __fish_use_subcommand -f -a %s -d %s\n", c.name, sub.name, fishQuote(firstSentence(sub.about)))
		s.WriteString(fishFlags(c.name, "__fish_seen_subcommand_from "+sub.name, sub.flags))
	}
	return s.String()
}

func fishFlags(program, when string, flags []flag) string {
	var s strings.Builder
	for _, f := range flags {
		fmt.Fprintf(&s, "complete -c %s -n %s -l %s -d %s", program, fishQuote(when), f.long, fishQuote(firstSentence(f.about)))
		if f.short != "" {
			s.WriteString(" -s " + f.short)
		}
		if f.choices() != "" {
			s.WriteString(" -x -a " + fishQuote(f.choices()))
		} else if f.value != "" {
			s.WriteString(" -r")
		}
		s.WriteString("\n")
	}
	return s.String()
}

func fishQuote(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text) + "'"
}
