package doctor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"session-bridge/internal/app"
	"session-bridge/internal/fault"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
	"session-bridge/internal/watch"
)

func checkMesh(ctx context.Context, a *app.App) []Check {
	checks := []Check{checkStateFolder(a), checkSettings(a)}
	if checks[0].Status != Failed {
		checks = append(checks, checkWatcher(a))
	}
	return slices.Concat(checks, []Check{checkIdentity(ctx, a)}, checkSessions(ctx, a), checkFiles(a))
}

func checkStateFolder(a *app.App) Check {
	const name = "state folder"
	err := a.Dir.Init()
	if err == nil {
		var probe string
		if probe, err = a.Dir.Stage([]byte("probe"), true); err == nil {
			err = os.Remove(probe)
		}
	}
	if err != nil {
		check := fromError(name, Failed, a.Dir.Explain(err))
		check.Fix += " BRIDGE_DIR chooses another folder."
		return check
	}
	if info, err := os.Stat(string(a.Dir)); err == nil && info.Mode().Perm()&0o077 != 0 {
		return Check{name, Failed, fmt.Sprintf("%s has mode %04o, which lets other users in", a.Dir, info.Mode().Perm()), "Run: chmod 700 " + text.ShellWord(string(a.Dir))}
	}
	if relative := statedir.CheckAbsolute(a.Getenv); relative != nil {
		return fromError(name, Warning, relative)
	}
	return passed(name, fmt.Sprintf("%s, private, format %d", a.Dir, statedir.FormatVersion))
}

func checkSettings(a *app.App) Check {
	settings, err := a.Config.Load()
	switch {
	case err != nil:
		return fromError("settings", Failed, err)
	case len(settings.Unknown) > 0:
		return fromError("settings", Failed, settings.Unknown[0])
	case !statedir.Exists(a.Config.Path()):
		return passed("settings", "the defaults")
	}
	return passed("settings", a.Config.Path())
}

// checkWatcher makes a file, and sees whether the event comes before the rescan would.
func checkWatcher(a *app.App) Check {
	if a.Watcher.Poll {
		return passed("watcher", `polling, as watch = "poll" says`)
	}
	watcher := &watch.Watcher{}
	defer watcher.Close()
	probe := a.Dir.TempPath()
	changes := watcher.Subscribe(filepath.Dir(probe))
	if err := watcher.Failure(); err != nil {
		return Check{"watcher", Warning, "the system gives no watcher (" + err.Error() + "), so mail is found by polling",
			"On Linux, raise fs.inotify.max_user_instances and fs.inotify.max_user_watches with sysctl."}
	}
	_ = statedir.Touch(probe)
	defer os.Remove(probe)
	select {
	case <-changes.C:
		return passed("watcher", "file events arrive")
	case <-time.After(watch.RescanEvery * 3 / 4):
		return Check{"watcher", Warning, "this file system gives no events, so mail takes up to a second", "Run `bridge config watch poll`, or put BRIDGE_DIR on a local disk."}
	}
}

func checkIdentity(ctx context.Context, a *app.App) Check {
	me, err := a.Mesh().Self(ctx)
	if fault.Is(err, fault.NotStarted) && a.Mesh().Who.Explicit == "" {
		return passed("identity", "no session is started here")
	} else if err != nil {
		return fromError("identity", Failed, err)
	}
	status := me.Status()
	detail := fmt.Sprintf("%s, a %s session of %s, %s", me.Label(), me.Kind, me.Folder, status.State)
	if status.WakesPaused {
		return Check{"identity", Warning, detail + "; waking is paused by the limit", "Type any prompt in that session, or raise wakesPerHour."}
	}
	return passed("identity", detail)
}

// checkSessions names each agent's session that a message would not reach now, for more than a dialog.
func checkSessions(ctx context.Context, a *app.App) (checks []Check) {
	for _, view := range a.Mesh().Peers(ctx, false) {
		if view.Reason == "" || view.Reason == peers.AtDialog {
			continue
		}
		checks = append(checks, Check{"waking", Warning, fmt.Sprintf("%s is %s: %s", view.Name, view.State, view.Reason),
			"Go to that session and type any prompt. If that does not help, see the plugin and hooks checks, and set BRIDGE_LOG=FILE for a trace."})
	}
	return checks
}

func checkFiles(a *app.App) (checks []Check) {
	for _, err := range a.Mesh().Inspect() {
		checks = append(checks, Check{"manifests", Warning, err.Error(), "That session can't be reached. Start it again, and remove the file's folder."})
	}
	aside := a.Dir.Quarantined("")
	if len(aside) == 0 {
		return append(checks, passed("quarantine", "empty"))
	}
	last := aside[len(aside)-1]
	return append(checks, Check{"quarantine", Warning, fmt.Sprintf("%s set aside, such as %s: %s", text.Count(len(aside), "bad file"), last.Path, last.Reason),
		fmt.Sprintf("Find out what wrote them, then delete %s. A repaired message can go back into its inbox.", a.Dir.QuarantineFolder())})
}
