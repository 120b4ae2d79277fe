package auth

import (
	"net/http"

	"codehands/router/approval"
)

func (s *Server) showApproval(w http.ResponseWriter, r *http.Request) {
	if asked, found := s.findApproval(w, r); found {
		render(w, http.StatusOK, approvalView(asked, s.missingPassphrase()))
	}
}

func (s *Server) answerApproval(w http.ResponseWriter, r *http.Request) {
	asked, found := s.findApproval(w, r)
	if !found {
		return
	}
	answer := approval.Answer(r.PostFormValue("answer"))
	if answer != approval.No { // saying no grants nothing, so it needs only the link
		if failed := s.checkOwner(w, r, s.approvalGuesses); failed != nil {
			render(w, failed.status, approvalView(asked, failed.message))
			return
		}
	}
	_, err := s.options.Approvals.Answer(asked.ID, answer)
	switch {
	case err != nil:
		render(w, http.StatusConflict, approvalView(asked, err.Error()))
	case answer == approval.No:
		showNotice(w, http.StatusOK, "Denied", "it will not happen. You can close this page")
	case answer == approval.Always:
		showNotice(w, http.StatusOK, "Approved and saved", "go back to the chat and tell the AI to try again")
	default:
		showNotice(w, http.StatusOK, "Approved", "go back to the chat and tell the AI to try again")
	}
}

func (s *Server) findApproval(w http.ResponseWriter, r *http.Request) (approval.Approval, bool) {
	asked, found := s.options.Approvals.ByKey(r.PathValue("key"))
	if !found {
		showNotice(w, http.StatusNotFound, "Nothing to approve", "this request was answered or has expired. If it is still needed, tell the AI to try again")
	}
	return asked, found
}
