package msg

// Signing in.
var (
	YouAreSignedOut    = define("you_are_signed_out", "You are signed out.")
	SignInNotSetUp     = define("sign_in_not_set_up", "Sign-in is not set up: the configuration has no oidc section.")
	IssuerMismatch     = define2[string, string]("issuer_mismatch", "Sign-in is set up wrongly: oidc.issuer is %s, and the provider calls itself %.200s. The two must agree.")
	ProviderDown       = define("provider_down", "The sign-in provider cannot be reached. Try again shortly.")
	TooManySignIns     = define("too_many_sign_ins", "Too many sign-ins are in progress. Try again in a moment.")
	SignInNotBegun     = define1[string]("sign_in_not_begun", "This sign-in was not begun in this browser at %s, or it took more than ten minutes. Begin again from that address.")
	ProviderDeclined   = define2[string, string]("provider_declined", "The provider did not sign you in (%.60s). %.300s")
	ExchangeRefused    = define1[string]("exchange_refused", "The provider refused to finish the sign-in (%.60s).")
	ClientMayBeWrong   = define("client_may_be_wrong", "If that happens every time, oidc.client_id or oidc.client_secret is wrong.")
	AccountIsAgents    = define("account_is_agents", "This account belongs to an agent, and only people can sign in.")
	TokenOfOtherClient = define("token_of_other_client", "The ID token was issued to another client.")
	TokenOfOtherSignIn = define("token_of_other_sign_in", "The ID token belongs to another sign-in.")
	TokenHasNoAuthTime = define("token_has_no_auth_time", "The provider did not say when you signed in (auth_time), so this cannot count as a recent sign-in. Its administrator must have it send that claim.")
	SignInWasNotFresh  = define("sign_in_was_not_fresh", "Your provider did not have you sign in anew. Sign out there, or use a private window, and try again.")
	NoRefreshToken     = define("no_refresh_token", "Your provider gave Countersign no way to ask about you later. An operator can confirm a cover, on their Away page.")
	SignInByLink       = define("sign_in_by_link", "People sign in here with a link. Ask whoever runs Countersign for one: `countersign login ADDRESS` prints it.")
	StillSignedIn      = define("still_signed_in", "Your earlier sign-in still stands.")
	LinkUnusable       = define("link_unusable", "This link has been used, is more than 15 minutes old, or is not whole. Ask for a new one.")
	LinkPersonUnknown  = define1[string]("link_person_unknown", "The running configuration does not name %s under `people`. If it was just added there, reload Countersign and open this link again.")
)

// Any token. The argument says which, such as "ID token".
var (
	TokenExpired          = define1[string]("token_expired", "The %s has expired.")
	TokenInvalid          = define1[string]("token_invalid", "The %s is not a valid JWT from the configured issuer.")
	TokenHasNoSubject     = define1[string]("token_has_no_subject", "The %s has no subject.")
	TokenClaimsUnreadable = define1[string]("token_claims_unreadable", "The %s's claims cannot be read.")
)
