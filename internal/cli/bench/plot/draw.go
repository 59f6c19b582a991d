package main

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"math"
	"slices"
	"strconv"
)

const (
	width = 760.0
	ink   = "#1f2328"
	faint = "#59636e"
	rule  = "#e2e5e9"
)

// colours can be told apart with any kind of colour blindness.
var colours = []string{"#0072b2", "#d55e00", "#009e73", "#cc79a7"}

type canvas struct{ bytes.Buffer }

// newCanvas has a background of its own, so that it can be read on a dark page.
func newCanvas(title string, height float64) *canvas {
	c := new(canvas)
	fmt.Fprintf(c, `<svg xmlns="http://www.w3.org/2000/svg" width="%v" height="%v" viewBox="0 0 %[1]v %[2]v" font-family="system-ui, sans-serif" font-size="12" role="img">
<title>%[3]s</title>
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="16" y="26" font-size="15" font-weight="600" fill="%s">%[3]s</text>
`, width, height, html.EscapeString(title), ink)
	return c
}

func (c *canvas) text(x, y float64, anchor, colour, text string) {
	fmt.Fprintf(c, `<text x="%.1f" y="%.1f" text-anchor="%s" fill="%s">%s</text>`+"\n", x, y+4, anchor, colour, html.EscapeString(text))
}

func (c *canvas) line(x1, y1, x2, y2 float64, colour string, thickness int) {
	fmt.Fprintf(c, `<path d="M%.1f %.1fL%.1f %.1f" stroke="%s" stroke-width="%d"/>`+"\n", x1, y1, x2, y2, colour, thickness)
}

func (c *canvas) dot(x, y float64, colour string) {
	fmt.Fprintf(c, `<circle cx="%.1f" cy="%.1f" r="4" fill="%s"/>`+"\n", x, y, colour)
}

func (c *canvas) finish() []byte { return append(c.Bytes(), "</svg>\n"...) }

// dots draws the cases on a logarithmic scale, largest first, in two columns if there are many.
func dots(title string, results []result) []byte {
	results = slices.Clone(results)
	slices.SortStableFunc(results, func(a, b result) int { return cmp.Compare(b.Value, a.Value) })
	columns, pitch, nameWidth, valueWidth := 1, 28.0, 96.0, 130.0
	if len(results) > 20 {
		columns, pitch, nameWidth, valueWidth = 2, 17, 146, 72
	}
	const top = 62
	rows, columnWidth := (len(results)+columns-1)/columns, width/float64(columns)
	power := func(r result) float64 { return math.Log10(max(r.Value, 1)) }
	low, high := math.Floor(power(results[len(results)-1])), math.Floor(power(results[0]))+1
	xOf := func(column int, power float64) float64 {
		return columnWidth*float64(column) + nameWidth + (columnWidth-nameWidth-valueWidth)*(power-low)/(high-low)
	}
	bottom := top + pitch*(float64(rows)-0.5)
	c := newCanvas(title+", log scale", bottom+32)
	for column := range columns {
		for p := low; p <= high; p++ {
			c.line(xOf(column, p), top-pitch/2, xOf(column, p), bottom, rule, 1)
			c.text(xOf(column, p), bottom+12, "middle", faint, short(math.Pow(10, p)))
		}
	}
	for i, r := range results {
		column, y := i/rows, top+pitch*float64(i%rows)
		c.text(xOf(column, low)-10, y, "end", ink, r.Case)
		c.line(xOf(column, low), y, xOf(column, power(r)), y, rule, 1)
		c.dot(xOf(column, power(r)), y, colours[0])
		c.text(xOf(column, high)+8, y, "start", faint, short(r.Value)+" "+r.Unit)
	}
	return c.finish()
}

// lines draws a line for each case, on logarithmic axes.
func lines(title string, results []result) []byte {
	const left, right, top, bottom = 64, width - 150, 68, 320
	var cases []string
	var places []float64
	low, high := math.Inf(1), math.Inf(-1)
	for _, r := range results {
		if !slices.Contains(cases, r.Case) {
			cases = append(cases, r.Case)
		}
		places = append(places, r.At)
		low, high = min(low, math.Floor(math.Log10(r.Value))), max(high, math.Floor(math.Log10(r.Value))+1)
	}
	slices.Sort(places)
	places = slices.Compact(places)
	first, spread := places[0], max(math.Log(places[len(places)-1]/places[0]), 1e-9)
	xOf := func(at float64) float64 { return left + 16 + (right-left-32)*math.Log(at/first)/spread }
	yOf := func(value float64) float64 { return bottom - (bottom-top)*(math.Log10(value)-low)/(high-low) }

	c := newCanvas(title, bottom+56)
	c.text(16, top-22, "start", faint, results[0].Unit+", log scale")
	for power := low; power <= high; power++ {
		value := math.Pow(10, power)
		c.line(left, yOf(value), right, yOf(value), rule, 1)
		c.text(left-8, yOf(value), "end", faint, short(value))
	}
	for _, at := range places {
		c.line(xOf(at), bottom, xOf(at), bottom+5, faint, 1)
		c.text(xOf(at), bottom+16, "middle", faint, strconv.FormatFloat(at, 'f', -1, 64))
	}
	c.text((left+right)/2, bottom+38, "middle", faint, results[0].Axis+", log scale")
	for i, name := range cases {
		colour := colours[i%len(colours)]
		series := slices.DeleteFunc(slices.Clone(results), func(r result) bool { return r.Case != name })
		slices.SortStableFunc(series, func(a, b result) int { return cmp.Compare(a.At, b.At) })
		for j, r := range series {
			if j > 0 {
				c.line(xOf(series[j-1].At), yOf(series[j-1].Value), xOf(r.At), yOf(r.Value), colour, 2)
			}
			c.dot(xOf(r.At), yOf(r.Value), colour)
		}
		y := top + 20*float64(i)
		c.line(right+12, y, right+28, y, colour, 3)
		c.text(right+34, y, "start", ink, name)
	}
	return c.finish()
}

// short returns a number to three digits, as in 1.25M.
func short(f float64) string {
	suffix := ""
	for _, larger := range []string{"k", "M", "G"} {
		if f >= 999.5 {
			f, suffix = f/1000, larger
		}
	}
	if f < 10 && suffix == "" {
		f = math.Round(f*10) / 10
	}
	return strconv.FormatFloat(f, 'g', 3, 64) + suffix
}
