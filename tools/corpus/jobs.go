package main

import (
	"fmt"
	"strings"

	"github.com/proofload/proofload/internal/study"
)

// job is an engineer's question about one of the files.
type job struct {
	name, file, question string
	document             string // with a verb for the file's path
}

var jobs = []job{{
	"gas-mixer-flow", "gas-mixer.step", "0.5 L/min of air along the main bore, with the side port shut",
	`{"model":{"path":%q,"fluid":{"seed":["0 mm","0 mm","0 mm"]}},
"selections":[{"name":"air","where":{"dimension":3}},{"name":"inlet","where":{"extreme":"+z"}},{"name":"outlet","where":{"extreme":"-z"}}],
"physics":{"kind":"laminar-flow","defaultBoundary":"no-slip","materials":[{"selection":"air","density":"1.204 kg/m3","dynamicViscosity":"1.81e-5 Pa.s"}],
"boundaries":[{"selection":"inlet","kind":"flow-rate","flowRate":"0.5 L/min"},{"selection":"outlet","kind":"pressure","pressure":"0 Pa"}]},
"observations":[{"id":"pressure_drop","quantity":"pressure_mean","selection":"inlet"}]}`,
}, {
	"busbar-dc-heating", "busbar-dc.step", "250 A through copper between the end bolt holes, in still air",
	`{"model":{"path":%q},
"selections":[{"name":"bar","where":{"dimension":3}},{"name":"air","rest":true},
{"name":"in","where":{"type":"cylinder","near":["11.5 mm","7 mm","60 mm"]}},{"name":"out","where":{"type":"cylinder","near":["250 mm","7 mm","2.5 mm"]}}],
"physics":{"kind":"joule-heating",
"electrical":{"defaultBoundary":"insulated","materials":[{"selection":"bar","electricalConductivity":"58 MS/m","temperatureCoefficient":"0.00393 1/K","referenceTemperature":"20 degC"}],
"boundaries":[{"selection":"in","kind":"current","current":"250 A"},{"selection":"out","kind":"potential","potential":"0 V"}]},
"thermal":{"defaultBoundary":"insulated","materials":[{"selection":"bar","conductivity":"390 W/(m.K)"}],
"boundaries":[{"selection":"air","kind":"convection","coefficient":"10 W/(m2.K)","ambient":"20 degC"}]}},
"observations":[{"id":"resistance","quantity":"resistance"},{"id":"temperature_rise","quantity":"temperature_max"}]}`,
}}

// ambient is the temperature that a rise is counted from, in K.
const ambient = 293.15

// ask runs jobs and prints their answers. It returns the figures that they miss.
func ask(jobs []job) (misses []string) {
	fmt.Println("| Job | Question | Answer | Value | Error | Trust | Elements | Total, s |")
	fmt.Println("|---|---|---|--:|--:|---|--:|--:|")
	for _, j := range jobs {
		o, err := run(j.file, j.document)
		if err == nil && o.Error != nil {
			err = o.Error
		}
		if err != nil {
			misses = append(misses, fmt.Sprintf("%s: %v", j.name, err))
			continue
		}
		for _, v := range o.Data.Observations {
			value := number(v.Value)
			if strings.HasSuffix(v.ID, "_rise") {
				value -= ambient
			}
			fmt.Printf("| %s | %s | %s | %.5g %s | %.2g | %s | %d | %.1f |\n", j.name, j.question, v.ID, value, v.Units, number(v.Error), v.Trust, o.Data.Mesh.Elements, o.seconds)
			if v.Trust != study.Converged {
				misses = append(misses, fmt.Sprintf("%s: %s is not converged", j.name, v.ID))
			}
		}
		misses = append(misses, failedChecks(j.name, o)...)
	}
	return misses
}
