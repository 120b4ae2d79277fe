package execclient

import (
	"context"
	"slices"
	"strings"

	"codehands/policy"
	"codehands/policy/fault"
)

// FindLink is a policy.LinkFinder. Where there is no link it costs one call,
// and that call's answer is returned as well.
func (c *Conn) FindLink(ctx context.Context, path string) (*policy.Link, Lookup, error) {
	metadata, err := c.Metadata(ctx, path)
	whole := Lookup{metadata, err}
	if err == nil || fault.Is(err, fault.NotFound) {
		return nil, whole, nil
	}
	steps := []string{path}
	for parent := c.Info.System.Parent(path); parent != steps[0]; parent = c.Info.System.Parent(parent) {
		steps = slices.Insert(steps, 0, parent)
	}
	lookups, err := c.MetadataBatch(ctx, steps, false)
	if err != nil {
		return nil, whole, err
	}
	// The first step that fails is a link, or else the path has another fault.
	first := slices.IndexFunc(lookups, func(step Lookup) bool { return step.Err != nil })
	if first < 0 {
		return nil, lookups[len(lookups)-1], nil
	}
	target, err := c.readLink(ctx, steps[first])
	if err != nil || target == "" {
		return nil, whole, err
	}
	return &policy.Link{Path: steps[first], Target: target}, whole, nil
}

// Resolve follows every link in path, dangling ones too.
func (c *Conn) Resolve(ctx context.Context, path string) (resolved string, passed []policy.Link, err error) {
	return c.Info.System.Resolve(path, func(path string) (*policy.Link, error) {
		link, _, err := c.FindLink(ctx, path)
		return link, err
	})
}

// readLink returns what the link at path holds, or "" if it is not a link.
func (c *Conn) readLink(ctx context.Context, path string) (string, error) {
	if c.Info.System == policy.Windows {
		target, err := c.Canonicalize(ctx, path)
		if target == path {
			return "", err
		}
		return target, err
	}
	output, err := c.Run(ctx, SystemCommand("readlink", path))
	return strings.TrimSuffix(string(output.Stdout), "\n"), err
}
