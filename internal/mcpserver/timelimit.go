package mcpserver

import (
	"encoding/json"
	"time"

	"session-bridge/internal/tool"
)

// callMargin is how long before its client's limit a waiting call returns.
const callMargin = 10 * time.Second

// withinCallLimit shortens the wait of a mesh tool, so that the model gets its result and not the client's error.
// That result says that the question stands, and a late answer comes as mail.
func withinCallLimit(t *tool.Tool, arguments json.RawMessage, limit time.Duration) json.RawMessage {
	const key = "timeoutSeconds"
	if limit == 0 || t.Tier != tool.Mesh || t.Schema().Properties[key] == nil {
		return arguments
	}
	var fields map[string]json.RawMessage
	if len(arguments) > 0 && json.Unmarshal(arguments, &fields) != nil {
		return arguments
	} else if fields == nil {
		fields = map[string]json.RawMessage{}
	}
	given, named := fields[key]
	if !named || string(given) == "null" {
		given = t.Schema().Properties[key].Default
	}
	var seconds float64
	longest := (limit - callMargin).Seconds()
	// What is not a number is left for the call to refuse, and 0 is no limit.
	if (given != nil && json.Unmarshal(given, &seconds) != nil) || (seconds != 0 && seconds <= longest) {
		return arguments
	}
	fields[key], _ = json.Marshal(longest)
	shortened, _ := json.Marshal(fields)
	return shortened
}
