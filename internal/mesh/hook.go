package mesh

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"session-bridge/internal/activity"
	"session-bridge/internal/agent"
	"session-bridge/internal/peers"
	"session-bridge/internal/text"
	"session-bridge/internal/wake"
)

// OnEvent keeps a session's state true after one of its client's hook events, and brings it the mail that no wake has.
func (m *Mesh) OnEvent(ctx context.Context, event *agent.Event, reply *agent.Reply) error {
	m.noteDialog(event)
	m.askThroughModel(event, reply)
	switch {
	case event.Kind == agent.ClientEnded:
		return m.depart(ctx, event.Conversation)
	case event.Kind == agent.StatusChanged:
		return m.publishStatus(event.Status)
	case event.Subagent && event.Kind != agent.DialogOpened && event.Kind != agent.DialogClosed:
		return m.inSubagent(event, reply)
	case event.Kind == "":
		return nil
	}
	me, err := m.arrive(ctx, event)
	if err == nil && event.Kind == agent.ConversationStarted && m.identity().Attended {
		me, err = m.welcome(ctx, me, reply)
	}
	if me == nil || err != nil {
		return err
	}
	if event.Opens() && me.inUse() {
		reply.Context = append(reply.Context, "This session is on the bridge as "+me.Label()+": peers can ask it questions, which it answers with mesh_reply.")
	}
	if event.Marked {
		me.awaitTask(ctx)
	}
	var turnErr error
	err = me.update(func(r *record) {
		if r.review(); event.Followed && event.Opens() && r.InTurn() {
			// The hooks of the first turn were quicker.
			r.changeRecent(func(recent *activity.Record) { recent.Terminal = event.Terminal })
			return
		}
		turnErr = r.onEvent(event, reply)
		r.noteEvent(event)
		if showsNotices(event) {
			r.report(reply)
		}
	})
	if err != nil {
		// Mail that is not recorded as offered would never be confirmed.
		reply.Context, reply.KeepGoing = slices.DeleteFunc(reply.Context, func(part string) bool { return strings.HasPrefix(part, idHeader) }), ""
	}
	return errors.Join(err, turnErr)
}

// showsNotices reports whether the user sees what is said in reply to an event.
func showsNotices(event *agent.Event) bool {
	unseen := []agent.EventKind{agent.ToolStarting, agent.DialogOpened, agent.DialogClosed, agent.TurnInterrupted, agent.WakeFailed}
	return !event.Subagent && !event.Followed && !slices.Contains(unseen, event.Kind)
}

// IgnorePrompt is for a prompt that a hook answers itself. The client calls itself busy meanwhile, though no turn begins.
func (m *Mesh) IgnorePrompt() {
	if session := m.Registry.OfClient(m.Client()); session != nil && !m.member(session).wakeState().InTurn() {
		_ = m.Registry.SetActivity(session, agent.Idle)
		m.Registry.AtRest = session.ID // The client's status may come later than that.
		m.MarkSeen(session)
	}
}

// welcome applies autoStart to a client that has an unstarted session, or else tells its user of mail that waits in the folder.
func (m *Mesh) welcome(ctx context.Context, me *Member, reply *agent.Reply) (*Member, error) {
	if me != nil && !me.Unstarted {
		return me, nil
	} else if me != nil && m.Settings().AutoStart {
		me, _, err := m.Start(ctx, peers.StartOptions{})
		return me, err
	}
	if away := m.awayWithMail(); len(away) > 0 {
		reply.Notices = append(reply.Notices, fmt.Sprintf("bridge: %s waiting for %s, an away session of this folder. `/bridge start %[2]s` takes it over.",
			text.Count(away[0].Pending, "message"), away[0].Name))
	}
	return me, nil
}

// onEvent translates an agent's event into the client's state and the hook's reply.
func (r *record) onEvent(event *agent.Event, reply *agent.Reply) error {
	end, readable := r.transcriptEnd(event.Transcript)
	r.noticeDroppedPrompt(event)
	if !event.Opens() && event.Kind != agent.Prompt && event.Kind != agent.WakeFailed && !event.Subagent {
		r.step(wake.ModelRan{NoTranscript: !readable})
	}
	switch event.Kind {
	case agent.ConversationStarted:
		r.step(wake.Began{})
	case agent.ConversationCleared:
		forgotten := r.openQuestions()
		if r.step(wake.Began{Forgotten: forgotten}); len(forgotten) > 0 {
			reply.Context = append(reply.Context, "These questions from before /clear are unanswered; mesh_reply still reaches their askers:\n"+r.listQuestions(forgotten))
		}
	case agent.Prompt:
		return r.onPrompt(event, reply, end, readable)
	case agent.ToolFinished:
		r.step(wake.ToolFinished{})
		return r.addMail(reply, wake.AfterTool, end, false)
	case agent.DialogOpened:
		r.step(wake.DialogOpened{BySubagent: event.Subagent})
	case agent.DialogClosed:
		r.step(wake.SubagentRan{})
	case agent.TurnInterrupted:
		r.step(wake.TurnInterrupted{Open: r.openQuestions()})
	case agent.WakeFailed:
		r.step(wake.WakeFailed{})
	case agent.TurnEnding:
		ending := wake.TurnEnding{Open: r.openQuestions(), Asking: r.mesh.Registry.Taken(r.ID, peers.Asker)}
		ending.Working = len(ending.Open) > 0 && (len(event.Tasks) > 0 || r.awaitsOwnWork())
		if remind := r.step(ending).Remind; len(remind) > 0 {
			reply.KeepGoing = reminder(ending.Working) + r.listQuestions(remind)
		}
		if r.Kind.Agent().Limits().ContinuesByPrompt {
			return r.extendTurn(event, reply)
		}
	case agent.TurnFailed:
		r.step(wake.TurnFailed{Open: r.openQuestions()})
	}
	return nil
}

func (r *record) onPrompt(event *agent.Event, reply *agent.Reply, end agent.Position, readable bool) error {
	midTurn := r.InTurn()
	var carried []string
	if event.Marked {
		// A client may hold a marker back until its mail has come in another way.
		if carried = r.explainMarker(event, reply); len(reply.Context) == 0 && !midTurn && len(r.waitingMail()) == 0 {
			reply.Answer = "bridge: that mail has been read already."
			return nil
		}
	}
	_, watched := r.ClientStatus()
	r.step(wake.Prompted{ByUser: !event.Woken, Watched: watched, NoTranscript: !readable, Open: r.openQuestions()})
	if !event.Woken {
		r.resetOldLimit()
		r.recover()
		return r.addMail(reply, wake.WithUsersPrompt, end, midTurn)
	}
	for _, offer := range r.Offers {
		if !event.Marked && strings.Contains(event.Prompt, "\n"+idHeader+offer.ID+"\n") {
			carried = append(carried, offer.ID)
		}
	}
	r.accept(carried, end, midTurn)
	return r.addMail(reply, wake.WithWakesPrompt, end, midTurn)
}

// accept records that the client has put offered mail before its model.
func (r *record) accept(ids []string, from agent.Position, midTurn bool) {
	r.step(wake.Taken{IDs: ids, From: from, MidTurn: midTurn})
	for _, id := range ids {
		r.step(wake.Exchanged{ID: id})
	}
}

// addMail adds waiting mail to a hook's reply, as far as the client passes it on whole.
func (r *record) addMail(reply *agent.Reply, route wake.Route, end agent.Position, midTurn bool) error {
	room := r.Kind.Agent().Limits().Context - len(strings.Join(reply.Context, "\n\n")) - 100
	if room < 2*Overhead {
		return nil
	}
	mail, err := r.offer(route, room)
	if len(mail.ids) == 0 {
		return err
	}
	reply.Context = append(reply.Context, mail.text)
	for _, id := range mail.ids {
		r.step(wake.Exchanged{ID: id})
	}
	reply.OnSent(func() { r.tell(wake.Taken{IDs: mail.ids, From: end, MidTurn: midTurn}) })
	return nil
}

// report shows the user the mail that has come and gone since the last hook, and a new pause.
func (r *record) report(reply *agent.Reply) {
	actions := r.step(wake.Reporting{})
	for _, id := range actions.Show {
		if line := r.lineForUser(id); line != "" {
			reply.Notices = append(reply.Notices, line)
		}
	}
	if actions.ShowPause {
		reply.Notices = append(reply.Notices, fmt.Sprintf("bridge: peers have woken this session %d times in an hour, so waking is paused until your next prompt. "+
			"Mail is kept. `bridge config wakesPerHour` sets the limit.", r.mesh.Settings().WakesPerHour))
	}
}
