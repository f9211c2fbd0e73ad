package cli

import (
	"fmt"
	"strings"

	"session-bridge/internal/mesh"
	"session-bridge/internal/text"
	meshtools "session-bridge/internal/tools/mesh"
)

// logPage gives each message a heading, and the lines that an abridged log has of its text.
type logPage struct {
	screen screen
	// ofAll names both sides of each message, and puts answers under their questions.
	ofAll bool
	// thread is the id of the last message that was written without an indent.
	thread string
}

// render may be called again with later records.
func (p *logPage) render(records []mesh.Record) string {
	if p.ofAll {
		records = inThreads(records)
	}
	var page strings.Builder
	for _, record := range records {
		p.write(&page, record)
	}
	return page.String()
}

// inThreads moves each answer to just after its question, if that is among the records.
func inThreads(records []mesh.Record) (threaded []mesh.Record) {
	questions, answers := map[string]bool{}, map[string][]mesh.Record{}
	for _, record := range records {
		questions[record.ID] = record.Answers() == ""
		answers[record.Answers()] = append(answers[record.Answers()], record)
	}
	for _, record := range records {
		if record.Answers() == "" {
			threaded = append(append(threaded, record), answers[record.ID]...)
		} else if !questions[record.Answers()] {
			threaded = append(threaded, record)
		}
	}
	return threaded
}

func (p *logPage) write(page *strings.Builder, record mesh.Record) {
	screen, indent, parties, question := p.screen, "", meshtools.Party(record), ""
	if p.ofAll {
		parties = text.Excerpt(record.Sender(), 64) + " → " + record.ToName
		if question = record.Answers(); question != "" && question == p.thread {
			indent, question = "    ", ""
		} else {
			p.thread = record.ID
		}
	}
	state := deliveryCell(record.State)
	fmt.Fprintf(page, "%s%s  %s  %s  %s\n", indent, screen.paint(faint, record.Time().Local().Format("Jan _2 15:04")),
		screen.paint(strong, text.Line(string(record.Type)+" "+parties)), screen.paint(state.tone, state.text), screen.paint(faint, record.ID))
	if question != "" {
		page.WriteString(screen.line(faint, 4, "(answers "+question+")"))
	}
	for line := range strings.Lines(record.Content) {
		fmt.Fprintf(page, "%s    %s\n", indent, text.Excerpt(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    "), 500))
	}
	for _, attachment := range record.Attachments {
		page.WriteString(indent + screen.paint(faint, "    Attached: "+text.Line(attachment.Path)) + "\n")
	}
	if hidden := record.LinesLeftOut; hidden > 0 {
		page.WriteString(indent + screen.paint(faint, fmt.Sprintf("    (%s: bridge log %s)", text.Count(hidden, "more line"), record.ID)) + "\n")
	}
}
