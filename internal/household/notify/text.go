package notify

import (
	"cmp"
	"strings"
	"unicode"
)

// inertText makes a message safe to show in a chat, although devices choose the names in it. It is one line, in
// which a zero-width space breaks whatever an app would act on. It is escaped, and then has at most maxBytes.
func inertText(message string, escape func(string) string, maxBytes int) string {
	const ellipsis, zeroWidthSpace = "…", "\u200b"
	message = strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			return ' '
		}
		return r
	}, message)
	var text strings.Builder
	previous := ' '
	for _, r := range cmp.Or(strings.TrimSpace(message), "(no text)") { // every service refuses an empty one
		piece := escape(string(r))
		if isActive(previous, r) {
			piece = zeroWidthSpace + piece
		}
		if text.Len()+len(piece)+len(ellipsis) > maxBytes {
			return text.String() + ellipsis
		}
		text.WriteString(piece)
		previous = r
	}
	return text.String()
}

// isActive reports whether two characters could be part of a mention, a tag, a command or a link.
func isActive(first, second rune) bool {
	switch first {
	case '@', '#':
		return second != ' '
	case '.', '/':
		return unicode.IsLetter(second)
	default:
		return first == ':' && second == '/'
	}
}

func verbatim(text string) string { return text }
