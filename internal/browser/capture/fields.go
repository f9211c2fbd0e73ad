package capture

import (
	"session-bridge/internal/secret"
	"session-bridge/internal/text"
)

var multipartField = secret.NewPattern(`; name="([^"]+)"\r\n\r\n([^\r]+)`)

// maskSent hides the passwords and tokens in a form or in JSON.
func maskSent(body string) string {
	for _, pattern := range []secret.Pattern{secret.QueryField, secret.JSONField, multipartField} {
		body = pattern.Mask(body, secret.NamesSecret)
	}
	return body
}

// maskReceived hides the tokens in a form or in JSON. A response's "password" is only what the server has against it.
func maskReceived(body string) string {
	if !secret.NamesToken(body) { // Most bodies, and the patterns take long on a large one.
		return body
	}
	return secret.JSONField.Mask(secret.QueryField.Mask(body, secret.NamesToken), secret.NamesToken)
}

// ShortURL is a URL fit for one line of a listing.
func ShortURL(address string) string {
	return text.Excerpt(secret.MaskURL(text.Head(address, urlBytes)), 200)
}
