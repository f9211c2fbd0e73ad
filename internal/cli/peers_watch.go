package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"session-bridge/internal/mesh"
	"session-bridge/internal/text"
	"session-bridge/internal/top"
)

// watchPeers shows a listing again whenever it changes.
func watchPeers(ctx context.Context, s *shell, listing peersListing) error {
	m := s.app.Mesh()
	m.Warn = func(string) {} // The first listing has said it.
	inPlace := s.screen(s.stdout).terminal && s.getenv("TERM") != "dumb" && !s.json
	if inPlace {
		fmt.Fprint(s.stdout, ansi.SetModeAltScreenSaveCursor+ansi.HideCursor)
		defer fmt.Fprint(s.stdout, ansi.ShowCursor+ansi.ResetModeAltScreenSaveCursor)
	}
	var shown, shownFacts string
	for range top.Changes(ctx, m) {
		// The settings may change while this runs.
		if err := s.app.Runner().Permit(ctx, "mesh_peers"); err != nil {
			return err
		}
		views, err := listing.again(ctx, m)
		if err != nil {
			return err
		}
		screen, frame := s.screen(s.stdout), string(jsonLine(listing.value(views)))
		facts := frame
		if !s.json {
			traffic := trafficTable(screen, m.Traffic(ctx, 8))
			frame, facts = listing.page(s, views)+traffic+"\n", facts+traffic
		}
		if inPlace {
			frame = overwrite(screen, frame)
		}
		// Where frames pile up, a new age alone is not worth one.
		if frame != shown && (inPlace || facts != shownFacts) {
			if _, err := io.WriteString(s.stdout, frame); err != nil {
				return err
			}
			shown, shownFacts = frame, facts
		}
	}
	return nil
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
