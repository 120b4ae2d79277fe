package toolkit

import (
	"slices"
	"strings"

	"codehands/policy/fault"
)

// The codes that the toolkit raises.
const (
	Skipped      fault.Code = "SKIPPED"
	UnknownTool  fault.Code = "UNKNOWN_TOOL"
	ToolDisabled fault.Code = "TOOL_DISABLED"
	Internal     fault.Code = "INTERNAL"
)

// An input of any size may be repeated or quoted, and must not flood the response.
const (
	maxRepeated = 500
	maxMessage  = 8000
)

// result is a finished task. It is encoded once and from then on only spliced.
type result struct {
	object []byte
	ending
	carriedOut bool // some of it ran without an error
}

// ending closes every item.
type ending struct {
	Success bool         `json:"success"`
	Skipped bool         `json:"skipped,omitzero"`
	Error   *fault.Error `json:"error,omitzero"`
}

// trailer closes every response.
type trailer struct {
	Step     int      `json:"step,omitzero"`
	Notices  []string `json:"notices,omitempty"`
	Replayed bool     `json:"replayed,omitzero"` // added by the router to a safe retry
}

// endingOf masks the message, which may quote anything. Handlers mask their
// own output, since only they can do it before it is cut.
func endingOf(call Call, err error) ending {
	if err == nil {
		return ending{Success: true}
	}
	described := fault.From(err)
	described.Message = clip(call.mask(described.Message), maxMessage)
	return ending{Skipped: described.Code == Skipped, Error: described}
}

// failure is the result of a call that could not be started.
func failure(call Call, err error) result {
	end := endingOf(call, err)
	return result{object: mustEncode(end), ending: end}
}

// combine gathers one or more results under "results". It carries the first real error,
// which is what the audit log records.
func combine(parts []result) result {
	whole := result{object: slices.Insert(parts[0].object, 0, []byte(`{"results":[`)...), Success: true}
	for i, part := range parts {
		if i > 0 {
			whole.object = append(append(whole.object, ','), part.object...)
		}
		whole.Success = whole.Success && part.Success
		whole.carriedOut = whole.carriedOut || part.carriedOut
		if part.Error != nil && (whole.Error == nil || whole.Error.Code == Skipped && !part.Skipped) {
			whole.Error = part.Error
		}
	}
	whole.object = append(whole.object, "]}"...)
	return whole
}

// clip shortens text to about limit bytes. It keeps the end, where a message has its next step.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit/2]+"…"+text[len(text)-limit/2:], "")
}

// merge joins two compact JSON objects, reusing the first one's memory.
func merge(first, second []byte) []byte {
	switch {
	case len(first) == len("{}"):
		return second
	case len(second) == len("{}"):
		return first
	}
	first[len(first)-1] = ','
	return append(first, second[1:]...)
}
