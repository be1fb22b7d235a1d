package private

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/tailscale/hujson"

	"example.com/crate/internal/config"
	"example.com/crate/internal/document"
)

// A table is a client's settings, or a part of them. Their keys are the client's
// to choose, and all that we don't know must get through unchanged.
type table = map[string]any

// maxSettings allows for Claude Code's .claude.json, which grows with use.
const maxSettings = 64 << 20

// maxBrackets bounds what is not plain JSON, whose parser would nest until it crashed.
const maxBrackets = 100_000

// decode reads settings in the format that their name tells. Errors name source.
func decode(name, source string, data []byte) (table, error) {
	t := table{}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	switch {
	case len(bytes.TrimSpace(data)) == 0:
		return t, nil
	case filepath.Ext(name) == ".toml":
		return t, config.Peek(source, data, &t)
	case filepath.Ext(name) == ".env":
		return decodeVariables(string(data)), nil
	}
	var err error
	if !json.Valid(data) {
		if bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > maxBrackets {
			return nil, fmt.Errorf("%s is not valid JSON", source)
		}
		data, err = hujson.Standardize(append(data, '\n'))
	}
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		err = decoder.Decode(&t)
	}
	if _, other := errors.AsType[*json.UnmarshalTypeError](err); other || t == nil {
		err = errors.New("it is not a JSON object")
	}
	if err != nil {
		// The parser goes on to quote the text, which may be a secret.
		where, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), ":")
		return nil, fmt.Errorf("%s is not valid JSON (%s)", source, where)
	}
	return t, nil
}

func decodeVariables(text string) table {
	t := table{}
	for line := range strings.Lines(text) {
		name, value, ok := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		if !ok || strings.HasPrefix(name, "#") {
			continue
		}
		if value = strings.TrimSpace(value); strings.IndexAny(value, `"'`) == 0 {
			value, _, _ = strings.Cut(value[1:], value[:1])
		} else {
			value, _, _ = strings.Cut(value, " #")
		}
		t[strings.TrimSpace(name)] = value
	}
	return t
}

func encode(name string, t table) ([]byte, error) {
	var out bytes.Buffer
	switch filepath.Ext(name) {
	case ".toml":
		return toml.Marshal(t)
	case ".env":
		for _, variable := range slices.Sorted(maps.Keys(t)) {
			fmt.Fprintf(&out, "%s=`%s`\n", variable, t[variable])
		}
		return out.Bytes(), nil
	}
	err := document.Write(&out, t)
	return out.Bytes(), err
}

func get(t table, keys []string) (value any) {
	value = t
	for _, key := range keys {
		inner, _ := value.(table)
		value = inner[key]
	}
	return value
}

func set(t table, keys []string, value any) {
	for _, key := range keys[:len(keys)-1] {
		if _, ok := t[key].(table); !ok {
			t[key] = table{}
		}
		t, _ = t[key].(table)
	}
	t[keys[len(keys)-1]] = value
}

// merge copies from into t. Where both hold a value, t's stays unless outrank is set.
func merge(t, from table, outrank bool) {
	for key, value := range from {
		own, ownIsTable := t[key].(table)
		other, otherIsTable := value.(table)
		if ownIsTable && otherIsTable {
			merge(own, other, outrank)
		} else if outrank || t[key] == nil {
			t[key] = value
		}
	}
}

// rewrite returns a copy of value in which each string and key has been through change.
func rewrite(value any, change func(string) string) any {
	switch v := value.(type) {
	case string:
		return change(v)
	case table:
		out := make(table, len(v))
		for key, inner := range v {
			out[change(key)] = rewrite(inner, change)
		}
		return out
	case []any:
		return rewriteAll(v, change)
	case []table:
		return rewriteAll(v, change)
	}
	return value
}

func rewriteAll[T any](list []T, change func(string) string) []T {
	out := make([]T, len(list))
	for i, item := range list {
		out[i], _ = rewrite(item, change).(T)
	}
	return out
}

// walk calls visit for each table in value, with the key under which it lies.
func walk(key string, value any, visit func(key string, t table)) {
	switch v := value.(type) {
	case table:
		visit(key, v)
		for key, inner := range v {
			walk(key, inner, visit)
		}
	case []any:
		for _, item := range v {
			walk(key, item, visit)
		}
	case []table:
		for _, item := range v {
			walk(key, item, visit)
		}
	}
}

// stringsOf lists the strings in a list.
func stringsOf(value any) (list []string) {
	items, _ := value.([]any)
	for _, item := range items {
		if s, ok := item.(string); ok {
			list = append(list, s)
		}
	}
	return list
}

// override applies KEY=VALUE, where a value that is not TOML is a string.
func override(t table, setting string) {
	key, value, _ := strings.Cut(setting, "=")
	for _, spelling := range []string{value, strconv.Quote(value)} {
		if parsed, err := decode(".toml", "", []byte(key+"="+spelling)); err == nil {
			merge(t, parsed, true)
			return
		}
	}
}
