//go:build bench

package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sourcegraph/jsonrpc2"

	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/testbed"
)

const sampleCallers = 50

// sampleLanguage describes a project in which sampleCallers files call Add, on the fourth line of calc.
type sampleLanguage struct {
	extension, language string
	column              int
	options             any
	command             []string
	config              [2]string
	// A namesake declares another Add, and mentions that in a comment.
	calc, plain, caller, namesake string
}

var sampleLanguages = []sampleLanguage{
	{
		extension: "go", language: "go", column: len("func "), command: []string{"gopls"},
		config:   [2]string{"go.mod", "module example.test/sample\n\ngo 1.22\n"},
		calc:     "package calc\n\n// Add adds.\nfunc Add(a, b int) int { return a + b }\n",
		plain:    "package p\n\nfunc F%d() int { return 1 }\n",
		caller:   "package p\n\nimport \"example.test/sample/calc\"\n\nfunc F%d() int { return calc.Add(1, 2) }\n",
		namesake: "package p\n\n// Add is another.\nfunc Add() int { return %d }\n",
	},
	{
		extension: "ts", language: "typescript", column: len("function "), command: []string{"typescript-language-server", "--stdio"},
		options:  lsp.Object{"disableAutomaticTypingAcquisition": true, "tsserver": lsp.Object{"useSyntaxServer": "never"}},
		config:   [2]string{"tsconfig.json", `{"compilerOptions": {"lib": ["es2022"], "types": []}}`},
		calc:     "// Add adds.\n\nexport\nfunction Add(a: number, b: number) { return a + b; }\n",
		plain:    "export const F%d = 1;\n",
		caller:   "import * as calc from \"../calc/calc\";\n\nexport const F%d = calc.Add(1, 2);\n",
		namesake: "// Add is another.\nexport function Add() { return %d; }\n",
	},
}

// sample is a project on disk, with folders of 50 files.
type sample struct {
	sampleLanguage
	root, calcFile string
	callers        []string
}

func newSample(bed *testbed.Bed, l sampleLanguage, name string, files int) sample {
	s := sample{sampleLanguage: l, root: bed.Dir(name)}
	bed.Write(filepath.Join(s.root, l.config[0]), l.config[1])
	s.calcFile = bed.Write(s.root+"/calc/calc."+l.extension, l.calc)
	for i := range files {
		path := fmt.Sprintf("%s/p%d/f%d.%s", s.root, i%(files/50), i, l.extension)
		switch {
		case i < sampleCallers:
			s.callers = append(s.callers, bed.Write(path, fmt.Sprintf(l.caller, i)))
		case i < sampleCallers+3:
			bed.Write(path, fmt.Sprintf(l.namesake, i))
		default:
			bed.Write(path, fmt.Sprintf(l.plain, i))
		}
	}
	return s
}

// bareServer is a language server of the benchmark's own.
type bareServer struct {
	*jsonrpc2.Conn
	sample
	t       testing.TB
	version int
	// published has each push of diagnostics that is about a caller: whether it has any.
	published chan bool
}

func startBare(bed *testbed.Bed, s sample) *bareServer {
	t, b := bed.T, &bareServer{sample: s, t: bed.T, published: make(chan bool, 100*sampleCallers)}
	cmd := bed.Command(s.root, testbed.Program(t, s.command[0]), s.command[1:]...)
	stdin, err := cmd.StdinPipe()
	testbed.Must(t, err)
	stdout, err := cmd.StdoutPipe()
	testbed.Must(t, err)
	bed.Start(cmd)
	stream := jsonrpc2.NewBufferedStream(struct {
		io.Reader
		io.WriteCloser
	}{stdout, stdin}, jsonrpc2.VSCodeObjectCodec{})
	b.Conn = jsonrpc2.NewConn(context.Background(), stream, jsonrpc2.HandlerWithError(b.receive))
	t.Cleanup(func() { _ = b.Close() })
	capabilities := lsp.Object{"textDocument": lsp.Object{"publishDiagnostics": lsp.Object{}}}
	params := lsp.Object{"rootUri": lsp.FileURI(s.root), "capabilities": capabilities, "initializationOptions": s.options}
	testbed.Must(t, b.Call(t.Context(), "initialize", params, new(any)))
	testbed.Must(t, b.Notify(t.Context(), "initialized", lsp.Object{}))
	b.open(s.calcFile)
	return b
}

func (b *bareServer) receive(_ context.Context, _ *jsonrpc2.Conn, request *jsonrpc2.Request) (any, error) {
	if request.Method == "textDocument/publishDiagnostics" && !strings.Contains(string(*request.Params), `calc.`+b.extension+`","`) {
		b.published <- strings.Contains(string(*request.Params), `"severity":1`)
	}
	return nil, nil
}

func (b *bareServer) open(path string) {
	text, err := os.ReadFile(path)
	testbed.Must(b.t, err)
	document := lsp.Object{"uri": lsp.FileURI(path), "languageId": b.language, "version": 0, "text": string(text)}
	testbed.Must(b.t, b.Notify(b.t.Context(), "textDocument/didOpen", lsp.Object{"textDocument": document}))
}

// references leaves the answer undecoded.
func (b *bareServer) references() {
	params := lsp.About(b.calcFile)
	params["position"], params["context"] = lsp.Object{"line": 3, "character": b.column}, lsp.Object{"includeDeclaration": true}
	var answer json.RawMessage
	testbed.Must(b.t, b.Call(b.t.Context(), "textDocument/references", params, &answer))
	if found := strings.Count(string(answer), `"uri"`); found != sampleCallers+1 {
		b.t.Fatalf("%s found %d references", b.command[0], found)
	}
}

// edit breaks or mends every caller, and waits until the server has published that.
func (b *bareServer) edit() {
	b.version++
	broken, text := b.version%2 == 1, b.calc
	if broken {
		text = strings.Replace(text, "Add(", fmt.Sprintf("Sum%d(", b.version), 1)
	}
	testbed.Must(b.t, b.Notify(b.t.Context(), "textDocument/didChange", lsp.Object{
		"textDocument": lsp.Object{"uri": lsp.FileURI(b.calcFile), "version": b.version}, "contentChanges": []lsp.Object{{"text": text}},
	}))
	for seen := 0; seen < sampleCallers; {
		if <-b.published == broken {
			seen++
		}
	}
}

func TestEditorCode(t *testing.T) {
	for _, files := range []int{1000, 10_000} {
		for _, l := range sampleLanguages {
			name := fmt.Sprintf("%s, %d files", l.command[0], files)
			t.Run(name, func(t *testing.T) {
				bed := testbed.New(t)
				bed.UseGo()
				bed.Write(filepath.Join(bed.State, "config.toml"), "[editor]\nwaitSeconds = 180\n")
				ours := newSample(bed, l, "ours", files)
				bare, session := startBare(bed, newSample(bed, l, "bare", files)), bed.MCP(ours.root, "--approvals", "client")
				references := func() {
					testbed.Contains(t, session.OK("code_references", testbed.Args{"file": ours.calcFile, "symbol": "Add"}), fmt.Sprint(sampleCallers+1, " places:"))
				}
				times := medians(51, bare.references, process(bed, ours.root, "", testbed.Program(t, "rg"), "-w", "Add", "."), references)
				report(t, "warm code_references, "+name, fmt.Sprintf("%s, against the server's %s and ripgrep's %s", ms(times[2]), ms(times[0]), ms(times[1])),
					"at most 1.5 × the server + ripgrep", times[2] <= times[0]*3/2+times[1])

				// tsserver publishes only for open files.
				for _, path := range bare.callers[:map[string]int{"ts": sampleCallers}[l.extension]] {
					bare.open(path)
				}
				edits := 0
				times = medians(7, bare.edit, func() {
					if edits++; edits%2 == 0 {
						testbed.Contains(t, session.OK("edit_revert", nil), "No new errors")
						return
					}
					done := session.OK("edit_apply", testbed.Args{"file": ours.calcFile, "oldText": "Add(", "newText": fmt.Sprintf("Sum%d(", edits)})
					testbed.Contains(t, done, fmt.Sprintf("New errors (%d)", sampleCallers))
				})
				reportRatio(t, "an edit with its errors / the server's time to publish them, "+name, times[1], times[0], 1.5)
			})
		}
	}
}
