package app

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
	"session-bridge/internal/watch"
)

func (a *App) meshChecks(ctx context.Context) []Check {
	checks := []Check{a.checkStateFolder(), a.checkSettings()}
	if checks[0].Status != Failed {
		checks = append(checks, a.checkWatcher())
	}
	checks = append(checks, a.checkIdentity(ctx))
	checks = append(checks, a.checkFiles()...)
	return append(append(checks, a.checkClient(ctx)...), checkCommand(ctx))
}

func failedWith(name string, err error) Check {
	return Check{name, Failed, err.Error(), fault.From(err).Hint}
}

func (a *App) checkStateFolder() Check {
	const name = "state folder"
	err := a.Dir.Init()
	if err == nil {
		var probe string
		if probe, err = a.Dir.Stage([]byte("probe"), true); err == nil {
			err = os.Remove(probe)
		}
	}
	if err != nil {
		check := failedWith(name, a.Dir.Explain(err))
		check.Fix += " BRIDGE_DIR chooses another folder."
		return check
	}
	if info, err := os.Stat(string(a.Dir)); err == nil && info.Mode().Perm()&0o077 != 0 {
		return Check{name, Failed, fmt.Sprintf("%s has mode %04o, which lets other users in", a.Dir, info.Mode().Perm()), "Run: chmod 700 " + text.ShellWord(string(a.Dir))}
	}
	return Check{Name: name, Status: Passed, Detail: fmt.Sprintf("%s, private, format %d", a.Dir, statedir.FormatVersion)}
}

func (a *App) checkSettings() Check {
	settings, err := a.Config.Load()
	switch {
	case err != nil:
		return failedWith("settings", err)
	case len(settings.Unknown) > 0:
		return failedWith("settings", settings.Unknown[0])
	case !statedir.Exists(a.Config.Path()):
		return Check{Name: "settings", Status: Passed, Detail: "the defaults"}
	}
	return Check{Name: "settings", Status: Passed, Detail: a.Config.Path()}
}

// checkWatcher makes a file, and sees whether the event comes before the rescan would.
func (a *App) checkWatcher() Check {
	if a.Watcher.Poll {
		return Check{Name: "watcher", Status: Passed, Detail: `polling, as watch = "poll" says`}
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
		return Check{Name: "watcher", Status: Passed, Detail: "file events arrive"}
	case <-time.After(watch.RescanEvery * 3 / 4):
		return Check{"watcher", Warning, "this file system gives no events, so mail takes up to a second", "Run `bridge config watch poll`, or put BRIDGE_DIR on a local disk."}
	}
}

func (a *App) checkIdentity(ctx context.Context) Check {
	me, err := a.Mesh().Self(ctx)
	if fault.Is(err, fault.NotStarted) && a.Mesh().Who.Explicit == "" {
		return Check{Name: "identity", Status: Passed, Detail: "no session is started here"}
	} else if err != nil {
		return failedWith("identity", err)
	}
	status := me.Status()
	detail := fmt.Sprintf("%s, a %s session of %s, %s", me.Label(), me.Kind, me.Folder, status.State)
	switch {
	case status.WakesPaused:
		return Check{"identity", Warning, detail + "; waking is paused by the limit", "Type any prompt in that session, or raise wakesPerHour."}
	case me.Kind == peers.Claude && status.State == peers.Idle:
		return Check{"identity", Warning, detail + "; no hook waits to wake it", "Type any prompt in that session. If that does not help, see the plugin and hooks checks."}
	}
	return Check{Name: "identity", Status: Passed, Detail: detail}
}

func (a *App) checkFiles() (checks []Check) {
	for _, err := range a.Mesh().Inspect() {
		checks = append(checks, Check{"manifests", Warning, err.Error(), "That session can't be reached. Start it again, and remove the file's folder."})
	}
	aside := a.Dir.Quarantined("")
	if len(aside) == 0 {
		return append(checks, Check{Name: "quarantine", Status: Passed, Detail: "empty"})
	}
	last := aside[len(aside)-1]
	return append(checks, Check{"quarantine", Warning, fmt.Sprintf("%s set aside, such as %s: %s", text.Count(len(aside), "bad file"), last.Path, last.Reason),
		fmt.Sprintf("Find out what wrote them, then delete %s. A repaired message can go back into its inbox.", a.Dir.QuarantineFolder())})
}
