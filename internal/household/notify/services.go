package notify

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Service is a kind of webhook, with its own format. Its name is that of its flag, and its key in Notifiers.
type Service string

// The services.
const (
	Plain    Service = "webhook"
	Ntfy     Service = "ntfy"
	Slack    Service = "slack"
	Discord  Service = "discord"
	Telegram Service = "telegram"
)

// A format is how one service takes messages.
type format struct {
	example string // of a URL
	// prepare completes the URL that the user gave, and reports whether it can be one of the service's. It may be nil.
	prepare func(*url.URL) bool
	// write returns a request's body, and adds to its headers.
	write func(m message, header http.Header) []byte
	// faults are the service's words for a mistake in the set-up. Only these are ever quoted from an answer.
	faults []string
}

var formats = map[Service]format{
	Plain: {example: "https://example.com/hook", write: writePlain},
	Ntfy:  {example: "https://ntfy.sh/TOPIC", prepare: prepareNtfy, write: writeNtfy},
	Slack: {
		example: "https://hooks.slack.com/services/T0/B0/SECRET", write: writeSlack,
		faults: []string{"action_prohibited", "channel_is_archived", "channel_not_found", "invalid_token", "no_active_hooks", "no_service", "no_team", "team_disabled"},
	},
	Discord: {
		example: "https://discord.com/api/webhooks/ID/TOKEN", prepare: prepareDiscord, write: writeDiscord,
		faults: []string{"Unknown Webhook", "Invalid Webhook Token", "must have a thread_name or thread_id"},
	},
	Telegram: {
		example: "https://api.telegram.org/botTOKEN?chat_id=CHAT", prepare: prepareTelegram, write: writeTelegram,
		faults: []string{"chat not found", "bot was blocked by the user", "bot was kicked", "can't initiate conversation", "upgraded to a supergroup", "not enough rights"},
	},
}

// wellKnownHosts take only their own service's format, so --webhook gives them that.
var wellKnownHosts = map[string]Service{"hooks.slack.com": Slack, "discord.com": Discord, "discordapp.com": Discord, "api.telegram.org": Telegram}

// formatFor returns the format for a service's URL, which it completes.
func formatFor(service Service, address *url.URL) (format, error) {
	if service == Plain && address != nil {
		service = cmp.Or(wellKnownHosts[strings.ToLower(address.Hostname())], Plain)
	}
	f := formats[service]
	if address == nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" || f.prepare != nil && !f.prepare(address) {
		return f, errors.New("expected a URL such as " + f.example) // and not the user's, which is a secret
	}
	return f, nil
}

// An object is a JSON object on its way out.
type object = map[string]any

func encode(o object) []byte {
	body, _ := json.Marshal(o) // it is made of strings, numbers and booleans
	return body
}

// slackEscapes are the only escapes that Slack has.
var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// slackText is within the 3,000 characters of a block's text.
func slackText(m message) string { return inertText(m.summary().Message, slackEscapes.Replace, 3000) }

// writePlain adds to the message the keys by which Slack, and the receivers that imitate it, show a text as it is.
func writePlain(m message, header http.Header) []byte {
	header.Set("Idempotency-Key", strconv.Quote(m.id))
	text, _ := json.Marshal(slackText(m))
	return slices.Concat(m.body[:max(len(m.body)-1, 0)], []byte(`,"text":`), text, []byte(`,"mrkdwn":false}`))
}

func writeSlack(m message, _ http.Header) []byte {
	text := slackText(m)
	blocks := []object{{"type": "section", "text": object{"type": "plain_text", "text": text, "emoji": false}}}
	if m.link != "" {
		blocks = append(blocks, object{"type": "context", "elements": []object{{"type": "mrkdwn", "text": "<" + m.link + "|" + linkText + ">"}}})
	}
	// The outer text is what a phone's notification shows.
	return encode(object{"text": text, "mrkdwn": false, "blocks": blocks, "unfurl_links": false, "unfurl_media": false})
}

const linkText = "Open the dashboard"

// prepareDiscord asks Discord to answer only once it has stored the message. Otherwise it does not report a failure.
func prepareDiscord(address *url.URL) bool {
	query := address.Query()
	query.Set("wait", "true")
	address.RawQuery = query.Encode()
	return true
}

var discordMarkup = regexp.MustCompile("[\\\\*_~`|<>\\[\\]#]")

func writeDiscord(m message, _ http.Header) []byte {
	const maxContent, suppressEmbeds = 2000, 1 << 2
	link := ""
	if m.link != "" {
		link = "\n[" + linkText + "](<" + m.link + ">)"
	}
	escape := func(text string) string { return discordMarkup.ReplaceAllString(text, `\$0`) }
	return encode(object{
		"content": inertText(m.summary().Message, escape, maxContent-len(link)) + link, "allowed_mentions": object{"parse": []string{}}, "flags": suppressEmbeds,
	})
}

var telegramPath = regexp.MustCompile(`^(.*/bot\d+:[\w-]+)(/sendMessage|/)?$`)

// prepareTelegram leaves chat_id, and any other parameter of sendMessage, in the query. Markup stays off.
func prepareTelegram(address *url.URL) bool {
	query, parts := address.Query(), telegramPath.FindStringSubmatch(address.Path)
	if parts == nil || query.Get("chat_id") == "" {
		return false
	}
	query.Del("parse_mode")
	query.Del("text")
	address.Path, address.RawPath, address.RawQuery = parts[1]+"/sendMessage", "", query.Encode()
	return true
}

func writeTelegram(m message, header http.Header) []byte {
	const maxText = 4096
	link := ""
	if m.link != "" {
		link = "\n" + m.link
	}
	header.Set("Content-Type", "application/x-www-form-urlencoded")
	text := inertText(m.summary().Message, verbatim, maxText-len(link)) + link
	return []byte(url.Values{"text": {text}, "link_preview_options": {`{"is_disabled":true}`}}.Encode())
}

var ntfyTopic = regexp.MustCompile(`/[\w-]{1,64}$`)

func prepareNtfy(address *url.URL) bool {
	address.Path, address.RawPath = strings.TrimSuffix(address.Path, "/"), ""
	return ntfyTopic.MatchString(address.Path)
}

// ntfyHeadings give each kind of alert a title, and a tag that ntfy shows as an emoji.
var ntfyHeadings = map[string]struct{ title, tag string }{
	"warning":    {"An allowance is running out", "hourglass_flowing_sand"},
	"exceeded":   {"An allowance is used up", "no_entry"},
	"cleared":    {"Within the allowance again", "white_check_mark"},
	"new-device": {"A new device", "new"},
	"request":    {"A request for more", "raising_hand"},
	"problem":    {"A problem with hwcache", "warning"},
}

// writeNtfy puts nothing from a table in a header.
func writeNtfy(m message, header http.Header) []byte {
	const maxBytes = 4000 // a message of 4,096 would become an attachment
	summary := m.summary()
	heading := ntfyHeadings[summary.Kind]
	header.Set("Content-Type", "text/plain; charset=utf-8")
	header.Set("X-Title", cmp.Or(heading.title, "hwcache"))
	header.Set("X-Sequence-Id", m.id) // so that a repeat replaces the first on the phone
	if heading.tag != "" {
		header.Set("X-Tags", heading.tag)
	}
	if m.link != "" {
		header.Set("X-Click", m.link)
	}
	return []byte(inertText(summary.Message, verbatim, maxBytes))
}
