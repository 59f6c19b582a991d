package rowfile

import (
	"regexp"
	"slices"
	"sync"
)

// unit matches anything in brackets but an accountant's negative number, and the usual units with their prefixes, powers and quotients.
var unit = sync.OnceValue(func() *regexp.Regexp {
	const symbol = `[pnuµμmcdhkKMGT]?i?(B|b|bit|bps|g|m|s|Hz|W|Wh|V|VA|A|Ah|J|N|Pa|bar|[lL]|t|Ω|mol|lx)|°[CFK]?|[CFK%‰h$€£¥]|dB[mAi]?|[A-Z]{3}|` +
		`(?i:(kilo|mega|giga|milli|micro|centi)?(byte|bit|packet|flow|second|sec|minute|min|hour|hr|day|week|month|year|meter|metre|gram|volt|amp|watt|` +
		`litre|liter|mile|knot|count|unit|item|piece|pc|pkt|lb|dollar|euro)s?|[kmgt]i?b(ps)?|deg(rees?)?[ _]?\w*|celsius|fahrenheit|kelvin|percent|pct|` +
		`pp[mbs]|rpm|mph|kph|psi|lux|ft|in|oz|mmhg|text|string|name|[ymdhs]{2,4}([-/:. T]+[ymdhs]{2,4})+)`
	return regexp.MustCompile(`^(\[.*\]|\(.*[^\d.,\s$€£¥].*\)|\(([$€£¥]|[$€£¥]? ?000(,000)?)\)|(` + symbol + `|1)(\^?-?[1-3²³])?([/·* ](` + symbol + `)(\^?-?[1-3²³])?)*)$`)
})

// startsWithUnits reports whether the first record holds the units of the values in those below it.
func (r *Reader) startsWithUnits(records []headRecord) bool {
	if len(records) < 2 || r.hasValue(records[0]) {
		return false
	}
	units, dashes, blanks := 0, 0, 0
	for i := range max(len(records[0].names), len(records[1].names)) {
		aboveValues := slices.ContainsFunc(records[1:], func(row headRecord) bool { return r.isValue(row.at(i)) })
		switch text := records[0].at(i); {
		case text == "" && !aboveValues:
			blanks++
		case text == "-":
			dashes++
		case text == "":
		case !unit().MatchString(text) || meansNoValue(text):
			return false
		case aboveValues:
			units++
		}
	}
	return units > 0 || dashes > 0 && blanks > 0 && dashes == records[0].filled()
}
