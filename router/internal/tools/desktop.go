package tools

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"codehands/router/approval"
	"codehands/router/internal/imaging"
	"codehands/router/internal/secrets"
	"codehands/router/internal/toolkit"
)

type screenshotInput struct {
	Crop    *imaging.Crop `json:"crop,omitzero" doc:"In screen pixels"`
	MaxEdge int           `json:"maxEdge" default:"1568" min:"1"`
}

type screenshotOutput struct {
	MIMEType     string `json:"mimeType"`
	Bytes        int    `json:"bytes"`
	Width        int    `json:"width"`
	Height       int    `json:"height"`
	ScreenWidth  int    `json:"screenWidth"`
	ScreenHeight int    `json:"screenHeight"`
}

func desktopScreenshot() *toolkit.Tool {
	return toolkit.One(toolkit.Spec{
		Name:        "desktop_screenshot",
		Title:       "Capture the screen",
		Description: "Shows the screen of the workspace's machine.",
		Effect:      toolkit.Reads,
		Unbatchable: true,
		// The screen shows more than the workspaces that a read-only credential may read.
		Listed: func(audience toolkit.Audience) bool { return withDesktop(audience) && !audience.ReadOnly },
	}, func(ctx context.Context, call *toolkit.Call, in screenshotInput) (screenshotOutput, error) {
		workspace, err := call.Workspace(ctx, "")
		if err != nil {
			return screenshotOutput{}, err
		}
		raw, err := workspace.Screenshot(ctx)
		if err != nil {
			return screenshotOutput{}, err
		}
		image, err := imaging.Prepare(raw, imaging.Options{Crop: in.Crop, MaxEdge: in.MaxEdge, MaxBytes: imaging.MaxModelBytes})
		if err != nil {
			return screenshotOutput{}, err
		}
		call.Attach(&mcp.ImageContent{Data: image.Data, MIMEType: image.MIMEType})
		return screenshotOutput{image.MIMEType, len(image.Data), image.Width, image.Height, image.OriginalWidth, image.OriginalHeight}, nil
	})
}

type openInput struct {
	Path string `json:"path"`
}

type openOutput struct {
	Path   string `json:"path"`
	Opened bool   `json:"opened"`
}

func (in openInput) Approvals(ctx context.Context, call *toolkit.Call) []approval.Request {
	if workspace, err := call.Workspace(ctx, in.Path); err == nil {
		if request, err := workspace.OpenApproval(ctx, in.Path); err == nil {
			return []approval.Request{request}
		}
	}
	return nil
}

func desktopOpen() *toolkit.Tool {
	return toolkit.One(toolkit.Spec{
		Name:        "desktop_open",
		Title:       "Open a file on the desktop",
		Description: "Opens a workspace file in its application, with the owner's approval.",
		OpenWorld:   true,
		Listed:      withDesktop,
	}, func(ctx context.Context, call *toolkit.Call, in openInput) (openOutput, error) {
		workspace, err := call.Workspace(ctx, in.Path)
		if err != nil {
			return openOutput{}, err
		}
		path, err := workspace.OpenOnDesktop(ctx, in.Path)
		return openOutput{Path: path, Opened: err == nil}, err
	})
}

type notifyInput struct {
	Message string `json:"message"`
	Title   string `json:"title" default:"CodeHands"`
}

type notifyOutput struct {
	Notified bool `json:"notified"`
}

func desktopNotify() *toolkit.Tool {
	return toolkit.One(toolkit.Spec{
		Name:        "desktop_notify",
		Title:       "Show a notification",
		Description: "Shows a notification on the workspace's machine.",
		Effect:      toolkit.Adds,
		Listed:      withDesktop,
	}, func(ctx context.Context, call *toolkit.Call, in notifyInput) (notifyOutput, error) {
		workspace, err := call.Workspace(ctx, "")
		if err == nil {
			err = secrets.Refuse(in.Title, in.Message)
		}
		if err == nil {
			err = workspace.Notify(ctx, in.Title, in.Message)
		}
		return notifyOutput{Notified: err == nil}, err
	})
}

func withDesktop(audience toolkit.Audience) bool { return audience.Config.Desktop }
