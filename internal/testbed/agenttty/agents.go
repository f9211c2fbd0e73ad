package agenttty

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
)

type object = map[string]any

func toJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func prefixed(prefix string) func(string, object) modelapi.Reply {
	return func(tool string, input object) modelapi.Reply { return modelapi.Call(prefix+tool, input) }
}

// Claude is Claude Code.
var Claude = &Agent{
	Name: "claude", flags: []string{"--permission-mode", "acceptEdits"}, ready: "❯",
	unasking: []string{"--permission-mode", "bypassPermissions", "--settings", `{"skipDangerousModePermissionPrompt":true}`},
	Dialog:   "Do you want to proceed?", TrustDialog: "Do you want to proceed?",
	New: "/clear", Quit: "/exit", Resume: []string{"--continue"},
	configure: func(bed *testbed.Bed, api *modelapi.Server, folders []string) {
		bed.Setenv("IS_SANDBOX", "1") // Without it, the client does not let root bypass permissions.
		for _, folder := range folders {
			claudetty.Prepare(bed, api, folder)
		}
	},
	Bridge: prefixed("mcp__plugin_bridge_bridge__"),
	Write: func(path, content string) modelapi.Reply {
		return modelapi.Call("Write", object{"file_path": path, "content": content})
	},
	Read:  func(path string) modelapi.Reply { return modelapi.Call("Read", object{"file_path": path}) },
	Shell: func(command string) modelapi.Reply { return modelapi.Call("Bash", object{"command": command}) },
}

// inScript calls a tool as Codex's current models do: from JavaScript, which is their one tool.
func inScript(tool string, input any) modelapi.Reply {
	script := fmt.Sprintf(`// @exec: {"yield_time_ms": 60000}
const result = await tools.%s(%s);
text(result.content?.[0]?.text ?? result);`, tool, toJSON(input))
	return modelapi.Reply{Calls: []modelapi.ToolCall{{Name: "exec", Input: script}}}
}

// Codex is Codex CLI.
var Codex = &Agent{
	Name: "codex", unasking: []string{"--dangerously-bypass-approvals-and-sandbox"}, ready: "GPT-6-Sol default",
	Dialog: "Allow the bridge MCP server", TrustDialog: "to submit",
	New: "/new", Quit: "/quit", Resume: []string{"resume", "--last"},
	configure: func(bed *testbed.Bed, api *modelapi.Server, folders []string) {
		settings := fmt.Sprintf(`# The user's own comment.
model = "gpt-6-sol"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features.daemon_updates = false
tui.animations = false

[model_providers.scripted]
name = "scripted"
base_url = %q
env_key = "SCRIPTED_KEY"
`, api.URL)
		for _, folder := range folders {
			settings += fmt.Sprintf("\n[projects.%q]\ntrust_level = \"trusted\"\n", folder)
		}
		bed.Setenv("SCRIPTED_KEY", modelapi.Key)
		bed.Setenv("CODEX_HOME", filepath.Dir(bed.Write("codex home/config.toml", settings)))
	},
	Bridge: func(tool string, input object) modelapi.Reply { return inScript("mcp__bridge__"+tool, input) },
	Write: func(path, content string) modelapi.Reply {
		added := strings.ReplaceAll(strings.TrimSuffix(content, "\n"), "\n", "\n+")
		return inScript("apply_patch", "*** Begin Patch\n*** Add File: "+path+"\n+"+added+"\n*** End Patch\n")
	},
	Shell: func(command string) modelapi.Reply { return inScript("exec_command", object{"cmd": command}) },
}

// OpenCode is OpenCode, with the models scripted/usual and scripted/gpt-other. It gives the second
// apply_patch in place of its other tools for files.
var OpenCode = &Agent{
	Name: "opencode", unasking: []string{"--auto"}, ready: "ctrl+p commands",
	Dialog: "Permission required",
	New:    "/new", Quit: "/exit", Resume: []string{"--continue"},
	configure: func(bed *testbed.Bed, api *modelapi.Server, _ []string) {
		bed.Setenv("XDG_CONFIG_HOME", bed.Dir("xdg config"))
		folder := bed.Dir("xdg config/opencode")
		bed.Write(folder+"/opencode.json", toJSON(object{"model": "scripted/usual", "snapshot": false, "provider": object{"scripted": object{
			"npm": "@ai-sdk/openai-compatible", "options": object{"baseURL": api.URL, "apiKey": modelapi.Key}, "models": object{"usual": object{}, "gpt-other": object{}},
		}}}))
		// The spinner takes most of a core.
		bed.Write("home/.local/state/opencode/kv.json", `{"animations_enabled":false}`)
		// Without these the client waits for its plugin library to be installed, which our plugin does not use.
		dependencies := object{"dependencies": object{"@opencode-ai/plugin": "*"}}
		bed.Dir("xdg config/opencode/node_modules")
		bed.Write(folder+"/package.json", toJSON(dependencies))
		bed.Write(folder+"/package-lock.json", toJSON(object{"packages": object{"": dependencies}}))
		for _, feature := range []string{"AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE"} {
			bed.Setenv("OPENCODE_DISABLE_"+feature, "1")
		}
	},
	Bridge: prefixed("bridge_"),
	Write: func(path, content string) modelapi.Reply {
		return modelapi.Call("write", object{"filePath": path, "content": content})
	},
	Shell: func(command string) modelapi.Reply { return modelapi.Call("bash", object{"command": command}) },
}

// Gemini is Gemini CLI.
var Gemini = &Agent{
	Name: "gemini", flags: []string{"--approval-mode", "auto_edit"}, unasking: []string{"--yolo"}, ready: "Type your message",
	Dialog: "Allow execution of", TrustDialog: "Allow execution of",
	New: "/clear", Quit: "/quit", Resume: []string{"--resume", "latest"},
	configure: func(bed *testbed.Bed, api *modelapi.Server, folders []string) {
		bed.Setenv("GEMINI_CLI_HOME", bed.Dir("gemini home"))
		bed.Write("gemini home/.gemini/settings.json", "// The user's own comment.\n"+toJSON(object{
			"security": object{"auth": object{"selectedType": "gemini-api-key"}}, "model": object{"name": "gemini-2.5-pro"},
			"privacy": object{"usageStatisticsEnabled": false}, "general": object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
			"ui": object{"showSpinner": false},
		}))
		trusted := object{}
		for _, folder := range folders {
			trusted[folder] = "TRUST_FOLDER"
		}
		bed.Write("gemini home/.gemini/trustedFolders.json", toJSON(trusted))
		bed.Setenv("GEMINI_API_KEY", modelapi.Key)
		bed.Setenv("GOOGLE_GEMINI_BASE_URL", api.URL)
	},
	Bridge: prefixed("mcp_bridge_"),
	Write: func(path, content string) modelapi.Reply {
		return modelapi.Call("write_file", object{"file_path": path, "content": content})
	},
	Shell: func(command string) modelapi.Reply {
		return modelapi.Call("run_shell_command", object{"command": command})
	},
}
