package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"codehands/router/auth"
	"codehands/router/state"
)

func passphraseCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "passphrase",
		Short: "Set the passphrase that the consent and approval pages ask for",
		Long: "Set the passphrase that the consent and approval pages ask for.\n" +
			"It is read from the terminal, or else from the first line of stdin. Leave it empty to have one made.",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("a passphrase is not taken as an argument, where the shell's history would keep it; run `codehands passphrase` and type it")
			}
			return nil
		},
		RunE: withState(func(cmd *cobra.Command, dir state.Dir, _ []string) error {
			chosen, err := readPassphrase(cmd)
			if err != nil {
				return err
			}
			store := auth.NewStore(dir)
			if strings.TrimSpace(chosen) == "" {
				return makePassphrase(cmd.OutOrStdout(), store)
			}
			if err := store.SetPassphrase(chosen); err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), "The passphrase is set.")
			return nil
		}),
	}
}

func readPassphrase(cmd *cobra.Command) (string, error) {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		lines := bufio.NewScanner(os.Stdin)
		lines.Scan()
		if err := lines.Err(); err != nil {
			return "", fmt.Errorf("reading the passphrase: %w; give one line of at most %d characters", err, auth.MaxPassphrase)
		}
		return strings.TrimPrefix(lines.Text(), "\uFEFF"), nil
	}
	chosen, err := readUnseen(cmd.Context(), cmd.ErrOrStderr(), "New passphrase (empty to have one made): ")
	if err != nil || chosen == "" {
		return "", err
	}
	again, err := readUnseen(cmd.Context(), cmd.ErrOrStderr(), "Again: ")
	if err == nil && again != chosen {
		err = errors.New("the two differ, so nothing was changed; try again")
	}
	return chosen, err
}

// readUnseen reads a line without echo, and gives the terminal its echo back on Ctrl-C.
func readUnseen(ctx context.Context, prompts io.Writer, prompt string) (string, error) {
	terminal := int(os.Stdin.Fd())
	before, err := term.GetState(terminal)
	if err != nil {
		return "", err
	}
	fmt.Fprint(prompts, prompt)
	defer fmt.Fprintln(prompts)
	var typed []byte
	read := make(chan error, 1)
	go func() {
		var err error
		typed, err = term.ReadPassword(terminal)
		read <- err
	}()
	select {
	case err := <-read:
		return string(typed), err
	case <-ctx.Done():
		return "", errors.Join(errors.New("interrupted; nothing was changed"), term.Restore(terminal, before))
	}
}

// ensurePassphrase makes and shows a passphrase if the owner has none. Output
// that is not a terminal may be a log, so there it only says how to set one.
func ensurePassphrase(cmd *cobra.Command, dir state.Dir) error {
	store := auth.NewStore(dir)
	if has, err := store.HasPassphrase(); has || err != nil {
		return err
	}
	if !term.IsTerminal(int(os.Stdout.Fd())) {
		fmt.Fprintln(cmd.OutOrStdout(), "To approve from a browser you need a passphrase: run `codehands passphrase`.")
		return nil
	}
	return makePassphrase(cmd.OutOrStdout(), store)
}

func makePassphrase(out io.Writer, store *auth.Store) error {
	made := auth.NewPassphrase()
	if err := store.SetPassphrase(made); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, "Your passphrase: %s\nIt is shown only now. The consent and approval pages ask for it; never put it in a chat.\n", made)
	return err
}
