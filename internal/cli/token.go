package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"eim"
	"eim/internal/auth"
	"eim/internal/server"
	"eim/internal/serverdb"
)

func (a *app) tokenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "token",
		GroupID: groupSystems,
		Short:   "Make, list and revoke the server's tokens and sign-in links",
	}
	cmd.AddCommand(a.tokenCreateCommand(), a.tokenLinkCommand(), a.tokenListCommand(), a.tokenRevokeCommand())
	return cmd
}

// withKeeper makes a command's RunE from work on the database's credentials.
func (a *app) withKeeper(work func(context.Context, *auth.Keeper, []string) error) func(*cobra.Command, []string) error {
	return a.withDB(func(ctx context.Context, db *eim.DB, args []string) error {
		shared, err := serverdb.Open(ctx, db.Backend().Store, db.Backend().Location)
		if err != nil {
			return err
		}
		defer shared.Close()
		if err = work(ctx, auth.New(shared), args); errors.Is(err, auth.ErrInvalid) {
			return usageError("%w", err)
		}
		return err
	})
}

func roleFlag(cmd *cobra.Command, role *auth.Role) {
	cmd.Flags().StringVar((*string)(role), "role", string(auth.Operator), "the `ROLE`: viewer, operator or admin")
}

func (a *app) tokenCreateCommand() *cobra.Command {
	var made struct {
		auth.User
		Token string `json:"token"`
	}
	var days uint16
	cmd := &cobra.Command{
		Use:     "create NAME",
		Short:   "Print a new token, which cannot be shown again",
		Example: `  TOKEN=$(eim token create nightly --role operator)`,
		Args:    usageArgs,
		RunE: a.withKeeper(func(ctx context.Context, keeper *auth.Keeper, args []string) (err error) {
			made.Name = args[0]
			if made.Token, err = keeper.Issue(ctx, auth.Token, made.User, time.Duration(days)*24*time.Hour); err != nil {
				return err
			}
			return a.print(made, func(w io.Writer) { fmt.Fprintln(w, made.Token) })
		}),
	}
	roleFlag(cmd, &made.Role)
	cmd.Flags().Uint16Var(&days, "days", 0, "let the token expire after `N` days")
	return cmd
}

func (a *app) tokenLinkCommand() *cobra.Command {
	var made struct {
		auth.User
		Link string `json:"link"`
	}
	var base string
	cmd := &cobra.Command{
		Use:   "link NAME",
		Short: "Print a link that signs a browser in once, within a day",
		Args:  usageArgs,
		RunE: a.withKeeper(func(ctx context.Context, keeper *auth.Keeper, args []string) error {
			made.Name = args[0]
			secret, err := keeper.Issue(ctx, auth.Link, made.User, auth.LinkLife)
			if err != nil {
				return err
			}
			made.Link = server.SignInLink(base, secret)
			return a.print(made, func(w io.Writer) { fmt.Fprintln(w, made.Link) })
		}),
	}
	roleFlag(cmd, &made.Role)
	cmd.Flags().StringVar(&base, "url", "http://"+defaultListen, "the server's `URL`")
	return cmd
}

func (a *app) tokenListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the tokens, links and sessions that still work",
		Args:  usageArgs,
		RunE: a.withKeeper(func(ctx context.Context, keeper *auth.Keeper, _ []string) error {
			all, err := keeper.List(ctx)
			if err != nil {
				return err
			}
			return a.print(map[string][]auth.Credential{"credentials": all}, func(w io.Writer) { printCredentials(w, all) })
		}),
	}
}

func printCredentials(w io.Writer, all []auth.Credential) {
	if len(all) == 0 {
		fmt.Fprintln(w, "There are no tokens. `eim token create NAME` makes one.")
		return
	}
	var rows [][]string
	for _, c := range all {
		expires := "never"
		if !c.Expires.IsZero() {
			expires = c.Expires.Local().Format(time.DateTime)
		}
		rows = append(rows, []string{c.Name, string(c.Role), string(c.Kind), c.Created.Local().Format(time.DateTime), expires})
	}
	printTable(w, []string{"Name", "Role", "Kind", "Created", "Expires"}, rows)
}

func (a *app) tokenRevokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "revoke NAME",
		Short: "End every token, link and session of a name, at once",
		Args:  usageArgs,
		RunE: a.withKeeper(func(ctx context.Context, keeper *auth.Keeper, args []string) error {
			count, err := keeper.Revoke(ctx, args[0])
			if err != nil {
				return err
			}
			return a.print(map[string]int{"revoked": count}, func(w io.Writer) { fmt.Fprintf(w, "Revoked %s.\n", plural(count, "credential")) })
		}),
	}
}
