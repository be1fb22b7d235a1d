package lex

import (
	"strings"
	"testing"
)

func TestStringsAndComments(t *testing.T) {
	for _, c := range []struct{ ext, source, want string }{
		{".ts", "a('//x') // y", "string://x comment: y"},
		{".ts", "`a${f(`b${c}`, {d})}e${ g }`", "string:a${f(`b${c}`, {d})}e${ g } hole:f(`b${c}`, {d}) hole:g"},
		{".ts", "s.split(/['`]/) /* c */ a / b // d", "comment: c  comment: d"},
		{".tsx", "<p>it's</p>\n`${a}`", "string:${a} hole:a"},
		{".ts", "i-- # 'a\\'b' `\\${c}`", `string:a\'b string:\${c}`},
		{".py", `f"{a} {{b}}" "{c}" # d`, "string:{a} {{b}} hole:a string:{c} comment: d"},
		{".py", "'''a\n'b'''", "string:a\n'b"},
		{".rb", `"#{a}" '#{b}'`, "string:#{a} hole:a string:#{b}"},
		{".cs", `$"{a}"`, "string:{a} hole:a"},
		{".go", "`a\\` // b", `string:a\ comment: b`},
		{".sql", "'--a' -- b", "string:--a comment: b"},
		{".xml", "<a/><!-- b -->", "comment: b "},
	} {
		var got []string
		for token := range Tokens(c.source, c.ext) {
			if name := map[Kind]string{String: "string:", Comment: "comment:"}[token.Kind]; name != "" {
				got = append(got, name+token.Text)
			}
			for _, hole := range token.Holes {
				got = append(got, "hole:"+hole.Value)
			}
		}
		if got := strings.Join(got, " "); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.source, got, c.want)
		}
	}
}

func FuzzTokens(f *testing.F) {
	f.Add("`a${`b${c}`}` /* d */ f'{e}' \"#{g}\" x = /h/", uint8(0))
	f.Add(strings.Repeat("`${", 100), uint8(0))
	f.Add(strings.Repeat("\"#{", 100), uint8(2))
	f.Fuzz(func(t *testing.T, source string, language uint8) {
		end := 0
		for token := range Tokens(source, []string{".ts", ".py", ".rb", ".cs", ".kt", ".go", ""}[language%7]) {
			if token.Start < end || token.End <= token.Start || token.End > len(source) {
				t.Fatalf("%+v does not follow %d", token, end)
			}
			end = token.End
			from := 0
			for _, hole := range token.Holes {
				if hole.Start < from || hole.End < hole.Start || hole.End > len(token.Text) {
					t.Fatalf("%+v is outside %q", hole, token.Text)
				}
				from = hole.End
			}
		}
	})
}
