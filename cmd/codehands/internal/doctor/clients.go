package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"codehands/router/audit"
	"codehands/router/auth"
	"codehands/router/inert"
	"codehands/router/state"
)

const recentCalls = 5000

// checkClients says when each client was last heard from: a connector that
// sends nothing at all is a fault at its own end.
func checkClients(dir state.Dir) (findings []Finding) {
	connectors, noConnectors := auth.NewStore(dir).Clients()
	records, _, noRecords := audit.Tail(dir, recentCalls)
	if err := cmp.Or(noConnectors, noRecords); err != nil {
		return []Finding{{"clients", Fault, err.Error()}}
	}
	listed := map[string]bool{}
	for _, connector := range connectors {
		listed[inert.Exact(connector.Name)+" over http"] = true
		who := inert.Exact(fmt.Sprintf("%s (%s)", connector.Name, connector.Origin))
		if connector.LastHeard.IsZero() {
			findings = append(findings, Finding{"client", Warning, who + " was let in " + when(connector.Approved) + " but has not called; turn it on in a new chat"})
		} else {
			findings = append(findings, Finding{"client", OK, who + " was last heard from " + when(connector.LastHeard)})
		}
	}
	for _, record := range slices.Backward(records) {
		isMCP := record.Transport == "http" || record.Transport == "stdio" // not `codehands undo`, or a transfer URL
		if who := inert.Exact(cmp.Or(record.Client, "a client")) + " over " + record.Transport; isMCP && !listed[who] {
			listed[who] = true
			findings = append(findings, Finding{"client", OK, who + " was last heard from " + when(record.Time)})
		}
	}
	if findings == nil {
		return []Finding{{"clients", Warning, "none has called yet; set one up with `codehands connect CLIENT`"}}
	}
	return findings
}

func when(moment time.Time) string { return moment.Local().Format("Mon 2 Jan 15:04") }
