package auth

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
)

const (
	// Some connectors never refresh, so access is long-lived and revocable instead.
	accessLifetime = 90 * 24 * time.Hour
	// Others refresh from two places at once, or lose the reply.
	refreshGrace = 10 * time.Minute

	maxClients        = 200
	maxPairsPerClient = 16
)

var (
	errUnknownRefresh  = errors.New("the refresh token is unknown or revoked; sign in again")
	errReplayedRefresh = errors.New("the refresh token was replaced long ago, so its sign-in is now revoked; sign in again")
	errTooManyClients  = fmt.Errorf("%d clients are connected, which is the limit; remove some with `codehands clients revoke ID`", maxClients)
)

// Client is a connector that the owner has let in.
type Client struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`   // its own claim
	Origin    string    `json:"origin"` // where consent was sent
	ReadOnly  bool      `json:"readOnly"`
	Approved  time.Time `json:"approved"`
	LastHeard time.Time `json:"lastHeard,omitzero"` // to within a minute
}

// grant is one consent with the tokens that stem from it.
type grant struct {
	Client
	OAuthClientID string      `json:"oauthClientId"`
	Scope         string      `json:"scope"`
	Pairs         []tokenPair `json:"tokens"` // oldest first
}

type tokenPair struct {
	AccessHash  string    `json:"access"`
	RefreshHash string    `json:"refresh"`
	Expires     time.Time `json:"expires"`            // of the access token
	Refreshed   time.Time `json:"refreshed,omitzero"` // starts the refresh token's grace
}

// tokens is the reply of the token endpoint.
type tokens struct {
	AccessToken  string `json:"access_token"`
	TokenType    string `json:"token_type"`
	ExpiresIn    int    `json:"expires_in"`
	RefreshToken string `json:"refresh_token"`
	Scope        string `json:"scope"`
}

func (g *grant) issue() tokens {
	issued := tokens{newSecret(), "Bearer", int(accessLifetime.Seconds()), newSecret(), g.Scope}
	if len(g.Pairs) >= maxPairsPerClient {
		oldest := max(0, slices.IndexFunc(g.Pairs, tokenPair.superseded))
		g.Pairs = slices.Delete(g.Pairs, oldest, oldest+1)
	}
	g.Pairs = append(g.Pairs, tokenPair{
		AccessHash:  hashOf(issued.AccessToken),
		RefreshHash: hashOf(issued.RefreshToken),
		Expires:     time.Now().Add(accessLifetime),
	})
	return issued
}

func (p tokenPair) superseded() bool {
	return !p.Refreshed.IsZero() && time.Since(p.Refreshed) > refreshGrace
}

// Clients lists the connectors that can call, oldest first.
func (s *Store) Clients() ([]Client, error) {
	grants, err := s.grants.get()
	clients := make([]Client, len(grants))
	for i, granted := range grants {
		clients[i] = granted.Client
	}
	return clients, err
}

// Revoke ends a client's access at once.
func (s *Store) Revoke(id string) (revoked Client, err error) {
	err = s.grants.update(func(grants *[]grant) error {
		i := slices.IndexFunc(*grants, func(g grant) bool { return g.ID == id })
		if i < 0 {
			return fmt.Errorf("no client has the id %q; `codehands clients` lists them", id)
		}
		revoked = (*grants)[i].Client
		*grants = slices.Delete(*grants, i, i+1)
		return nil
	})
	return revoked, err
}

func (s *Store) addGrant(granted grant) (issued tokens, err error) {
	err = s.grants.update(func(grants *[]grant) error {
		if len(*grants) >= maxClients {
			return errTooManyClients
		}
		issued = granted.issue()
		*grants = append(*grants, granted)
		return nil
	})
	return issued, err
}

// findToken returns the grant and pair that hold a token of either sort.
func findToken(grants []grant, hash string) (*grant, *tokenPair) {
	for i := range grants {
		for j := range grants[i].Pairs {
			if pair := &grants[i].Pairs[j]; pair.AccessHash == hash || pair.RefreshHash == hash {
				return &grants[i], pair
			}
		}
	}
	return nil, nil
}

// findRefreshable returns the grant and pair of a client's refresh token.
func findRefreshable(grants []grant, oauthClientID, hash string) (*grant, *tokenPair, error) {
	granted, pair := findToken(grants, hash)
	switch {
	case granted == nil || granted.OAuthClientID != oauthClientID || pair.RefreshHash != hash:
		return nil, nil, errUnknownRefresh
	case pair.superseded():
		return granted, pair, errReplayedRefresh
	}
	return granted, pair, nil
}

func (s *Store) refresh(oauthClientID, refreshToken string) (issued tokens, err error) {
	hash := hashOf(refreshToken)
	// A stranger's guess is turned away before it can take the lock.
	grants, err := s.grants.get()
	if err != nil {
		return issued, err
	}
	if granted, _, refused := findRefreshable(grants, oauthClientID, hash); refused != nil {
		if errors.Is(refused, errReplayedRefresh) {
			// Two parties hold the token, and the first may be the thief.
			_, err = s.Revoke(granted.ID)
		}
		return issued, cmp.Or(err, refused)
	}
	err = s.grants.update(func(grants *[]grant) error {
		granted, pair, err := findRefreshable(*grants, oauthClientID, hash)
		if err != nil {
			return err
		}
		if pair.Refreshed.IsZero() {
			pair.Refreshed = time.Now()
		}
		issued = granted.issue()
		return nil
	})
	return issued, err
}

func (s *Store) markHeard(id string, at time.Time) error {
	return s.grants.update(func(grants *[]grant) error {
		if i := slices.IndexFunc(*grants, func(g grant) bool { return g.ID == id }); i >= 0 {
			(*grants)[i].LastHeard = at
		}
		return nil
	})
}
