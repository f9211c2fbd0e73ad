package claudecode

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/agent"
)

// Launch implements agent.Launcher. Of the spawner's flags only its plugin folders carry over, since one may be ours.
func (Agent) Launch(options agent.LaunchOptions) (agent.Launch, error) {
	program, err := Find(options.Environ)
	if err != nil {
		return agent.Launch{}, err
	}
	argv := []string{program.Path, "--name", options.Name}
	for i, word := range options.Spawner {
		folder, isFlag := strings.CutPrefix(word, "--plugin-dir=")
		if word == "--" {
			break
		} else if word == "--plugin-dir" && i+1 < len(options.Spawner) {
			folder, isFlag = options.Spawner[i+1], true
		}
		if isFlag && !filepath.IsAbs(folder) {
			folder = filepath.Join(Environ(options.Environ).Get("CLAUDE_PROJECT_DIR"), folder)
		}
		if isFlag {
			argv = append(argv, "--plugin-dir", folder)
		}
	}
	return agent.Launch{Argv: argv, Environ: program.Env, Titled: true}, nil
}

// Obstacle implements agent.Launcher.
func (Agent) Obstacle(screen string) string {
	return agent.Obstacles{
		{"Yes, I trust this", "whether you trust the folder"},
		{"use this API key", "whether to use your API key"},
		{"Select login method", "how you sign in"},
		{"Choose the text style", "its first-run questions"},
	}.Obstacle(screen)
}

// backgroundLimit allows for the start of the client's daemon.
const backgroundLimit = time.Minute

// LaunchInBackground implements agent.BackgroundLauncher.
func (Agent) LaunchInBackground(ctx context.Context, launch agent.Launch, folder string) (stop func(), err error) {
	program := Program{Path: launch.Argv[0], Env: launch.Environ}
	said, err := program.runIn(ctx, folder, backgroundLimit, append(slices.Clone(launch.Argv[1:]), "--bg")...)
	return func() {
		if job := regexp.MustCompile(`claude attach (\w+)`).FindSubmatch(said); job != nil {
			_, _ = program.run(context.WithoutCancel(ctx), queryLimit, "stop", string(job[1]))
		}
	}, err
}
