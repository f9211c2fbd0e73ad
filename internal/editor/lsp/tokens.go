package lsp

import (
	"context"
	"encoding/json"
	"slices"

	"session-bridge/internal/editor/document"
)

// TokensOfType returns where a file has semantic tokens of one type, in order.
// It returns none if the server does not know that type.
func TokensOfType(ctx context.Context, server Server, path, name string) (found []document.Range, err error) {
	var provider struct{ Legend struct{ TokenTypes []string } }
	_ = json.Unmarshal(server.Info().Capabilities["semanticTokensProvider"], &provider)
	wanted := slices.Index(provider.Legend.TokenTypes, name)
	if wanted < 0 {
		return nil, nil
	}
	var tokens struct{ Data []int }
	if err := Ask(ctx, server, "textDocument/semanticTokens/full", About(path), &tokens); err != nil {
		return nil, UnlessRefused(err)
	}
	// A token is five numbers: its line and start relative to the last token, its length, type and modifiers.
	var at document.Position
	for data := tokens.Data; len(data) >= 5; data = data[5:] {
		if data[0] > 0 {
			at = document.Position{Line: at.Line + data[0]}
		}
		if at.Character += data[1]; data[3] == wanted {
			found = append(found, document.Range{Start: at, End: document.Position{Line: at.Line, Character: at.Character + data[2]}})
		}
	}
	return found, nil
}
