package tools

import (
	"context"
	"path"
	"strings"
	"time"

	"codehands/router/approval"
	"codehands/router/internal/gate"
	"codehands/router/internal/toolkit"
)

type transferInput struct {
	Direction string `json:"direction" enum:"download,upload"`
	Path      string `json:"path"`
	Overwrite bool   `json:"overwrite,omitzero"`
}

type transferOutput struct {
	Direction string    `json:"direction"`
	Path      string    `json:"path"`
	URL       string    `json:"url" doc:"Works once, with no login: GET for a download, PUT or POST for an upload"`
	Curl      string    `json:"curl" doc:"A command that uses the URL"`
	ExpiresAt time.Time `json:"expiresAt"`
}

func (in transferInput) Approvals(ctx context.Context, call *toolkit.Call) []approval.Request {
	if in.Direction != "download" {
		return nil
	}
	workspace, err := fileWorkspace(ctx, call, in.Path)
	if err != nil {
		return nil
	}
	return workspace.DownloadApprovals(ctx, in.Path)
}

func fsTransfer() *toolkit.Tool {
	return toolkit.One(toolkit.Spec{
		Name:        "fs_transfer",
		Title:       "Transfer a file",
		Description: "Gives a one-use, 5-minute URL to download or upload a file of up to 1 GB.",
		OpenWorld:   true,
	}, func(ctx context.Context, call *toolkit.Call, in transferInput) (transferOutput, error) {
		workspace, err := fileWorkspace(ctx, call, in.Path)
		if err != nil {
			return transferOutput{}, err
		}
		var link gate.Link
		option := "-o"
		if in.Direction == "upload" {
			option = "-T"
			link, err = workspace.OfferUpload(ctx, in.Path, in.Overwrite)
		} else {
			link, err = workspace.OfferDownload(ctx, in.Path)
		}
		if err != nil {
			return transferOutput{}, err
		}
		return transferOutput{Path: link.Path.String(), URL: link.URL, Curl: curlCommand(option, link), ExpiresAt: link.Expires}, nil
	})
}

// curlCommand keeps the file's name from being read as code, an option or a pattern.
func curlCommand(option string, link gate.Link) string {
	command := "curl -gfsS "
	if strings.Contains(link.URL, ".ngrok") {
		command += "-H 'ngrok-skip-browser-warning: 1' "
	}
	return command + option + " './" + strings.ReplaceAll(path.Base(link.Path.String()), "'", `'\''`) + "' " + link.URL
}
