package peers

import "session-bridge/internal/agent"

// Kind is what runs a session: one of those below, or the name of an agent.
type Kind string

// The kinds that are no agent's.
const (
	// MCP is a `bridge mcp` whose client runs no hooks of ours.
	MCP   Kind = "mcp"
	Shell Kind = "shell"
	// Remote is the kind of a stand-in: the local face of a session on another host. It has an id of its own, and
	// the name name@host. Only the relay reads its inbox.
	Remote Kind = "remote"
	// Foreign is the bash plugin's, or another program's.
	Foreign Kind = "foreign"
)

// Traits say how sessions of one kind are handled.
type Traits struct {
	// Ours says that bridge keeps the session's files, and so may change, end and sweep it.
	Ours bool
	// Local says that the session runs on this host.
	Local bool
	// HasClient says that the session is away once its client's process has ended.
	HasClient bool
	// HasHooks says that hooks follow the client's turns, and bring it mail.
	HasHooks bool
}

var (
	kindTraits = map[Kind]Traits{
		Shell:   {Ours: true, Local: true},
		MCP:     {Ours: true, Local: true, HasClient: true},
		Remote:  {Ours: true},
		Foreign: {Local: true},
	}
	agentTraits = Traits{Ours: true, Local: true, HasClient: true, HasHooks: true}
)

// Traits returns the kind's traits. A kind that this version doesn't know is handled as Foreign.
func (k Kind) Traits() Traits {
	if known, ok := kindTraits[k]; ok {
		return known
	} else if k.Agent() != nil {
		return agentTraits
	}
	return kindTraits[Foreign]
}

// Agent returns the agent that runs sessions of this kind, or nil.
func (k Kind) Agent() agent.Agent { return agent.Named(string(k)) }

// Runnable reports whether a process on this host can act as a session of this kind.
func (t Traits) Runnable() bool { return t.Ours && t.Local }
