package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"codehands/cmd/codehands/internal/term"
	"codehands/router"
	"codehands/router/config"
	"codehands/router/inert"
	"codehands/router/state"
)

func configCommand() *cobra.Command {
	var show, path bool
	command := &cobra.Command{
		Use:   "config",
		Short: "Open the config in your editor, then check it",
		Long:  "Open the config in $VISUAL or $EDITOR, then check it. With neither set and no terminal, this is --show.",
		Args:  cobra.NoArgs,
		RunE: withState(func(cmd *cobra.Command, dir state.Dir, _ []string) error {
			out := term.New(cmd.OutOrStdout())
			if path {
				out.Printf("%s", config.Path(dir))
				return nil
			}
			if _, err := config.Init(dir, nil); err != nil {
				return err
			}
			if editor := chooseEditor(out.IsTerminal()); editor != "" && !show {
				if err := runEditor(editor, config.Path(dir)); err != nil {
					return fmt.Errorf("the editor %q failed (%w); set EDITOR, or open %s yourself", editor, err, config.Path(dir))
				}
			}
			return showWorkspaces(out, dir)
		}),
	}
	command.Flags().BoolVar(&show, "show", false, "only check it and list its workspaces")
	command.Flags().BoolVar(&path, "path", false, "only print where it is")
	return command
}

func chooseEditor(terminal bool) string {
	chosen := strings.TrimSpace(cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR")))
	for _, usual := range []string{"nano", "vi", "notepad"} {
		if _, err := exec.LookPath(usual); err == nil && terminal {
			return cmp.Or(chosen, usual)
		}
	}
	return chosen
}

// runEditor allows arguments in the editor's name, such as "code --wait", as git does.
func runEditor(editor, path string) error {
	argv := []string{"sh", "-c", editor + ` "$1"`, "sh", path}
	if _, err := exec.LookPath(editor); err == nil {
		argv = []string{editor, path}
	} else if runtime.GOOS == "windows" {
		argv = append(strings.Fields(editor), path)
	}
	process := exec.Command(argv[0], argv[1:]...) // no context: Ctrl-C belongs to the editor
	process.Stdin, process.Stdout, process.Stderr = os.Stdin, os.Stdout, os.Stderr
	return process.Run()
}

// showWorkspaces checks the config and lists what it approves.
func showWorkspaces(out *term.Output, dir state.Dir) error {
	store, err := config.Open(dir)
	if err != nil {
		return err
	}
	var rows [][]string
	for _, workspace := range store.Current().Workspaces {
		row := []string{"", out.Bold(inert.Line(workspace.Name)), inert.Line(workspace.Location())}
		if workspace.ReadOnly {
			row = append(row, out.Dim("read-only"))
		}
		rows = append(rows, row)
	}
	if len(rows) == 0 {
		out.Printf("%s has no workspaces; approve one with `codehands add DIR`.", config.Path(dir))
	} else {
		out.Printf("Workspaces in %s:", config.Path(dir))
		out.Table(rows)
	}
	printProblems(out, append(store.Warnings(), router.UnknownTools(store.Current())...)...)
	return nil
}

// openConfig reads the config, making it first if there is none.
func openConfig(dir state.Dir) (*config.Store, error) {
	if _, err := config.Init(dir, nil); err != nil {
		return nil, err
	}
	return config.Open(dir)
}
