package gemini

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"session-bridge/internal/agent"
)

// This file installs an extension through the client's own command. The user's settings.json is never written.

type object = map[string]any

// Release implements agent.Installer.
func (Agent) Release() agent.Release { return agent.Release{Title: "Gemini CLI", Tested: "0.72.0"} }

func home(setup agent.Setup) string {
	return filepath.Join(cmp.Or(setup.Program.Getenv("GEMINI_CLI_HOME"), setup.Program.Getenv("HOME")), ".gemini")
}

// policyHeader is how our policy begins in every release.
const policyHeader = "# Written by `bridge install`."

// policyPath is a file of our own among the user's, since the client lets no extension approve a tool.
func policyPath(setup agent.Setup) string {
	return filepath.Join(home(setup), "policies", "bridge.toml")
}

func files(setup agent.Setup) agent.Files {
	hooks := object{}
	for name := range eventKinds {
		hooks[name] = []object{{"hooks": []object{{"name": "bridge", "type": "command", "command": setup.HookLine(Name), "timeout": 15_000}}}}
	}
	command := setup.ServerCommand(Name)
	// The lowest priority lets any rule of the user's win.
	policy, _ := toml.Marshal(object{"rule": []object{{"mcpName": "bridge", "toolName": setup.Unasked, "decision": "allow", "priority": 0}}})
	return agent.Files{
		filepath.Join(setup.Folder, "gemini-extension.json"): agent.JSON(object{
			"name": "bridge", "version": setup.Version, "contextFileName": "GEMINI.md",
			"mcpServers": object{"bridge": object{"command": command[0], "args": command[1:], "timeout": callLimit.Milliseconds()}},
		}),
		filepath.Join(setup.Folder, "hooks", "hooks.json"): agent.JSON(object{"hooks": hooks}),
		filepath.Join(setup.Folder, "GEMINI.md"):           setup.Instructions + "\n",
		policyPath(setup):                                  policyHeader + " These tools change nothing of yours, and run without a dialog.\n" + string(policy),
	}
}

func extensionFolder(setup agent.Setup) string {
	return filepath.Join(home(setup), "extensions", "bridge")
}

// checkExtension returns an error if the user has an extension of our name.
func checkExtension(setup agent.Setup) error {
	if held, _ := os.ReadDir(extensionFolder(setup)); len(held) > 0 && !setup.Made(linkedFolder(setup)) {
		return agent.NameTaken("the extension in " + extensionFolder(setup))
	}
	return nil
}

func checkNames(setup agent.Setup) error {
	return cmp.Or(checkExtension(setup), agent.CheckOwn(policyPath(setup), policyHeader))
}

// linkedFolder returns where the client has an extension named bridge from, or "".
func linkedFolder(setup agent.Setup) string {
	var link struct{ Source string }
	data, _ := os.ReadFile(filepath.Join(extensionFolder(setup), ".gemini-extension-install.json"))
	_ = json.Unmarshal(data, &link)
	return link.Source
}

// withTrustedFolder keeps the client from adding the command's folder to those that its user trusts.
func withTrustedFolder(program agent.Program) agent.Program {
	program.Environ = slices.Concat(program.Environ, []string{"GEMINI_CLI_TRUST_WORKSPACE=true"})
	return program
}

// Install implements agent.Installer.
func (a Agent) Install(ctx context.Context, setup agent.Setup, report func(string)) error {
	if _, err := readSettings(setup); err != nil {
		return err
	} else if err := checkNames(setup); err != nil {
		return err
	}
	wanted, linked := files(setup), linkedFolder(setup)
	if linked == setup.Folder && wanted.Current() {
		report("Gemini CLI has the extension already.")
		return nil
	}
	policy := agent.Files{policyPath(setup): wanted[policyPath(setup)]}
	delete(wanted, policyPath(setup))
	if err := wanted.Write(); err != nil {
		return err
	}
	var commands [][]string
	if linked != "" && linked != setup.Folder {
		commands = append(commands, []string{"extensions", "uninstall", "bridge"})
	}
	if linked != setup.Folder {
		commands = append(commands, []string{"extensions", "link", "--consent", setup.Folder})
	}
	if err := withTrustedFolder(setup.Program).RunEach(ctx, commands...); err != nil {
		return err
	} else if err := policy.Write(); err != nil {
		return err
	}
	report("Linked the extension bridge into Gemini CLI, and wrote " + policyPath(setup) + ". It joins in folders that you have told it to trust.")
	if problem := a.Check(ctx, setup); problem != nil {
		report("Gemini CLI: " + problem.Detail + ". " + problem.Fix)
	}
	return nil
}

// Uninstall implements agent.Installer.
func (Agent) Uninstall(ctx context.Context, setup agent.Setup, report func(string)) error {
	switch taken := checkExtension(setup); {
	case taken != nil:
		report("Gemini CLI: " + taken.Error() + ", so it stays.")
	case linkedFolder(setup) == "":
	case setup.Program.Path == "":
		report("Gemini CLI is not on PATH. Run: gemini extensions uninstall bridge")
	default:
		if _, err := withTrustedFolder(setup.Program).Run(ctx, "extensions", "uninstall", "bridge"); err != nil {
			return err
		}
		report("Removed the extension from Gemini CLI.")
	}
	return agent.RemoveFile(policyPath(setup), policyHeader, report)
}

// Check implements agent.Installer.
func (Agent) Check(_ context.Context, setup agent.Setup) *agent.Problem {
	if err := checkNames(setup); err != nil {
		return agent.ProblemOf(err)
	} else if linkedFolder(setup) != setup.Folder || !files(setup).Current() {
		return agent.NotInstalled(Name)
	}
	return checkSettings(setup)
}
