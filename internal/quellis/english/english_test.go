package english

import (
	"reflect"
	"testing"

	"example.com/crate/internal/compiled"
	"example.com/crate/internal/config"
)

func TestCompiled(t *testing.T) {
	var grammar Grammar
	if err := config.DecodeFile("english.toml", &grammar); err != nil {
		t.Fatal(err)
	}
	for _, section := range reflect.ValueOf(grammar).Fields() {
		for field, list := range section.Fields() {
			if list.Len() == 0 {
				t.Errorf("english.toml lacks %s", field.Name)
			}
		}
	}
	compiled.Check(t, "compiled.go", "english.toml", "Words", grammar)
}
