package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"strings"
)

// The plot's area, within a picture of 720 by 284.
const left, right, top, bottom = 56.0, 700.0, 40.0, 220.0

var colors = []string{"#d1603d", "#1f8a7d"}

func plot(from io.Reader, to io.Writer) error {
	var runs []series
	samples := 2
	for decoder := json.NewDecoder(from); decoder.More(); {
		var run series
		if err := decoder.Decode(&run); err != nil {
			return err
		}
		runs, samples = append(runs, run), max(samples, len(run.Ratios))
	}
	if len(runs) != len(colors) {
		return errors.New("give two series: a plain cache, and a routed one")
	}
	x := func(index int) float64 { return left + (right-left)*float64(index)/float64(samples-1) }
	y := func(ratio float64) float64 { return bottom - (bottom-top)*ratio }

	var svg strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	line(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 284" font-family="sans-serif" font-size="13" fill="#333">`)
	line(`<rect width="720" height="284" fill="#fff"/>`)
	line(`<text x="%g" y="22" font-weight="bold">Hit ratio while the pods are replaced, scaled to five and back, and one is killed</text>`, left)
	for percent := 0; percent <= 100; percent += 25 {
		height := y(float64(percent) / 100)
		line(`<path d="M%g %.1fH%g" stroke="#ddd"/><text x="%g" y="%.1f" text-anchor="end">%d%%</text>`, left, height, right, left-8, height+4, percent)
	}
	for index := 0; index < samples; index += 40 {
		line(`<text x="%.1f" y="%g" text-anchor="middle">%g s</text>`, x(index), bottom+22, float64(index)*sample.Seconds())
	}
	for number, run := range runs {
		var points strings.Builder
		for index, ratio := range run.Ratios {
			fmt.Fprintf(&points, "%.1f,%.1f ", x(index), y(ratio))
		}
		line(`<polyline points="%s" fill="none" stroke="%s" stroke-width="2.5" stroke-linejoin="round"/>`, points.String(), colors[number])
		line(`<text x="%g" y="270" fill="%s" font-weight="bold">%s: %d failed requests, %d stale reads</text>`,
			left+float64(number)*340, colors[number], html.EscapeString(run.Label), run.Failed, run.Stale)
	}
	line(`</svg>`)
	_, err := io.WriteString(to, svg.String())
	return err
}
