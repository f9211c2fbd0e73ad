package capture

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"session-bridge/internal/browser/wire"
	"session-bridge/internal/secret"
)

// MaskEvent returns a protocol event's parameters with the secrets masked that a Request would have masked.
func MaskEvent(params []byte) string {
	var out bytes.Buffer
	decoder := json.NewDecoder(bytes.NewReader(params))
	decoder.UseNumber()
	if err := maskValue(&out, decoder, nil); err != nil {
		return masked
	}
	return out.String()
}

// maskValue copies one JSON value, in its order. The path has the keys that lead to it.
func maskValue(out *bytes.Buffer, in *json.Decoder, path []string) error {
	token, err := in.Token()
	if err != nil {
		return err
	}
	start, nested := token.(json.Delim)
	if !nested {
		if s, ok := token.(string); ok && len(path) > 0 {
			token = maskString(path, s)
		}
		return writeToken(out, token)
	}
	out.WriteRune(rune(start))
	for first, name := true, ""; in.More(); first = false {
		if !first {
			out.WriteByte(',')
		}
		inner := path
		if start == '{' {
			key, err := in.Token()
			if err != nil {
				return err
			}
			_ = writeToken(out, key)
			out.WriteByte(':')
			// The Fetch domain lists headers as pairs of a name and a value.
			if inner = append(slices.Clip(path), key.(string)); key == "value" && isHeaders(path) {
				inner[len(path)] = name
			}
		}
		from := out.Len()
		if err := maskValue(out, in, inner); err != nil {
			return err
		}
		if start == '{' && inner[len(path)] == "name" {
			name = strings.Trim(string(out.Bytes()[from:]), `"`)
		}
	}
	end, err := in.Token()
	if err == nil {
		out.WriteRune(rune(end.(json.Delim)))
	}
	return err
}

func writeToken(out *bytes.Buffer, token json.Token) error {
	if number, ok := token.(json.Number); ok {
		out.WriteString(number.String())
		return nil
	}
	encoded, err := wire.Encode(token)
	out.Write(encoded)
	return err
}

func isHeaders(path []string) bool {
	return len(path) > 0 && strings.HasSuffix(strings.ToLower(path[len(path)-1]), "headers")
}

func maskString(path []string, value string) string {
	key, outer := path[len(path)-1], path[:len(path)-1]
	switch {
	case isHeaders(outer):
		return maskHeader(strings.ToLower(key), value)
	case strings.HasSuffix(strings.ToLower(key), "headerstext"):
		return mapParts(value, "\r\n", func(line string) string {
			if name, content, ok := strings.Cut(line, ": "); ok {
				return name + ": " + maskHeader(strings.ToLower(name), content)
			}
			return secret.MaskURL(line)
		})
	case key == "value" && slices.Contains(outer, "cookie"):
		return masked
	case key == "cookieLine":
		return maskHeader("set-cookie", value)
	case key == "postData", key == "payloadData":
		return maskSent(value)
	case key == "bytes" && slices.Contains(outer, "postDataEntries"):
		body, _ := base64.StdEncoding.DecodeString(value)
		return base64.StdEncoding.EncodeToString([]byte(maskSent(string(body))))
	case key == "data":
		return maskReceived(value)
	case strings.Contains(strings.ToLower(key), "url") && !strings.HasPrefix(value, "data:"):
		return secret.MaskURL(value)
	}
	return value
}
