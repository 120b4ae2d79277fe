package tools

import (
	"context"

	"codehands/router/internal/skills"
	"codehands/router/internal/toolkit"
	"codehands/router/internal/window"
)

type skillInput struct {
	Name   string `json:"name,omitzero"`
	File   string `json:"file" default:"SKILL.md"`
	Offset int    `json:"offset,omitzero"`
}

type skillOutput struct {
	Skills     []skills.Skill `json:"skills,omitzero" doc:"When no name is given"`
	Name       string         `json:"name,omitzero"`
	Content    string         `json:"content,omitzero"`
	NextOffset int            `json:"nextOffset,omitzero" doc:"Pass it as offset for the rest"`
}

func skillRead() *toolkit.Tool {
	return toolkit.One(toolkit.Spec{
		Name:        "skill_read",
		Title:       "Read a skill",
		Description: "Lists skills (task instructions) or, given a name, reads one.",
		Effect:      toolkit.Reads,
	}, func(ctx context.Context, call *toolkit.Call, in skillInput) (out skillOutput, err error) {
		workspace, err := call.Workspace(ctx, "")
		if err != nil {
			return out, err
		}
		if out.Name = in.Name; in.Name == "" {
			page, next := window.List(workspace.Skills(ctx), in.Offset, call.Claim, func(skill skills.Skill) int {
				return window.Weight(skill.Name+skill.Description) + len(`{"name":"","description":""},`)
			})
			return skillOutput{Skills: append([]skills.Skill{}, page...), NextOffset: next}, nil
		}
		text, err := workspace.ReadSkill(ctx, in.Name, in.File)
		if err == nil {
			out.Content, out.NextOffset, err = textPage(string(text), in.Offset, call.Claim)
		}
		return out, err
	})
}
