package clients

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

type object = map[string]any

// A turn is one thing that the model does, and what it must then be told.
type turn struct {
	// One of say, shell and tool is set.
	say, shell, tool string
	input            object

	// hears must all be in what the client sends back, and never must not.
	hears, never []string
	// only, if set, is the whole result, and no hook adds to it.
	only string
}

// partBreak separates the parts of what a client sends back; a result comes first.
const partBreak = "\n~~\n"

func words(texts ...string) []string { return texts }

// A dialect is one vendor's streaming protocol, as far as its client needs it.
type dialect struct {
	// endpoint ends the path of a request for the model's next turn.
	endpoint string
	shell    func(command string) (tool string, input object)
	// news returns what a request adds after the model's last turn.
	news   func(request gjson.Result) []gjson.Result
	events func(id string, t turn) []object
}

func (d dialect) withShell(tool string) dialect {
	d.shell = func(command string) (string, object) {
		return tool, object{"command": command, "description": "Run it"}
	}
	return d
}

// A model plays a script, and keeps what it hears after each turn.
type model struct {
	dialect
	script []turn

	mu     sync.Mutex
	played int
	heard  []string
	// last is the latest request for a turn.
	last string
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil || !strings.HasSuffix(r.URL.Path, m.endpoint) {
		http.NotFound(w, r)
		return
	}
	if !strings.Contains(r.Header.Get("X-Api-Key")+r.Header.Get("Authorization")+r.Header.Get("X-Goog-Api-Key"), modelKey) {
		http.Error(w, "that is not the key", http.StatusBadRequest)
		return
	}
	id, next := m.next(gjson.ParseBytes(body))
	if next.shell != "" {
		next.tool, next.input = m.shell(next.shell)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range m.events(id, next) {
		if kind, ok := event["type"]; ok {
			fmt.Fprintf(w, "event: %s\n", kind)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

func (m *model) next(request gjson.Result) (id string, t turn) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(request.Get("tools").Array()) == 0 { // a side request, such as for a title
		return "side", turn{say: "Fine."}
	}
	m.last = request.Raw
	if m.played > 0 {
		var texts []string
		for _, part := range m.news(request) {
			texts = append(texts, part.String())
		}
		m.heard = append(m.heard, strings.Join(texts, partBreak))
	}
	m.played++
	t = (turn{say: "There is no more to say."})
	if m.played <= len(m.script) {
		t = m.script[m.played-1]
	}
	return fmt.Sprint("turn", m.played), t
}

func encode(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

// after returns the items of a history that follow the model's last one.
func after(history gjson.Result, byModel func(gjson.Result) bool) []gjson.Result {
	items := history.Array()
	start := len(items)
	for start > 0 && !byModel(items[start-1]) {
		start--
	}
	return items[start:]
}

var anthropic = dialect{
	endpoint: "/messages",
	shell:    func(command string) (string, object) { return "Bash", object{"command": command} },
	news: func(request gjson.Result) (parts []gjson.Result) {
		for _, message := range after(request.Get("messages"), func(m gjson.Result) bool { return m.Get("role").Str == "assistant" }) {
			content := message.Get("content")
			if result := content.Get(`#(type=="tool_result").content`); result.Exists() {
				content = result
			}
			parts = append(parts, content)
		}
		return parts
	},
	events: func(id string, t turn) []object {
		block, delta, reason := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": t.say}, "end_turn"
		if t.tool != "" {
			block = object{"type": "tool_use", "id": id, "name": t.tool, "input": object{}}
			delta, reason = object{"type": "input_json_delta", "partial_json": encode(t.input)}, "tool_use"
		}
		usage := object{"input_tokens": 1, "output_tokens": 1}
		return []object{
			{"type": "message_start", "message": object{"id": "m" + id, "type": "message", "role": "assistant", "model": "mock", "content": []object{}, "usage": usage}},
			{"type": "content_block_start", "index": 0, "content_block": block},
			{"type": "content_block_delta", "index": 0, "delta": delta},
			{"type": "content_block_stop", "index": 0},
			{"type": "message_delta", "delta": object{"stop_reason": reason}, "usage": usage},
			{"type": "message_stop"},
		}
	},
}

var openAI = dialect{
	endpoint: "/responses",
	shell:    func(command string) (string, object) { return "exec_command", object{"cmd": command} },
	news: func(request gjson.Result) []gjson.Result {
		return after(request.Get("input"), func(item gjson.Result) bool {
			return item.Get("role").Str == "assistant" || item.Get("type").Str == "function_call"
		})
	},
	events: func(id string, t turn) []object {
		item := object{"type": "message", "id": "m" + id, "role": "assistant", "content": []object{{"type": "output_text", "text": t.say}}}
		if t.tool != "" {
			item = object{"type": "function_call", "call_id": id, "name": t.tool, "arguments": encode(t.input)}
		}
		return []object{
			{"type": "response.created", "response": object{"id": id}},
			{"type": "response.output_item.done", "item": item},
			{"type": "response.completed", "response": object{"id": id}},
		}
	},
}

var google = dialect{
	endpoint: ":streamGenerateContent",
	shell:    func(command string) (string, object) { return "run_shell_command", object{"command": command} },
	news: func(request gjson.Result) []gjson.Result {
		return after(request.Get("contents"), func(c gjson.Result) bool { return c.Get("role").Str == "model" })
	},
	events: func(id string, t turn) []object {
		part := object{"text": t.say}
		if t.tool != "" {
			part = object{"functionCall": object{"id": id, "name": t.tool, "args": t.input}}
		}
		return []object{{"candidates": []object{{"finishReason": "STOP", "content": object{"role": "model", "parts": []object{part}}}}}}
	},
}
