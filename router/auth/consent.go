package auth

import (
	"net/http"
	"net/url"

	"codehands/router/approval"
)

func (s *Server) showConsent(w http.ResponseWriter, r *http.Request) {
	if asked, valid := s.readAuthorization(w, r); valid {
		s.renderConsent(w, r, asked, http.StatusOK, s.missingPassphrase())
	}
}

func (s *Server) renderConsent(w http.ResponseWriter, r *http.Request, asked authorization, status int, problem string) {
	ticket := s.options.Approvals.AskConsent(r.PostFormValue("key"), asked.question())
	render(w, status, consentView(asked, ticket, choseReadOnly(r), problem))
}

func choseReadOnly(r *http.Request) bool { return r.PostFormValue("access") == "read-only" }

func (s *Server) answerConsent(w http.ResponseWriter, r *http.Request) {
	asked, valid := s.readAuthorization(w, r)
	if !valid {
		return
	}
	answer, failed := s.consentAnswer(w, r, asked)
	if failed != nil {
		s.renderConsent(w, r, asked, failed.status, failed.message)
		return
	}
	s.options.Approvals.WithdrawConsent(r.PostFormValue("key"))
	if answer == approval.No {
		asked.refuse(w, refusal("access_denied", "the owner said no"))
		return
	}
	// Whichever of the page and the terminal grants less decides.
	readOnly := answer == approval.ReadOnly || choseReadOnly(r)
	asked.respond(w, url.Values{"code": {s.codes.issue(asked, readOnly)}})
}

// consentAnswer finds what the owner has said, on the page or in a terminal.
func (s *Server) consentAnswer(w http.ResponseWriter, r *http.Request, asked authorization) (approval.Answer, *setback) {
	pressed := approval.Answer(r.PostFormValue("answer"))
	if pressed == approval.No {
		return approval.No, nil
	}
	if inTerminal := s.options.Approvals.TakeConsent(r.PostFormValue("key"), asked.question()); inTerminal != "" {
		return inTerminal, nil
	}
	if pressed != approval.Once {
		return "", &setback{http.StatusForbidden, "the code below has not been approved yet"}
	}
	return approval.Once, s.checkOwner(w, r, s.consentGuesses)
}

// pollConsent tells the page's script whether the owner has answered in a terminal.
func (s *Server) pollConsent(w http.ResponseWriter, r *http.Request) {
	switch answered, found := s.options.Approvals.ConsentAnswered(r.URL.Query().Get("key")); {
	case !found:
		w.WriteHeader(http.StatusGone)
	case !answered:
		w.WriteHeader(http.StatusAccepted)
	}
}
