// Calls to the studio's server.

const token = new URLSearchParams(location.search).get("token");
const UNREACHABLE = "The studio has stopped. Start it again with earmark studio; your takes are safe.";

export const address = (path, query = {}) => `/api/${path}?${new URLSearchParams({ ...query, token })}`;

/** Why a connection broke. Browsers do not say, so this asks the server something small. */
export async function causeOfFailure(otherwise = "The connection to the studio broke. Try again.") {
  const response = await fetch(address("training")).catch(() => null);
  if (!response) return new Error(UNREACHABLE);
  return new Error(response.ok ? otherwise : (await response.json()).error);
}

/** The response, if it is a success. */
export async function request(method, path, query, body) {
  const response = await fetch(address(path, query), { method, body }).catch(async () => {
    throw await causeOfFailure(body && `${body.name}: cannot be read.`);
  });
  if (response.ok) return response;
  throw new Error((await response.json().catch(() => ({}))).error ?? `The studio failed (${response.status}).`);
}

export const call = async (...details) => (await request(...details)).json();
