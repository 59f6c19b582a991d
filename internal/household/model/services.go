package model

import (
	"strings"
	"sync"

	"github.com/hwcache/hwcache/internal/lang/builtin"
)

// A service is a site as people know it, which may be spread over several domains.
type service struct{ site, label string }

// serviceDomains has a line for each service whose bulk comes from domains that people would not recognise.
// The first domain stands for it.
const serviceDomains = `
Amazon: amazon.com media-amazon.com ssl-images-amazon.com
Apple: apple.com aaplimg.com cdn-apple.com mzstatic.com
BBC: bbc.co.uk bbc.com bbci.co.uk
Discord: discord.com discord.gg discord.media discordapp.com discordapp.net
Disney+: disneyplus.com bamgrid.com disney-plus.net dssott.com
Epic Games: epicgames.com epicgames.dev fortnite.com unrealengine.com
Facebook: facebook.com facebook.net fbcdn.net fbsbx.com
Google: google.com googleapis.com googleusercontent.com gstatic.com gvt1.com gvt2.com
iCloud: icloud.com apple-cloudkit.com icloud-content.com
Instagram: instagram.com cdninstagram.com
Microsoft: microsoft.com live.com office.com office.net windows.com windowsupdate.com
Netflix: netflix.com nflxext.com nflximg.net nflxso.net nflxvideo.net
Nintendo: nintendo.com nintendo.net
Pinterest: pinterest.com pinimg.com
PlayStation: playstation.com playstation.net
Prime Video: primevideo.com aiv-cdn.net aiv-delivery.net amazonvideo.com pv-cdn.net
Reddit: reddit.com redd.it redditmedia.com redditstatic.com
Roblox: roblox.com rbxcdn.com
Snapchat: snapchat.com sc-cdn.net snapkit.com
Spotify: spotify.com scdn.co spotifycdn.com
Steam: steampowered.com steamcommunity.com steamcontent.com steamserver.net steamstatic.com
TikTok: tiktok.com byteoversea.com ibytedtos.com tiktokcdn.com tiktokcdn-eu.com tiktokcdn-us.com tiktokv.com
Twitch: twitch.tv jtvnw.net ttvnw.net twitchcdn.net
WhatsApp: whatsapp.com whatsapp.net
Wikipedia: wikipedia.org wikimedia.org
X: x.com twimg.com twitter.com
Xbox: xbox.com xboxlive.com xboxservices.com
YouTube: youtube.com ggpht.com googlevideo.com youtu.be youtube-nocookie.com youtubei.googleapis.com ytimg.com
Zoom: zoom.us zoom.com`

var servicesByDomain = sync.OnceValue(func() map[string]service {
	services := map[string]service{}
	for line := range strings.SplitSeq(strings.TrimSpace(serviceDomains), "\n") {
		label, rest, _ := strings.Cut(line, ": ")
		domains := strings.Fields(rest)
		for _, domain := range domains {
			services[domain] = service{domains[0], label}
		}
	}
	return services
})

// serviceOf groups a host, or a site, with the others of its service or its registered domain.
func serviceOf(host string) service {
	site := builtin.SiteOf(host)
	// Some of the domains, such as googleapis.com, are public suffixes, and so shorter than any site under them.
	for domain := site; domain != ""; _, domain, _ = strings.Cut(domain, ".") {
		if known, ok := servicesByDomain()[domain]; ok {
			return known
		}
	}
	return service{site, site}
}
