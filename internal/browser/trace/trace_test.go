package trace

import (
	"encoding/json"
	"testing"

	"session-bridge/internal/browser/sources"
	"session-bridge/internal/testbed"
)

// In this trace the profiler starts, and then render spends 10 ms itself, 20 in a built-in function and 60 in a library.
const recorded = `{"traceEvents": [
{"name":"thread_name","pid":1,"tid":1,"args":{"name":"CrRendererMain"}},
{"name":"TracingStartedInBrowser","ts":1000},
{"name":"RunTask","pid":1,"tid":1,"ts":1000,"dur":80000},
{"name":"V8.InvokeApiInterruptCallbacks","pid":1,"tid":1,"ts":1100,"dur":79000},
{"name":"RunTask","pid":2,"tid":9,"ts":1000,"dur":900000},
{"name":"RunTask","pid":1,"tid":1,"ts":101000,"dur":100000,"tdur":90000},
{"name":"Layout","pid":1,"tid":1,"ts":111000,"dur":20000},
{"name":"Profile","pid":1,"tid":1,"id":"0x1","ts":2000,"args":{"data":{"startTime":100000}}},
{"name":"ProfileChunk","pid":1,"tid":7,"id":"0x1","ts":300000,"args":{"data":{
 "timeDeltas":[1000,10000,20000,60000,500000],
 "cpuProfile":{"samples":[2,3,4,1,1],"nodes":[
  {"id":1,"callFrame":{"functionName":"(root)"}},
  {"id":2,"parent":1,"callFrame":{"functionName":"render","url":"app.js","lineNumber":4,"columnNumber":0}},
  {"id":3,"parent":2,"callFrame":{"functionName":"getBoundingClientRect"}},
  {"id":4,"parent":2,"callFrame":{"functionName":"sortBy","url":"lodash"}}]}}}}]}`

func TestSummary(t *testing.T) {
	parsed, err := Parse([]byte(recorded))
	testbed.Must(t, err)
	got, err := json.Marshal(parsed.Summarize(func(f sources.Frame) sources.Position {
		if f.URL == "lodash" {
			return sources.Position{Library: f.URL}
		}
		return sources.Position{Function: f.Function, File: f.URL, Line: f.Line, Column: f.Column}
	}, 3, 3))
	testbed.Must(t, err)
	const render = `"function":{"function":"render","file":"app.js","line":5,"column":1}}`
	const inLibrary = `{"milliseconds":60,"library":"lodash",` + render
	const want = `{"scriptMs":90,"layoutMs":20,"longTaskCount":1,` +
		`"longTasks":[{"atMs":100,"milliseconds":100,"cpuMs":90,"layoutMs":20,"mostly":` + inLibrary + `}],` +
		`"functions":[` + inLibrary + `,{"milliseconds":30,` + render + `]}`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
