package weakened

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/crate/internal/lex"
)

// maxFile is the size past which a file is taken for generated, and not read.
const maxFile = 2 << 20

func lazy(alternatives ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(strings.Join(alternatives, "|")) })
}

// title is the quoted name of a test.
const title = `(?:"([^"]*)"|'([^']*)'|` + "`([^`]*)`)"

// The patterns see one line, less its indentation.
var (
	testPath = lazy(`(^|[/_.-])(tests?|specs?|__tests__|e2e|cy)([/_.-]|$)`, `(Tests?|Specs?|IT)[./]`, `\.(rs|zig|bats)$`)
	// A test is known by its name, or by a mark above the function that follows.
	named = lazy(
		`^func (?:\([^)]*\) )?((?:Test|Fuzz|Example|test)\w*)\(`,
		`^(?:async |public )*(?:def|function|void) (test\w*)`,
		`^(?:[xf]?(?:it|test|specify|scenario)|testWidgets|@test|t\.Run|It|Deno\.test|TEST_CASE)(?:\.(?:only|skip|todo|fixme|failing|concurrent|serial|(?:each|skipIf)\(.*\)))*[ (]+`+title,
		`^TEST(?:_[FP])?\(\w+, *(?:DISABLED_)?(\w+)`,
	)
	mark     = lazy(`^@(Test|ParameterizedTest|RepeatedTest)\b`, `^#\[(\w+::)?(test|rstest|Test)\b`, `^\[(Fact|Theory|Test|TestMethod|TestCase)\b`)
	function = lazy(`(?:^|\s)(\w+)\(`, "fun `([^`]*)`")
	group    = lazy(`^(?:RSpec\.|test\.)?[xf]?(?:describe|context|suite)(?:\.\w+)*[ (]+(?:`+title+`|([A-Z][\w:]*))`, `^(?:public |final )*class (\w+)`)
)

// These see a whole test.
var (
	skip = lazy(
		`\b(it|test|describe|context|suite|this)\.(\w+\.)?(skip|skipIf|todo|fixme|failing)\b`, `\bx(it|test|describe|context|specify)[ (]`, `\bskip: *(true|["'])`,
		`\.Skip(f|Now)?\(`, `go:build ignore`, `\b(mark|pytest|unittest)\.(skip|xfail|expectedFailure)`, `@(skip|Disabled|Ignore|tag :skip)`, `\.skipTest\(`,
		`#\[ignore`, `\[Ignore`, `\bSkip *= *"`, `Assert\.(Ignore|Inconclusive)`, `markTest(Skipped|Incomplete)`, `(?m:^\s*(skip|pending)( *$|[ (]+["']))`,
		`GTEST_SKIP|DISABLED_|XCTSkip`,
	)
	focus     = lazy(`\b(it|test|describe|context)\.only\b`, `(?m:^\s*f(it|describe)[ (]+["'])`)
	assertion = lazy(
		`\b(assert|refute|XCTAssert|ASSERT_|EXPECT_)\w*`, `\b(Assert|require)\.\w+\(`, `\b[eE]xpect(Exception)? *[({]`, `\.[sS]hould\b`,
		`\bt\.(Error|Fatal|Fail|is|deepEqual|equal|throws)\w*\(`, `\bpytest\.raises\b`, `\b(REQUIRE|CHECK|verify)\(`,
	)
	loose = lazy(
		`\.toBe(Defined|Truthy|Falsy|InstanceOf|GreaterThan\w*)\(`, `\.not\.toBe(Null|Undefined)\(`, `\.toHaveBeenCalled\(`, `expect\.any(thing)?\(`,
		`(?i:(assert|require)[._]?(is)?_?not_?(nil|null|none|empty))`, `(?m:assert .*(is not None|>=? 0)$)`, `(?m:assert [\w.]+$)`,
		`be_(truthy|present)|not_to be_nil`, `assert!\(.*\.is_(ok|some)\(\)\)`, `assert(True|\.ok)\([\w.$]+\)`,
	)
	tautology = lazy(`(?i:assert[\w.!]*[ (]+(t, )?true *(\)|(?m:$)))`, `expect\((true|1)\)\.`, `assert .* or True\b`, `assert 1 == 1\b`)
)

// MayHoldTests reports whether a file of this name is worth reading.
func MayHoldTests(file string) bool {
	const languages = ".go .py .js .jsx .mjs .cjs .ts .tsx .mts .rs .rb .php .java .kt .scala .cs .swift .dart .exs .c .cc .cpp .zig .bats"
	return slices.Contains(strings.Fields(languages), path.Ext(file)) && testPath().MatchString(file)
}

// A test runs from its declaration, and the marks above that, to the next one.
type test struct {
	path, name string
	line       int
	// group is set for a class, a describe block and the top of the file.
	group bool
	// follows names the test before it.
	follows string
	// text has no comments or indentation, and body is what follows the declaration.
	text, body string
	paired     bool
}

func testsOf(file, source string) []*test {
	if source == "" {
		return nil
	}
	lines := strings.Split(withoutComments(source, path.Ext(file)), "\n")
	tests := []*test{{path: file, line: 1, group: true}}
	start, marked := 0, false
	finish := func(end int) {
		t := tests[len(tests)-1]
		t.text, t.body = strings.Join(lines[start:end], "\n"), strings.TrimSpace(strings.Join(lines[min(t.line, end):end], "\n"))
		start = end
	}
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
		marked = marked || mark().MatchString(lines[i])
		name, isGroup := declared(lines[i], marked)
		if name == "" {
			continue
		}
		first := i
		for first > start && isAttribute(lines[first-1]) {
			first--
		}
		finish(first)
		tests = append(tests, &test{path: file, name: name, line: i + 1, group: isGroup, follows: tests[len(tests)-1].name})
		marked = false
	}
	finish(len(lines))
	return tests
}

func isAttribute(line string) bool {
	return strings.HasPrefix(line, "@") || strings.HasPrefix(line, "#[") || strings.HasPrefix(line, "[")
}

// declared returns the name of the test or group that line begins, if any.
func declared(line string, marked bool) (name string, isGroup bool) {
	if m := named().FindStringSubmatch(line); m != nil {
		return cmp.Or(m[1:]...), false
	}
	if m := group().FindStringSubmatch(line); m != nil {
		return cmp.Or(m[1:]...), true
	}
	if !marked || isAttribute(line) && !strings.HasSuffix(line, "{") {
		return "", false
	}
	if m := function().FindStringSubmatch(line); m != nil {
		return cmp.Or(m[1:]...), false
	}
	return "", false
}

// withoutComments keeps each line where it was.
func withoutComments(source, ext string) string {
	var code strings.Builder
	at := 0
	for t := range lex.Tokens(source, ext) {
		raw := source[t.Start:t.End]
		if t.Kind == lex.Comment && !strings.HasPrefix(raw, "#[") && !strings.HasPrefix(raw, "//go:") {
			code.WriteString(source[at:t.Start] + strings.Repeat("\n", strings.Count(raw, "\n")))
			at = t.End
		}
	}
	return code.String() + source[at:]
}

type counts struct{ skips, focuses, assertions, loose, tautologies int }

func measure(text string) counts {
	count := func(re func() *regexp.Regexp) int { return len(re().FindAllStringIndex(text, -1)) }
	return counts{count(skip), count(focus), count(assertion), count(loose), count(tautology)}
}
