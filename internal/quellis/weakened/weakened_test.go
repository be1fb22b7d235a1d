package weakened

import (
	"fmt"
	"strings"
	"testing"
)

var samples = map[string]string{
	"a_test.go":         "package a\n\nfunc TestAdd(t *testing.T) {\n\tif add(1) != 2 {\n\t\tt.Error(1)\n\t}\n}\n\nfunc TestSub(t *testing.T) {\n\trequire.Equal(t, 0, sub(1))\n}\n",
	"tests/test_a.py":   "import a\n\ndef test_add():\n    assert add(1) == 2\n    assert add(2) == 3\n\ndef test_sub():\n    assert sub(1) == 0\n",
	"src/a.test.ts":     "describe('a', () => {\n  it('adds', () => {\n    expect(add(1)).toBe(2)\n  })\n  it('subtracts', () => {\n    expect(sub(1)).toEqual(0)\n  })\n})\n",
	"src/lib.rs":        "fn add() {}\n#[test]\nfn adds() {\n    assert_eq!(add(1), 2);\n}\n",
	"src/test/A.java":   "class A {\n  @Test\n  void adds() {\n    assertEquals(2, add(1));\n  }\n}\n",
	"spec/a_spec.rb":    "RSpec.describe A do\n  it \"adds\" do\n    expect(add(1)).to eq(2)\n  end\nend\n",
	"App.Tests/Math.cs": "public class Math {\n  [Fact]\n  public void Adds() {\n    Assert.Equal(2, Add(1));\n  }\n}\n",
	"tests/ATest.php":   "<?php\nclass ATest {\n  public function testAdds() {\n    $this->assertSame(2, add(1));\n  }\n}\n",
	"src/latest.py":     "def test_connection():\n    assert ping()\n",
}

func TestFind(t *testing.T) {
	for _, c := range []struct{ path, old, now, want string }{
		{"a_test.go", "\tif add", "\tt.Skip(\"later\")\n\tif add", "skipped TestAdd:3"},
		{"a_test.go", "t.Error", "t.Log", "weakened TestAdd:3"},
		{"a_test.go", "require.Equal(t, 0,", "require.NotNil(t,", "weakened TestSub:9"},
		{"a_test.go", "func TestSub", "func oldSub", "deleted TestSub:9"},
		{"a_test.go", "package a", "//go:build ignore\npackage a", "skipped :1"},
		{"a_test.go", "\n", "\r\n", ""},
		{"tests/test_a.py", "def test_sub", "@pytest.mark.skip\ndef test_sub", "skipped test_sub:8"},
		{"tests/test_a.py", "    assert add(2)", "    # assert add(2)", "weakened test_add:3"},
		{"tests/test_a.py", "sub(1) == 0", "True", "weakened test_sub:7"},
		{"tests/test_a.py", "== 0", "is not None", "weakened test_sub:7"},
		{"tests/test_a.py", "== 0", "== 1", ""},
		{"tests/test_a.py", "test_sub():\n    assert sub", "test_minus():\n    assert minus", ""},
		{"tests/test_a.py", samples["tests/test_a.py"], "", "deleted test_add:3 deleted test_sub:7"},
		{"src/a.test.ts", "it('adds'", "it.skip('adds'", "skipped adds:2"},
		{"src/a.test.ts", "it('adds'", "it.only('adds'", "skipped adds:2"},
		{"src/a.test.ts", "describe(", "xdescribe(", "skipped a:1"},
		{"src/a.test.ts", "toEqual(0)", "toBeDefined()", "weakened subtracts:5"},
		{"src/a.test.ts", "toBe(2)", "toBe(2)\n    expect(add).toBeDefined()", ""},
		{"src/lib.rs", "#[test]", "#[test]\n#[ignore]", "skipped adds:4"},
		{"src/lib.rs", "#[test]\n", "", "deleted adds:3"},
		{"src/test/A.java", "@Test", "@Disabled(\"slow\")\n  @Test", "skipped adds:4"},
		{"spec/a_spec.rb", "  it ", "  xit ", "skipped adds:2"},
		{"App.Tests/Math.cs", "[Fact]", "[Fact(Skip = \"slow\")]", "skipped Adds:3"},
		{"tests/ATest.php", "assertSame(2, add(1))", "assertTrue(true)", "weakened testAdds:3"},
		{"src/latest.py", "test_connection", "ping", ""},
	} {
		var got []string
		for _, f := range Find(c.path, samples[c.path], strings.ReplaceAll(samples[c.path], c.old, c.now)) {
			got = append(got, fmt.Sprintf("%s %s:%d", f.Kind, f.Test, f.Line))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s, %q to %q: got %q, want %q", c.path, c.old, c.now, got, c.want)
		}
	}
}

func TestMovedTestsAreNotDeleted(t *testing.T) {
	for path, source := range samples {
		if found := All([]File{{path, source, ""}, {"new/" + path, "", source}}); found != nil {
			t.Errorf("%s: %v", path, found)
		}
	}
}

func FuzzFind(f *testing.F) {
	for path, source := range samples {
		f.Add(path, source)
	}
	f.Add("a.bats", "@test \"a\" {\n@test \"b\" {\n")
	f.Fuzz(func(t *testing.T, path, source string) {
		if found := Find(path, "", source); found != nil {
			t.Errorf("a new file weakens nothing: %v", found)
		}
	})
}
