package document

import (
	"encoding/json"
	"fmt"
	"reflect"

	"example.com/crate/internal/text"
)

// findUnknownKey reads one value that decodes into t, and stops just after
// the first key that t lacks.
func findUnknownKey(dec *json.Decoder, t reflect.Type) error {
	open, _ := dec.Token()
	if _, nested := open.(json.Delim); !nested {
		return nil
	}
	for dec.More() {
		inner := t
		if open == json.Delim('{') {
			key, err := dec.Token()
			if err != nil {
				return err
			}
			if inner, err = text.Field(t, "json", fmt.Sprint(key)); err != nil {
				return err
			}
		}
		if err := findUnknownKey(dec, inner); err != nil {
			return err
		}
	}
	_, err := dec.Token()
	return err
}

// kindOf names a Go type in the words of JSON.
func kindOf(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Slice, reflect.Array:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	default:
		return "a number that fits " + t.Kind().String()
	}
}
