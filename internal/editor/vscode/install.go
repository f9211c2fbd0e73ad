package vscode

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// Command is the program with which one of the editors manages its extensions: a name on PATH, or a path.
type Command string

// Commands finds those of VS Code and its forks.
func Commands() []Command {
	home, _ := os.UserHomeDir()
	return commandsIn("/Applications", filepath.Join(home, "Applications"))
}

// commandsIn looks on PATH, and then in the folders of macOS applications, whose commands are off PATH until the user links them.
func commandsIn(applications ...string) (found []Command) {
	for _, editor := range []struct{ command, bundle string }{
		{"code", "Visual Studio Code"}, {"code-insiders", "Visual Studio Code - Insiders"}, {"codium", "VSCodium"},
		{"code-oss", ""}, {"cursor", "Cursor"}, {"windsurf", "Windsurf"}, {"code-server", ""},
	} {
		candidates := []string{editor.command}
		for _, folder := range applications {
			bin := filepath.Join(folder, editor.bundle+".app", "Contents/Resources/app/bin")
			candidates = append(candidates, filepath.Join(bin, editor.command), filepath.Join(bin, "code"))
		}
		for _, candidate := range candidates {
			if _, err := exec.LookPath(candidate); err == nil {
				found = append(found, Command(candidate))
				break
			}
		}
	}
	return found
}

func (c Command) run(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, string(c), args...)
	cmd.WaitDelay = time.Second
	output, err := cmd.CombinedOutput()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return "", fault.New(fault.Failed, "%s %s failed (%w): %s", c, args[0], err, text.Line(text.Tail(strings.TrimSpace(string(output)), 300))).
			WithHint("`bridge install --vsix FILE` writes the package, for the editor's command Install from VSIX.")
	}
	return string(output), nil
}

// Installed reports whether the editor has the extension.
func (c Command) Installed(ctx context.Context) (bool, error) {
	output, err := c.run(ctx, "--list-extensions")
	return slices.Contains(strings.Fields(output), Embedded().ID()), err
}

// Install installs the extension in every editor that has a Command.
func Install(ctx context.Context, dir statedir.Dir, report func(line string)) error {
	commands := Commands()
	if len(commands) == 0 {
		report("Found no command of VS Code or a fork, so no extension was installed. `bridge install --vsix FILE` writes its package. Neovim needs none.")
		return nil
	}
	archive, err := VSIX()
	if err != nil {
		return err
	}
	// An editor from a snap or a Flatpak has a /tmp of its own.
	path := dir.Editors(Embedded().Name + ".vsix")
	if err := dir.Write(path, archive); err != nil {
		return err
	}
	defer os.Remove(path)
	for _, command := range commands {
		if _, failure := command.run(ctx, "--install-extension", path, "--force"); failure != nil {
			err = errors.Join(err, failure)
		} else {
			report(fmt.Sprintf("Installed the extension with %s. Reload windows that are open.", command))
		}
	}
	return err
}

// Uninstall removes the extension wherever Install would have put it.
func Uninstall(ctx context.Context, report func(line string)) (err error) {
	for _, command := range Commands() {
		installed, failure := command.Installed(ctx)
		if installed {
			if _, failure = command.run(ctx, "--uninstall-extension", Embedded().ID()); failure == nil {
				report(fmt.Sprintf("Removed the extension with %s.", command))
			}
		}
		err = errors.Join(err, failure)
	}
	return err
}
