// Runs oidc-provider on loopback until standard input closes.
//
// Usage: node provider.js HOST:PORT BASE_URL CLIENT_SECRET ASSISTANT_CALLBACK
//
// Any password signs in, and the account "approver" is in the group "approvers".
import { generateKeyPairSync, randomUUID } from "node:crypto";
import Provider from "oidc-provider";

const [address, baseURL, secret, assistantCallback] = process.argv.slice(2);

/**
 * @param {string} id
 * @param {string} [callback] Without one, the client has only the client-credentials grant.
 * @returns {import("oidc-provider").ClientMetadata}
 */
function client(id, callback) {
  const flow = callback
    ? { redirect_uris: [callback] }
    : { grant_types: ["client_credentials"], response_types: [], redirect_uris: [] };
  return { client_id: id, client_secret: secret, ...flow };
}

/**
 * @param {unknown} _context
 * @param {string} sub
 * @returns {import("oidc-provider").Account}
 */
function findAccount(_context, sub) {
  const groups = sub === "approver" ? ["approvers"] : [];
  return { accountId: sub, claims: () => ({ sub, email: `${sub}@example.com`, email_verified: true, groups }) };
}

/**
 * @param {unknown} _context
 * @param {string} audience
 * @returns {import("oidc-provider").ResourceServer}
 */
function getResourceServerInfo(_context, audience) {
  return { audience, scope: "tickets", accessTokenFormat: "jwt" };
}

const provider = new Provider(`http://${address}`, {
  clients: [
    { ...client("countersign", `${baseURL}/auth/callback`), grant_types: ["authorization_code", "refresh_token"] },
    client("assistant", assistantCallback),
    { client_id: "desktop", token_endpoint_auth_method: "none", redirect_uris: [assistantCallback] },
    client("helper-client"),
    client("other-client"),
  ],
  claims: { email: ["email", "email_verified"], groups: ["groups"] },
  cookies: { keys: [randomUUID()] },
  jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
  features: {
    clientCredentials: { enabled: true },
    resourceIndicators: { enabled: true, getResourceServerInfo, useGrantedResource: () => true },
  },
  findAccount,
});

const [host, port] = address.split(":");
provider.listen(Number(port), host);
process.stdin.on("end", () => process.exit()).resume();
