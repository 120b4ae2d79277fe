package tools

import (
	"context"
	"io"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"codehands/policy"
	"codehands/policy/fault"
	"codehands/router/internal/gate"
	"codehands/router/internal/imaging"
	"codehands/router/internal/toolkit"
)

type viewImageInput struct {
	Path    string        `json:"path"`
	Crop    *imaging.Crop `json:"crop,omitzero"`
	MaxEdge int           `json:"maxEdge" default:"1568" min:"1" max:"8000"`
}

type viewImageOutput struct {
	Path           string `json:"path"`
	MIMEType       string `json:"mimeType,omitzero"`
	Bytes          int    `json:"bytes,omitzero"`
	Width          int    `json:"width,omitzero"`
	Height         int    `json:"height,omitzero"`
	OriginalWidth  int    `json:"originalWidth,omitzero" doc:"If it was cropped or shrunk; crop counts in these pixels"`
	OriginalHeight int    `json:"originalHeight,omitzero"`
}

func viewImage() *toolkit.Tool {
	return toolkit.One(toolkit.Spec{
		Name:        "view_image",
		Title:       "View an image",
		Description: "Shows an image file. crop is in the original's pixels.",
		Effect:      toolkit.Reads,
		Unbatchable: true,
	}, func(ctx context.Context, call *toolkit.Call, in viewImageInput) (viewImageOutput, error) {
		workspace, err := call.Workspace(ctx, in.Path)
		if err != nil {
			return viewImageOutput{}, err
		}
		path, raw, err := readImage(ctx, workspace, in.Path)
		if err != nil {
			return viewImageOutput{}, err
		}
		picture, err := imaging.Prepare(raw, imaging.Options{Crop: in.Crop, MaxEdge: in.MaxEdge, MaxBytes: imaging.MaxModelBytes})
		if err != nil {
			return viewImageOutput{Path: path.String()}, err
		}
		call.Attach(&mcp.ImageContent{Data: picture.Data, MIMEType: picture.MIMEType})
		out := viewImageOutput{Path: path.String(), MIMEType: picture.MIMEType, Bytes: len(picture.Data), Width: picture.Width, Height: picture.Height}
		if picture.Width != picture.OriginalWidth || picture.Height != picture.OriginalHeight {
			out.OriginalWidth, out.OriginalHeight = picture.OriginalWidth, picture.OriginalHeight
		}
		return out, nil
	})
}

func readImage(ctx context.Context, workspace *gate.Workspace, path string) (policy.Path, []byte, error) {
	file, err := workspace.Open(ctx, path)
	if err != nil {
		return policy.Path{}, nil, err
	}
	defer file.Close()
	if file.Size > imaging.MaxFileBytes {
		return file.Path, nil, fault.New(fault.TooLarge, "%s is over %d MB; shrink it with a command", file.Path, imaging.MaxFileBytes>>20)
	}
	raw := make([]byte, file.Size)
	_, err = io.ReadFull(io.NewSectionReader(file, 0, file.Size), raw)
	return file.Path, raw, err
}
