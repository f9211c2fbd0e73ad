package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"session-bridge/internal/mesh"
	"session-bridge/internal/peers"
	"session-bridge/internal/text"
	meshtools "session-bridge/internal/tools/mesh"
)

func peersCommand(s *shell) *cobra.Command {
	var in meshtools.PeersInput
	var watch bool
	cmd := &cobra.Command{
		Use:     "peers",
		GroupID: groupLook,
		Short:   "List the sessions",
		Long: `List the sessions. A state says when a session sees its mail:
  listening  at once                      idle     when it next looks
  busy       after its current tool call  away     when it is resumed
  blocked    after its user's dialog      unknown  can't be told`,
		Example: "  bridge peers\n  bridge peers --watch",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			views, err := callAs[meshtools.Peers](cmd.Context(), s, "mesh_peers", in)
			if err != nil {
				return err
			} else if watch {
				return watchPeers(cmd.Context(), s, in.All)
			}
			return s.printStyled(views, func() string { return peersTable(s, s.screen(s.stdout), views) })
		},
	}
	cmd.Flags().BoolVarP(&in.All, "all", "a", false, "also list away sessions that have no waiting mail")
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "stay, and show sessions and their latest traffic as they change")
	return cmd
}

func stateCell(screen screen, state peers.State) cell {
	mark, tone := "○ ", faint
	switch state {
	case peers.Listening:
		mark, tone = "● ", good
	case peers.Busy:
		mark, tone = "● ", caution
	case peers.Blocked:
		mark, tone = "● ", bad
	case peers.Idle:
		tone = plain
	}
	if !screen.styled {
		mark = ""
	}
	return cell{mark + string(state), tone}
}

func peersTable(s *shell, screen screen, views []mesh.View) string {
	if len(views) == 0 {
		return "No sessions. An interactive Claude Code appears by itself, and a shell with `bridge start`.\n"
	}
	home := strings.TrimSuffix(s.getenv("HOME"), "/") + "/"
	optional := func(value string, tone tone) cell {
		if value == "" || value == "0" {
			return cell{"-", faint}
		}
		return cell{value, tone}
	}
	rows := make([][]cell, len(views))
	for i, view := range views {
		name := cell{view.Name, strong}
		if view.You {
			name = cell{view.Name + " (you)", accent}
		}
		if rest, inHome := strings.CutPrefix(view.ProjectPath, home); inHome && screen.terminal && home != "/" {
			view.ProjectPath = "~/" + rest
		}
		rows[i] = []cell{
			name, {view.SessionID, plain}, stateCell(screen, view.State), optional(view.ProjectPath, plain), optional(view.Branch, plain),
			optional(strconv.Itoa(view.Pending), caution), optional(view.Editor, plain), optional(view.Summary, plain),
		}
	}
	var reasons strings.Builder
	for _, view := range views {
		if view.Reason != "" {
			reasons.WriteString(screen.paint(faint, text.Line(fmt.Sprintf("%s is %s: %s.", view.Name, view.State, view.Reason))) + "\n")
		}
	}
	return screen.table([]column{
		{title: "NAME", least: 20}, {title: "ID"}, {title: "STATE"}, {title: "PROJECT", least: 12, drop: 1, keepEnd: true}, {title: "BRANCH", least: 8, drop: 3},
		{title: "MAIL"}, {title: "EDITOR", drop: 4}, {title: "SUMMARY", least: 12, drop: 2},
	}, rows) + reasons.String()
}

// redrawAfter keeps a flood of mail from becoming a flood of frames.
const redrawAfter = 100 * time.Millisecond

func watchPeers(ctx context.Context, s *shell, all bool) error {
	m := s.app.Mesh()
	m.Warn = func(string) {} // The first listing has said it.
	// Every tool call ends in the audit log, so that is where activity shows first.
	changes := s.app.Watcher.Subscribe(s.app.Dir.Sessions(), s.app.Audit.Folder())
	defer changes.Close()
	inPlace := s.screen(s.stdout).terminal && s.getenv("TERM") != "dumb" && !s.json
	if inPlace {
		fmt.Fprint(s.stdout, ansi.SetModeAltScreenSaveCursor+ansi.HideCursor)
		defer fmt.Fprint(s.stdout, ansi.ShowCursor+ansi.ResetModeAltScreenSaveCursor)
	}
	for shown := ""; ; time.Sleep(redrawAfter) {
		// The settings may change while this runs.
		if err := s.app.Runner().Permit(ctx, "mesh_peers"); err != nil {
			return err
		}
		screen, views := s.screen(s.stdout), m.Peers(ctx, all)
		frame := string(jsonLine(views))
		if !s.json {
			frame = peersTable(s, screen, views) + trafficTable(screen, m.Traffic(ctx, 8)) + "\n"
		}
		if inPlace {
			frame = overwrite(screen, frame)
		}
		if frame != shown {
			if _, err := io.WriteString(s.stdout, frame); err != nil {
				return err
			}
			shown = frame
		}
		select {
		case <-ctx.Done():
			return nil
		case <-changes.C:
		}
	}
}

// overwrite draws a frame over the last one, without a blank moment between.
func overwrite(screen screen, frame string) string {
	lines := strings.Split(strings.TrimRight(frame, "\n"), "\n")
	footer := "Ctrl+C stops."
	if room := cmp.Or(screen.height, len(lines)+1) - 1; len(lines) > room {
		lines, footer = lines[:room], text.Count(len(lines)-room, "more line")+" below. "+footer
	}
	lines = append(slices.Clip(lines), screen.paint(faint, footer))
	return ansi.CursorHomePosition + ansi.EraseEntireLine + strings.Join(lines, "\n"+ansi.EraseEntireLine) + ansi.EraseScreenBelow
}

func trafficTable(screen screen, records []mesh.Record) string {
	if len(records) == 0 {
		return ""
	}
	var rows [][]cell
	for _, record := range records {
		rows = append(rows, []cell{
			{record.Time().Local().Format(time.TimeOnly), faint}, {record.Sender(), strong}, {record.ToName, strong},
			{string(record.Type), plain}, deliveryCell(record.State), {preview(record.Content), plain},
		})
	}
	return screen.table([]column{{title: "TIME", drop: 1}, {title: "FROM", least: 10}, {title: "TO", least: 10}, {title: "TYPE", drop: 2}, {title: "STATE"}, {title: "TEXT", least: 16}}, rows)
}
