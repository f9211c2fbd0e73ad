package mailbox

// Type is a message's kind.
type Type string

// The types.
const (
	Query        Type = "query"
	Response     Type = "response"
	Note         Type = "note"
	Ping         Type = "ping"
	SessionEnded Type = "session-ended"
	// Returned is mail that could not be delivered, back at its sender.
	Returned Type = "undeliverable"
	// Unanswered tells an asker that no answer is on its way. The question stands.
	Unanswered Type = "unanswered"
	// Retracted tells the reader of a question that its sender has taken it back.
	Retracted Type = "withdrawn"
	// News is what a session has been watching for. It comes from that session itself.
	News Type = "news"
)

// Traits say how messages of one type are handled.
type Traits struct {
	// Hidden messages are for bridge itself. No reader, log or count shows them.
	Hidden bool
	// Wakes says that a message is worth a model's turn.
	Wakes bool
	// NeedsAnswer keeps a delivered message open until it is answered.
	NeedsAnswer bool
	// EndsWait says that a message can end the wait for an answer to the question that it concerns.
	EndsWait bool
	// GoesBack says that the sender gets it back if it can't be delivered. Notices don't, or they would cause more notices.
	GoesBack bool
	// Receipt says that a sender on another host is told of its delivery.
	Receipt bool
	// Noun names a message for people and models.
	Noun string
}

var traits = map[Type]Traits{
	Query:        {Noun: "question", Wakes: true, GoesBack: true, Receipt: true, NeedsAnswer: true},
	Response:     {Noun: "answer", Wakes: true, GoesBack: true, Receipt: true, EndsWait: true},
	Note:         {Noun: "note", Wakes: true, GoesBack: true, Receipt: true},
	Unanswered:   {Noun: "notice", Wakes: true, Receipt: true, EndsWait: true},
	Returned:     {Noun: "returned mail", Wakes: true, EndsWait: true},
	News:         {Noun: "news", Wakes: true},
	Retracted:    {Noun: "notice"},
	SessionEnded: {Noun: "notice"},
	Ping:         {Noun: "ping", Hidden: true},
}

// Traits returns the type's traits. A type that this version doesn't know is handled as a Note.
func (t Type) Traits() Traits {
	if known, ok := traits[t]; ok {
		return known
	}
	return traits[Note]
}
