package tools

import (
	"bytes"
	"context"
	"path"
	"strings"

	"codehands/policy/fault"
	"codehands/router/internal/gate"
	"codehands/router/internal/imaging"
	"codehands/router/internal/toolkit"
)

type convertInput struct {
	SourcePath      string        `json:"sourcePath"`
	DestinationPath string        `json:"destinationPath" doc:"Ends in .png, .jpg, .gif, .bmp or .tiff"`
	Crop            *imaging.Crop `json:"crop,omitzero"`
	MaxEdge         int           `json:"maxEdge,omitzero"`
	Overwrite       bool          `json:"overwrite,omitzero"`
}

type convertOutput struct {
	SourcePath      string `json:"sourcePath"`
	DestinationPath string `json:"destinationPath"`
	MIMEType        string `json:"mimeType"`
	Bytes           int    `json:"bytes"`
	Width           int    `json:"width"`
	Height          int    `json:"height"`
}

func imageConvert() *toolkit.Tool {
	return toolkit.One(toolkit.Spec{
		Name:        "image_convert",
		Title:       "Convert an image",
		Description: "Crops, shrinks or converts an image into a new file.",
		Listed:      withDesktop,
	}, func(ctx context.Context, call *toolkit.Call, in convertInput) (convertOutput, error) {
		format, err := imageFormatOf(in.DestinationPath)
		if err != nil {
			return convertOutput{}, err
		}
		workspace, err := call.Workspace(ctx, in.SourcePath)
		if err != nil {
			return convertOutput{}, err
		}
		source, raw, err := readImage(ctx, workspace, in.SourcePath)
		if err != nil {
			return convertOutput{}, err
		}
		image, err := imaging.Prepare(raw, imaging.Options{Crop: in.Crop, MaxEdge: in.MaxEdge, Format: format})
		if err != nil {
			return convertOutput{}, err
		}
		to := gate.Destination{Workspace: workspace, Path: in.DestinationPath, Overwrite: in.Overwrite}
		written, _, err := to.Receive(ctx, bytes.NewReader(image.Data))
		if err != nil {
			return convertOutput{}, err
		}
		return convertOutput{source.String(), written.String(), image.MIMEType, len(image.Data), image.Width, image.Height}, nil
	})
}

func imageFormatOf(name string) (string, error) {
	switch extension := strings.ToLower(path.Ext(name)); extension {
	case ".png", ".jpeg", ".gif", ".bmp", ".tiff":
		return extension[1:], nil
	case ".jpg":
		return "jpeg", nil
	case ".tif":
		return "tiff", nil
	}
	return "", fault.New(fault.Unsupported, "destinationPath must end in .png, .jpg, .gif, .bmp or .tiff; make other formats with a command")
}
