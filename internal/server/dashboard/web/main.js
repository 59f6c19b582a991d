// Starts the dashboard: signs in if need be, and then shows the shell until the session ends.

import { request } from './lib/api.js';
import { server } from './lib/server.js';
import { runShell } from './shell.js';
import { askForToken, signIn } from './signin.js';
import { restoreTheme } from './ui/theme.js';

const tokenPrefix = '#token=';

/** Returns the token in the address, if any, and leaves no trace of it in the tab's history. */
function takeToken() {
  if (!location.hash.startsWith(tokenPrefix)) return null;
  const token = new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B')).get('token');
  history.replaceState(null, '', location.pathname);
  return token;
}

async function firstSession(token) {
  try {
    return await (token ? signIn(token) : request('GET', 'session'));
  } catch (error) {
    const merelySignedOut = !token && error.status === 401;
    return askForToken(merelySignedOut ? null : error);
  }
}

// An address with a token may be pasted into a tab that is open already, which loads nothing.
addEventListener('hashchange', () => location.hash.startsWith(tokenPrefix) && location.reload());

restoreTheme();
for (let session = await firstSession(takeToken()); ; session = await askForToken()) {
  server.admin = session.role === 'admin';
  await runShell();
}
