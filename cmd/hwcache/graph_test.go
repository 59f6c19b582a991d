package main

import (
	"strings"
	"testing"
)

func TestGraphOfAServer(t *testing.T) {
	p := startServe(t, nil)
	p.client(0, "", "graph").prints("no automata or continuous queries are running\n")
	client := p.dial()
	p.exec(client, "create stream Totals as select count(*) as n from Flows [range 2 days slide 1 day]")
	p.save(client, "teller", "subscribe t to Totals; behavior { send(t); }")
	text := p.client(0, "", "graph").stdout
	for _, want := range []string{"Flows [range 48h0m0s slide 24h0m0s]", "reactivity      24h0m0s", "Flows -> query Totals -> Totals -> automaton teller"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}
