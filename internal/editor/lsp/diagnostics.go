package lsp

import (
	"context"
)

// Pull asks for the diagnostics of a file's current text.
// That is exact, whereas nothing says when a server has finished pushing them.
func Pull(ctx context.Context, server Server, path string) ([]Kept[Diagnostic], error) {
	var report struct{ Items []Kept[Diagnostic] }
	err := Ask(ctx, server, "textDocument/diagnostic", About(path), &report)
	return report.Items, err
}

// Pushes is the state of the diagnostics that a server sends unasked. Times are in milliseconds.
type Pushes struct {
	// SinceChange is how long the server has had the file's current text.
	SinceChange float64 `json:"sinceChange"`
	// Current says that diagnostics came for that text, SincePush ago.
	Current   bool    `json:"current"`
	SincePush float64 `json:"sincePush"`
	// Certain says that they will come. Otherwise a file that stays clean may get none.
	Certain bool `json:"certain"`
	// Final says that no second round follows the first.
	Final bool `json:"-"`
	// Hidden says that the file is off screen in an editor that may therefore not check it at all.
	Hidden bool `json:"hidden"`
}

const (
	// quietMS lets a second round, such as types after syntax, follow the first.
	quietMS = 250
	// silentMS is how long a server may take to object to a text.
	silentMS = 2000
)

// AwaitPush waits until the pushed diagnostics can be taken for those of the file's current text.
func AwaitPush(ctx context.Context, server Server, path string) error {
	for {
		p, err := server.Pushes(ctx, path)
		if err != nil || (p.Current && (p.Final || p.SincePush >= quietMS)) {
			return err
		}
		if !p.Current && !p.Certain && p.SinceChange >= silentMS {
			return AwaitParse(ctx, server, path)
		}
		if err := Pause(ctx); err != nil {
			return err
		}
	}
}

// AwaitParse returns once the server has read an open file. That tells a server
// with nothing to say from one that has stalled.
func AwaitParse(ctx context.Context, server Server, path string) error {
	return UnlessRefused(server.Request(ctx, "textDocument/documentSymbol", About(path), new(any)))
}
