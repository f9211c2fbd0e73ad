package vscode

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// Command is the program on PATH with which one of the editors manages its extensions.
type Command string

// Commands finds those of VS Code and its forks.
func Commands() (found []Command) {
	for _, name := range []string{"code", "code-insiders", "codium", "code-oss", "cursor", "windsurf", "code-server"} {
		if _, err := exec.LookPath(name); err == nil {
			found = append(found, Command(name))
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
