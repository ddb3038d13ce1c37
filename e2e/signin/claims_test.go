package signin_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/internal/demo/idp"
)

func personaWith(subject string, claims harness.Params) idp.Persona {
	persona := harness.Persona(subject)
	persona.Claims = claims
	return persona
}

func TestEachShapeOfClaimGrantsTheRoleOrThePageSaysWhatIsMissing(t *testing.T) {
	t.Parallel()
	const lead = "Lead@example.com"
	cases := []struct {
		persona idp.Persona
		missing string
	}{
		{personaWith("array", harness.Params{"groups": []string{"staff", "approvers"}}), ""},
		{personaWith("adfs", harness.Params{"groups": "approvers"}), ""},
		{personaWith("keycloak", harness.Params{"groups": []string{"/approvers"}}), ""},
		{personaWith("google", harness.Params{"groups": nil, "email": lead}), ""},
		{personaWith("verified-as-text", harness.Params{"email": lead, "email_verified": "true"}), ""},
		{personaWith("unverified-as-text", harness.Params{"email": lead, "email_verified": "false"}), "not verified"},
		{personaWith("silent-on-address", harness.Params{"email": lead, "email_verified": nil}), "not verified"},
		{personaWith("subgroup", harness.Params{"groups": []string{"/europe/approvers"}}), "/europe/approvers"},
		{personaWith("no-groups", harness.Params{"groups": nil}), "sent none in the claim groups"},
		{personaWith("entra", harness.Params{
			"groups": nil, "_claim_names": harness.Params{"groups": "src1"}, "_claim_sources": harness.Params{"src1": harness.Params{}},
		}), "too many"},
	}
	var personas []idp.Persona
	for _, c := range cases {
		personas = append(personas, c.persona)
	}
	sys := harness.Start(t, config+`roles: {approver: [approvers, "email:lead@example.com"]}`, personas...)
	op := sys.Agent("helper").Create("op-1", "note", noteParams)

	for _, c := range cases {
		t.Run(c.persona.Subject, func(t *testing.T) {
			visitor := sys.Visitor().In(t)
			inbox := visitor.SignIn(c.persona.Subject, "/").Want(http.StatusOK)
			if offered := visitor.Get(op.Path()).Offers("approve"); offered != (c.missing == "") {
				t.Errorf("approval is offered: %v", offered)
			}
			if c.missing != "" {
				inbox.WantText(c.missing, "approvers")
			}
		})
	}
}

func TestScopesAndAGroupsClaimNamedByURLAreConfigurable(t *testing.T) {
	t.Parallel()
	const claim = "https://example.com/groups"
	auth0 := personaWith("auth0", harness.Params{claim: []string{"approvers"}})
	sys := harness.Start(t, configWith(`user_audiences: [assistant], scopes: [email, teams], groups_claim: "`+claim+`",`), auth0)
	op := sys.Agent("helper").Create("op-1", "note", noteParams)

	asked, err := url.Parse(sys.Visitor().Get("/auth/login").Want(http.StatusFound).Header.Get("Location"))
	if err != nil || asked.Query().Get("scope") != "openid email teams" {
		t.Errorf("the provider was asked %v (%v)", asked, err)
	}
	sys.SignIn(harness.Approver).Get("/").WantText("sent none in the claim " + claim)
	sys.SignIn(auth0).Approve(op)
}

func TestGroupsComeFromUserinfoWhenTheIDTokenLacksThem(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, config)
	sys.IdP.OmitsGroups.Store(true)
	agent := sys.Agent("helper")

	sys.SignIn(harness.Approver).Approve(agent.Create("op-1", "note", noteParams))

	agent.Await("op-1", "succeeded")
	sys.Target.Expect(1, 1)
}

func TestAFailedUserinfoIsNotTakenForHavingNoGroups(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, config)
	sys.IdP.OmitsGroups.Store(true)
	sys.IdP.RefusesUserInfo.Store(true)

	sys.SignIn(harness.Approver).Get("/").WantText("You have no role", "its userinfo endpoint failed")
}

func TestASignInBegunAtLocalhostGoesOnAtTheAddressThatTheProviderReturnsTo(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, config)

	page := sys.Visitor().SignIn(harness.Approver.Subject, harness.Edit(sys.URL, "127.0.0.1", "localhost")+"/tools")

	if page.Want(http.StatusOK).URL != sys.URL+"/tools" {
		t.Errorf("the sign-in ended at %s", page.URL)
	}
}

func TestAnIDTokenThatIsNotForThisSignInIsRefused(t *testing.T) {
	t.Parallel()
	both := []string{harness.ClientID, "another"}
	personas := []idp.Persona{
		personaWith("wrong-nonce", harness.Params{"nonce": "another"}),
		personaWith("no-nonce", harness.Params{"nonce": nil}),
		personaWith("wrong-azp", harness.Params{"aud": both, "azp": "another"}),
		personaWith("wrong-audience", harness.Params{"aud": harness.UserAudience}),
		personaWith("wrong-issuer", harness.Params{"iss": "another"}),
		personaWith("empty-sub", harness.Params{"sub": ""}),
		personaWith("expired", harness.Params{"exp": 1}),
	}
	ours := personaWith("right-azp", harness.Params{"aud": both, "azp": harness.ClientID})
	sys := harness.Start(t, config, append(personas, ours)...)

	sys.SignIn(ours).Get("/").Want(http.StatusOK)
	for _, persona := range personas {
		t.Run(persona.Subject, func(t *testing.T) {
			visitor := sys.Visitor().In(t)
			visitor.SignIn(persona.Subject, "/").Want(http.StatusUnauthorized).WantText("ID token")
			visitor.Get("/").Want(http.StatusFound)
		})
	}
}

func TestThePersonWhoAskedCannotApproveUnderAnotherSubject(t *testing.T) {
	t.Parallel()
	browser := personaWith("in-browser", harness.Params{"groups": []string{"approvers"}, "oid": "0b1", "email": "al@example.com"})
	tokens := []idp.Persona{
		personaWith("by-oid", harness.Params{"oid": "0b1"}), personaWith("by-upn", harness.Params{"upn": "AL@example.com"}),
		personaWith("by-uid", harness.Params{"uid": "in-browser"}), personaWith("stranger", harness.Params{"oid": "0b2"}),
	}
	sys := harness.Start(t, config, append(tokens, browser)...)
	agent, approver := sys.Agent("helper"), sys.SignIn(browser)
	for _, token := range tokens {
		op := agent.For(sys.UserToken(token)).Create(token.Subject, "note", noteParams)
		inInbox := strings.Contains(approver.Get("/").Text(), token.Subject)
		if may := token.Subject == "stranger"; approver.Open(op).Offers("approve") != may || inInbox != may {
			t.Errorf("%s: the page or the inbox is wrong about who may approve", token.Subject)
		}
	}
}
