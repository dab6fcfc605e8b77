// Calls to the studio's server.

const token = new URLSearchParams(location.search).get("token");
export const UNREACHABLE = "The studio has stopped. Start it again with earmark studio; your takes are safe.";

export const address = (path, query = {}) => `/api/${path}?${new URLSearchParams({ ...query, token })}`;

export async function call(method, path, query, body) {
  const response = await fetch(address(path, query), { method, body }).catch(() => {
    throw new Error(UNREACHABLE);
  });
  const reply = await response.json().catch(() => ({ error: `The studio failed (${response.status}).` }));
  if (reply.error && !response.ok) throw new Error(reply.error);
  return reply;
}
